"""Pictures of the independence assumption on two bits. They need no kernel once drawn."""

from typing import final

from nesy.errors import check_choice
from nesy.experiments import recorded
from nesy.logic.program import Program, Source, as_program
from nesy.widgets.answers import two_bit_programs, two_bits
from nesy.widgets.base import Widget, followers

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

    It opens on `program`, or says that it needs one of two bits. It keeps to the program in an
    `Editor` of the same notebook or page.
    """

    kind = "landscape"

    def __init__(self, program: Program | Source = "a xor b", loss: str = "semantic") -> None:
        check_choice("loss", loss, ("semantic", "uniform-kl"))
        programs, bits = list(two_bit_programs().items()), two_bits(as_program(program))
        super().__init__(
            {"programs": programs, "bits": bits, "loss": loss},
            "<p>The loss over the probabilities of two bits. For XOR the semantic loss has two "
            "minima in opposite corners, with a ridge between them.</p>",
        )
        followers.add(self)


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
