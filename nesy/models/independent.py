"""The independent model."""

from typing import final

from torch import Tensor, nn

from nesy.distributions import Factorised
from nesy.models.base import ConceptModel, PerConcept, from_logits, logits_per_concept
from nesy.models.lenet import classifier


@final
class Independent(ConceptModel):
    """p(c|x) = Π_i p(c_i|x_i), where x_i is the input that carries concept i."""

    remappings = None  # The encoders decide it. A model that mixes its inputs keeps "any".
    stackable = True

    def build(self) -> None:
        shape = (self.features, logits_per_concept(self.sizes))
        self.classifier: nn.Module = (
            PerConcept(classifier(*shape) for _ in self.sizes)
            if self.family == "separate"
            else classifier(*shape)
        )

    def distribution(self, embeddings: Tensor) -> Factorised:
        return from_logits(self.classifier(embeddings), self.sizes)
