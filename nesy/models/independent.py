"""The independent model."""

from typing import final

from torch import Tensor

from nesy.models.base import ConceptModel, from_logits, logits_per_concept
from nesy.models.distributions import Factorised
from nesy.models.lenet import classifier


@final
class Independent(ConceptModel):
    """p(c|x) = Π_i p(c_i|x_i), with one network that reads every image on its own."""

    def build(self) -> None:
        self.classifier = classifier(self.features, logits_per_concept(self.sizes))

    def distribution(self, embeddings: Tensor) -> Factorised:
        return from_logits(self.classifier(embeddings), self.sizes)
