"""Everything that decides the outcome of a run."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from nesy.datasets import Occlusion
from nesy.datasets.tuples import check_digits
from nesy.logic import LimitError, NesyError, Program
from nesy.logic.errors import check_choice, check_positive, check_share, check_whole
from nesy.logic.program import as_program, check_listable
from nesy.losses import LOSSES
from nesy.models import AWARE, MODELS, ConceptModel, Independent
from nesy.models.base import FAMILIES

StoredProgram = Annotated[
    Program, PlainValidator(Program.from_dict), PlainSerializer(Program.to_dict)
]
LABELLINGS = ("random", "entropy", "plan")
MOST_MEMBERS = 100

MATCHING_FAMILY = {"independent": "shared", "joint": "any", "autoregressive": "any"}
"""The smallest family that holds every remapping that a model can express."""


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
    family: str = "shared"
    """`separate` gives each concept a network of its own."""
    lr_decay: float = 1.0
    """What the learning rate is multiplied by after each epoch."""
    members: int = 5
    """Networks in an `ensemble` or in `bears`."""
    entropy: float | None = None
    """The weight of the entropy term. By default it is 1 for `bears`, and otherwise 0."""
    unmerge: bool = True
    """Where a shortcut can merge values, a `remapping-mixture` is trained against that."""
    reconstruction: float = 0.0
    """The weight of the reconstruction term."""
    concept_share: float = 0.0
    """The share of training examples whose concepts are all labelled."""
    concept_labels: int = 0
    """How many single images have their concept labelled."""
    labelling: str = "random"
    """How those images are chosen: `random`, by `entropy`, or by the analyser's `plan`."""
    occlusion: float = 0.0
    """The chance that a digit is covered."""
    correlation: float = 0.0
    """The chance that all of an example's digits are made equal."""
    data: str | None = None
    """A name for the user's own data. None for MNIST."""
    balance: bool | None = None
    """Whether to draw each label equally often. Left at None, `train` does so for `mnmath`."""
    validation: bool = False
    """Test on a part of the training examples, and leave the test set alone."""

    def __post_init__(self) -> None:
        check_choice("model", self.model, [*MODELS, *AWARE])
        check_choice("family of networks", self.family, FAMILIES)
        check_choice("labelling", self.labelling, LABELLINGS)
        check_choice("loss", self.loss, LOSSES)
        # Plain numbers, in place of numpy's, so that the config can be stored.
        plain = {
            "program": as_program(self.program),
            "seed": check_whole("the seed", self.seed, 0, 2**63 - 1),
            "epochs": check_whole("the number of epochs", self.epochs, 1),
            "batch_size": check_whole("the batch size", self.batch_size, 1),
            "lr": check_positive("the learning rate", self.lr),
            "size": None if self.size is None else check_whole("the size", self.size, 1),
            "lr_decay": check_share("the decay", check_positive("the decay", self.lr_decay)),
            "members": check_whole("the number of members", self.members, 1, MOST_MEMBERS),
            "entropy": None if self.entropy is None else _weight("entropy", self.entropy),
            "unmerge": bool(self.unmerge),
            "validation": bool(self.validation),
            "reconstruction": _weight("reconstruction", self.reconstruction),
            "concept_share": check_share("the share of labelled examples", self.concept_share),
            "concept_labels": check_whole("the number of concept labels", self.concept_labels, 0),
            "occlusion": check_share("the occlusion", self.occlusion),
            "correlation": check_share("the correlation", self.correlation),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        _check_learnable(self.program)
        if self.model == "remapping-mixture" and self.loss != "semantic":
            raise NesyError(
                "a remapping-mixture needs a network that commits: use the semantic loss"
            )
        if self.concept_share and self.concept_labels:
            raise NesyError("give a share of labelled examples or a number of labels, not both")
        if self.labelling != "random" and not self.concept_labels:
            raise NesyError(f"the labelling {self.labelling!r} needs a number of concept labels")
        if self.data is not None and (self.occlusion or self.correlation or self.balance):
            raise NesyError(
                "occlusion, correlation and balance are for MNIST, and not your own data"
            )
        if self.balance and self.hiding:
            raise NesyError("an occlusion has a prior of its own, and cannot be balanced")
        if self.data is None and self.hiding is None:
            check_digits(self.program)
        self.network.check(self.program)
        if self.loss == "semantic" and not self.network.is_exact(self.program):
            raise LimitError(
                f"with the semantic loss the {self.model} model lists every partial world, and "
                "this program is past the limit. Use the loss uniform-kl, which it can sample, or "
                "the independent model."
            )
        if self.model == "bears":
            check_listable(self.program.sizes, "bears", "An ensemble lists none.")

    def rate(self, epoch: int) -> float:
        """The learning rate after `epoch` whole epochs."""
        return self.lr * self.lr_decay**epoch

    @property
    def network(self) -> type[ConceptModel]:
        """The class of each network that is trained."""
        return MODELS.get(self.model, Independent)

    @property
    def networks(self) -> int:
        """How many are trained."""
        return self.members if self.model in ("ensemble", "bears") else 1

    @property
    def matching_family(self) -> str:
        """The family of remappings that those networks can learn."""
        return "any" if MATCHING_FAMILY.get(self.model) == "any" else self.family

    @property
    def hiding(self) -> Occlusion | None:
        """How the digits are hidden and correlated, if they are."""
        if not (self.occlusion or self.correlation):
            return None
        return Occlusion(self.program, self.occlusion, self.correlation)


def _weight(term: str, weight: float) -> float:
    return check_positive(f"the weight of the {term} term", weight, or_zero=True)


def _check_learnable(program: Program) -> None:
    seen = program.seen_labels
    if len(seen) < 2:
        where = "world" if len(program.labels) < 2 else "world of the support"
        raise NesyError(
            f"the program is constant: it gives the label {seen[0]!r} in every {where}, "
            "so the labels teach nothing"
        )
