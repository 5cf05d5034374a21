"""The β editor."""

from collections.abc import Sequence
from html import escape
from typing import Any, final

from nesy.errors import NesyError
from nesy.logic import Program
from nesy.logic.analysis.remappings import FAMILIES
from nesy.training import Config, Run
from nesy.widgets import answers, states
from nesy.widgets.base import Widget, followers
from nesy.widgets.live import LiveRun

PAGE_MODELS = ("independent", "joint", "autoregressive", "remapping-mixture")
PAGE_LOSSES = ("semantic", "uniform-kl")
"""Those that the page's own trainer has."""


@final
class Editor(Widget):
    """Type a program, pick a preset or click its truth table, and see its shortcuts.

    With a kernel it also trains. `program` is then the last valid program, and `run` the last
    finished run. `unseen` lists the worlds to leave out of training. Until a `family` is chosen,
    it is the program's own. With `learned`, it shows which values a network may merge.
    """

    kind = "editor"

    def __init__(
        self,
        program: str = "a xor b",
        *,
        concepts: str = "",
        values: int | None = None,
        family: str | None = None,
        unseen: Sequence[Sequence[int]] | None = None,
        learned: bool = False,
    ) -> None:
        if not isinstance(program, str) or not isinstance(concepts, str):
            raise NesyError('the editor takes text: Editor("a + b", concepts="a,b:3")')
        state = {"program": program, "concepts": concepts, "values": values, "family": family}
        left_out = None if unseen is None else [states.key(tuple(world)) for world in unseen]
        first = answers.answer({"state": state | {"unseen": left_out, "learned": bool(learned)}})
        if "error" in first:
            raise NesyError(first["error"])
        initial = {
            "answer": first,
            "presets": [(name, states.DEFAULT | s) for name, s in answers.PRESETS.items()],
            "families": [(name, family.architecture) for name, family in FAMILIES.items()],
            "models": list(PAGE_MODELS),
            "losses": list(PAGE_LOSSES),
        }
        rows = "".join(
            f"<dt>{title}</dt><dd>{escape(text)}</dd>" for title, text in first["sections"]
        )
        super().__init__(
            initial, f"<p><strong>{escape(first['headline'])}</strong></p><dl>{rows}</dl>"
        )
        self._state: dict[str, Any] = first["state"]
        self._live: LiveRun | None = None

    @property
    def program(self) -> Program:
        return states.program_of(self._state)

    @property
    def run(self) -> Run | None:
        return self._live.run if self._live else None

    def respond(self, question: dict[str, Any]) -> dict[str, Any]:
        if "state" in question:
            answer = answers.answer(question)
            if "bits" in answer:
                self._state = answer["state"]
                for widget in followers:
                    widget.followed = answer["bits"]
            return answer
        if self._live and ("train" in question or question.get("stop")):
            self._live.stop()
        if "train" in question:
            try:
                program = self.program
                shared = self._state["family"] in (None, "shared", "typed", "inputs")
                family = "shared" if shared else "separate"
                learned = self._state["learned"]
                self._live = LiveRun(
                    Config(program, family=family, learned=learned, **question["train"])
                )
            except NesyError as error:
                return {"error": str(error)}
            return {"panels": self._live.panels}
        return (
            self._live.news(question["since"]) if self._live else {"error": "nothing is training"}
        )
