"""What the models share: an encoder that reads each input on its own."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from nesy.distributions import ConceptDistribution, Factorised
from nesy.distributions.base import check_distribution
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.models.lenet import FEATURES, LeNetEncoder
from nesy.models.wiring import HEAD, Heads, Wiring, read_each, readers
from nesy.settings import settled_family


class ConceptModel(nn.Module, ABC):
    """Maps a tensor of shape (batch, inputs, ...) to a `ConceptDistribution`.

    `encoder` maps n inputs to shape (n, `features`), and is LeNet's by default. Inputs of the same
    types share it, unless the `family` is `separate`. Any others get a fresh LeNet, or a copy of
    the encoder that was given.

    A subclass defines `build`, which gets any `hyperparameters`, and `distribution`. It sees
    `self.features` numbers for each concept, however many concepts an input carries.
    """

    remappings: ClassVar[str | None] = "any"
    """The family of remappings that it can learn. None where each concept is read from its own
    input alone, so that the `family` of networks decides."""
    stackable: ClassVar[bool] = False
    """Whether its seeds can train as one batch, under `torch.vmap`. It is not inherited."""
    default_lr: ClassVar[float | None] = None
    """The learning rate that `nesy.train` gives it, where the paper's will not do."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.stackable = vars(cls).get("stackable", False)

    def __init__(
        self,
        program: Program,
        encoder: nn.Module | None = None,
        features: int = FEATURES,
        family: str = "shared",
        **hyperparameters: Any,
    ) -> None:
        super().__init__()
        self.check(program)
        self.sizes, self.family = program.sizes, settled_family(program, family)
        self.exact, self._inputs = self.is_exact(program), tuple(program.inputs)
        self.encoder = first = LeNetEncoder() if encoder is None else encoder
        apart = self.family == "separate" or any(readers(program, self.family))
        if apart and not isinstance(first, Wiring):
            encoders = chain([first], map(_twin, repeat(first)))
            self.encoder = Wiring(program, self.family, encoders.__next__)
        self.heads = Heads(program, self.family, features) if program.has_scenes else nn.Identity()
        self.features, self._encoded = HEAD if program.has_scenes else features, features
        self.build(**hyperparameters)

    @classmethod
    def check(cls, program: Program) -> None:
        """Refuse a program that is too large for this model."""

    @classmethod
    def is_exact(cls, program: Program) -> bool:
        """False where the model can only sample its answers on this program."""
        return True

    @classmethod
    def sums_worlds(cls, program: Program) -> bool:
        """Whether what its objective hands to a loss can sum over a label's worlds."""
        return cls.is_exact(program)

    @abstractmethod
    def build(self) -> None:
        """Add the layers that follow the encoder."""

    @abstractmethod
    def distribution(self, embeddings: Tensor) -> ConceptDistribution:
        """p(c|x) from embeddings of shape (batch, concepts, features)."""

    def objective(
        self,
        loss: Callable[[ConceptDistribution, Program, Tensor], Tensor],
        concepts: ConceptDistribution,
        program: Program,
        labels: Tensor,
    ) -> Tensor:
        """What it is trained on: the run's `loss`. A subclass may add to that, or replace it."""
        return loss(concepts, program, labels)

    def forward(self, images: Tensor) -> ConceptDistribution:
        images = images.to(next(self.parameters(), images).device)
        if images.ndim < 3 or images.shape[1] != len(self._inputs):
            raise NesyError(
                f"inputs must have shape (batch, {len(self._inputs)}, ...), one for each of "
                f"{', '.join(self._inputs)}, not {tuple(images.shape)}"
            )
        wired = isinstance(self.encoder, Wiring)
        features = self.encoder(images) if wired else read_each(self.encoder, images)
        if features.shape[2] != self._encoded:
            raise NesyError(
                f"the encoder gives {features.shape[2]} features, but the model expects "
                f"{self._encoded}: pass features={features.shape[2]}"
            )
        concepts = self.distribution(self.heads(features))
        check_distribution(concepts)
        return concepts


class PerConcept(nn.ModuleList):
    """A module for each concept: (batch, concepts, ...) to (batch, concepts, outputs)."""

    def forward(self, inputs: Tensor) -> Tensor:
        pairs = zip(self, inputs.unbind(1), strict=True)
        return torch.stack([module(column).flatten(1) for module, column in pairs], 1)


def _twin(encoder: nn.Module) -> nn.Module:
    # A user's encoder may be pretrained, so its weights are kept.
    if isinstance(encoder, LeNetEncoder):
        return LeNetEncoder(*encoder.shape[:2])
    return copy.deepcopy(encoder)


def logits_per_concept(sizes: Sequence[int]) -> int:
    """One logit and a sigmoid for bits, as in the paper. Otherwise a softmax over the values."""
    return 1 if max(sizes) == 2 else max(sizes)


def from_logits(logits: Tensor, sizes: Sequence[int]) -> Factorised:
    """Read logits of shape (batch, concepts, `logits_per_concept`)."""
    if logits.shape[2] == 1:
        return Factorised.from_bits(logits[:, :, 0])
    return Factorised(logits[:, :, : max(sizes)], sizes)
