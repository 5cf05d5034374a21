"""Pictures of the independence assumption on two bits. They need no kernel once drawn."""

from typing import final

from nesy.logic.errors import check_choice
from nesy.logic.program import Program, Source, as_program
from nesy.training import recorded
from nesy.widgets.answers import split_of, two_bit_programs
from nesy.widgets.base import Widget

_TRAINED = [("independent", "semantic"), ("joint", "uniform-kl"), ("joint", "semantic")]
_SEEDS = 6


@final
class Tetrahedron(Widget):
    """Every distribution over four worlds, the surface of independent ones, and a mixture."""

    kind = "tetrahedron"

    def __init__(self) -> None:
        runs, paths = recorded("table1", task="xor"), []
        for model, loss in _TRAINED:
            chosen = [run for run in runs if (run.config.model, run.config.loss) == (model, loss)]
            trajectories = [run.trajectory for run in chosen[:_SEEDS]]
            points = [
                [s.worlds[t.true_worlds.index((0, 1))] for s in t.snapshots] for t in trajectories
            ]
            paths.append({"name": f"{model}, {loss}", "runs": points})
        super().__init__(
            {"paths": paths},
            "<p>Distributions over four worlds fill a tetrahedron, and the independent ones form a "
            "saddle inside it. The mixtures of XOR’s truth and shortcut run along an edge that "
            "touches the saddle only at its ends. Those of Example 4.8 lie in the saddle.</p>",
        )


@final
class Landscape(Widget):
    """The independent model's loss over its two marginals. A click starts a descent.

    It opens on `program`, or on XOR if that is not a program of two bits, and keeps to the program
    in an `Editor` on the same page.
    """

    kind = "landscape"

    def __init__(self, program: Program | Source = "a xor b", loss: str = "semantic") -> None:
        check_choice("loss", loss, ("semantic", "uniform-kl"))
        programs, split = two_bit_programs(), split_of(as_program(program))
        split = split if split in programs else next(iter(programs))
        super().__init__(
            {"programs": list(programs.items()), "split": split, "loss": loss},
            "<p>The loss over the probabilities of two bits. For XOR the semantic loss has two "
            "minima in opposite corners, with a ridge between them.</p>",
        )


@final
class Challenge(Widget):
    """Set two probabilities to be right about XOR's label and honest about its digits."""

    kind = "challenge"

    def __init__(self) -> None:
        super().__init__(
            {},
            "<p>No two probabilities give the worlds (0,1) and (1,0) one half each: when the two "
            "are equally probable, neither can have more than one quarter.</p>",
        )
