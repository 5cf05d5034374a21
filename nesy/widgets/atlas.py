"""Recorded runs of every two-bit program."""

from functools import cache
from html import escape
from typing import Any, final

from nesy.errors import NesyError
from nesy.experiments import recorded
from nesy.logic.program import Program, Source, as_program
from nesy.plots.seeds import grouped
from nesy.training import Run
from nesy.widgets.animation import film, outcome
from nesy.widgets.answers import split_of, two_bit_programs, two_bits
from nesy.widgets.base import Widget, followers


@final
class Atlas(Widget):
    """Plays recorded runs: 14 programs, 3 models, 2 losses and several seeds.

    It opens on `program`, or says that there is no recording of it. With `follow`, it keeps to the
    program in an `Editor` of the same notebook or page.
    """

    kind = "atlas"

    def __init__(
        self,
        program: Program | Source = "a xor b",
        model: str = "independent",
        loss: str = "semantic",
        seed: int = 0,
        *,
        follow: bool = True,
    ) -> None:
        programs, bits = two_bit_programs(), two_bits(as_program(program))
        split = bits["split"] or next(iter(programs))
        shown = {_key(run): run for run in _runs()[split]}.get(f"{model} {loss} {seed}")
        if shown is None:
            raise NesyError(f"the atlas has no run of {model}, {loss} with seed {seed}")
        configs = [run.config for run in _runs()[split]]
        initial = {
            "programs": list(programs.items()),
            "choices": {
                name: sorted({str(getattr(config, name)) for config in configs})
                for name in ("model", "loss", "seed")
            },
            "chosen": {"model": model, "loss": loss, "seed": str(seed)},
            "bits": bits,
            "film": film(shown) if bits["recorded"] else None,
            "follow": follow,
        }
        words = f"A recording of {shown.title}. {outcome(shown)}"
        super().__init__(initial, f"<p>{escape(words)}</p>")
        if follow:
            followers.add(self)

    def respond(self, question: dict[str, Any]) -> dict[str, Any]:
        return films_of(question["split"])


def films_of(split: str) -> dict[str, Any]:
    """Every recording of one program, by "model loss seed"."""
    return {_key(run): film(run) for run in _runs()[split]}


def _key(run: Run) -> str:
    return f"{run.config.model} {run.config.loss} {run.config.seed}"


@cache
def _runs() -> dict[str, list[Run]]:
    return grouped(recorded("atlas"), lambda run: str(split_of(run.config.program)))
