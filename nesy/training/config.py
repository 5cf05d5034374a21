"""Everything that decides the outcome of a run."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from nesy.datasets.tuples import check_digits
from nesy.logic import NesyError, Program
from nesy.logic.errors import check_choice, check_positive, check_whole
from nesy.logic.program import as_program
from nesy.losses import LOSSES
from nesy.models import MODELS

StoredProgram = Annotated[
    Program, PlainValidator(Program.from_dict), PlainSerializer(Program.to_dict)
]


@dataclass(frozen=True)
class Config:
    """The defaults are the paper's recipe. The seed fixes pairing, weights and batch order."""

    program: StoredProgram
    model: str = "independent"
    loss: str = "semantic"
    seed: int = 0
    epochs: int = 5
    lr: float = 1e-4
    batch_size: int = 64
    encoder: str = "lenet"
    """`lenet`, or the class of the encoder that was passed to `train`."""
    size: int | None = None
    """How many of the training examples to use. None for all."""

    def __post_init__(self) -> None:
        check_choice("model", self.model, MODELS)
        check_choice("loss", self.loss, LOSSES)
        # Plain numbers, in place of numpy's, so that the config can be stored.
        plain = {
            "program": as_program(self.program),
            "seed": check_whole("the seed", self.seed, 0, 2**63 - 1),
            "epochs": check_whole("the number of epochs", self.epochs, 1),
            "batch_size": check_whole("the batch size", self.batch_size, 1),
            "lr": check_positive("the learning rate", self.lr),
            "size": None if self.size is None else check_whole("the size", self.size, 1),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        _check_learnable(self.program)
        check_digits(self.program)
        MODELS[self.model].check(self.program)


def _check_learnable(program: Program) -> None:
    seen = program.seen_labels
    if len(seen) < 2:
        where = "world" if len(program.labels) < 2 else "world of the support"
        raise NesyError(
            f"the program is constant: it gives the label {seen[0]!r} in every {where}, "
            "so the labels teach nothing"
        )
