"""What the models share: one encoder for every image."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from nesy.logic import NesyError, Program
from nesy.models.distributions import ConceptDistribution, Factorised
from nesy.models.lenet import FEATURES, LeNetEncoder


class ConceptModel(nn.Module, ABC):
    """Maps inputs of shape (batch, concepts, ...) to a `ConceptDistribution`.

    `encoder` maps n inputs to shape (n, `features`), and is LeNet's by default.
    """

    def __init__(
        self, program: Program, encoder: nn.Module | None = None, features: int = FEATURES
    ) -> None:
        super().__init__()
        self.check(program)
        self.sizes, self.features = program.sizes, features
        self.encoder = LeNetEncoder() if encoder is None else encoder
        self.build()

    @classmethod
    def check(cls, program: Program) -> None:
        """Refuse a program that is too large for this model."""

    @abstractmethod
    def build(self) -> None:
        """Add the layers that follow the encoder."""

    @abstractmethod
    def distribution(self, embeddings: Tensor) -> ConceptDistribution:
        """p(c|x) from embeddings of shape (batch, concepts, features)."""

    def forward(self, images: Tensor) -> ConceptDistribution:
        if images.ndim < 3 or images.shape[1] != len(self.sizes):
            raise NesyError(
                f"inputs must have shape (batch, {len(self.sizes)}, ...), one per concept, "
                f"not {tuple(images.shape)}"
            )
        embeddings = self.encoder(images.flatten(0, 1)).flatten(1)
        if embeddings.shape[1] != self.features:
            raise NesyError(
                f"the encoder gives {embeddings.shape[1]} features, but the model expects "
                f"{self.features}: pass features={embeddings.shape[1]}"
            )
        return self.distribution(embeddings.unflatten(0, images.shape[:2]))


def logits_per_concept(sizes: Sequence[int]) -> int:
    """One logit and a sigmoid for bits, as in the paper. Otherwise a softmax over the values."""
    return 1 if max(sizes) == 2 else max(sizes)


def from_logits(logits: Tensor, sizes: Sequence[int]) -> Factorised:
    """Read logits of shape (batch, concepts, `logits_per_concept`)."""
    if logits.shape[2] == 1:
        return Factorised.from_bits(logits[:, :, 0])
    return Factorised(logits[:, :, : max(sizes)], sizes)
