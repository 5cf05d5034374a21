"""A gated mixture of independent heads: the simplest probabilistic circuit."""

from collections.abc import Callable
from typing import cast, final

import torch
from torch import Tensor

from nesy.distributions import ConceptDistribution, Factorised, Mixture
from nesy.distributions.logspace import log_sum
from nesy.distributions.placement import mirrored, on_host
from nesy.errors import check_positive, check_whole
from nesy.logic import Program
from nesy.models.base import ConceptModel, from_logits, logits_per_concept
from nesy.models.lenet import classifier


@final
class LearnedMixture(ConceptModel):
    """p(c|x) = Σ_m π_m(x) Π_i p_m(c_i|x_i), with one encoder under all the heads and the gate.

    The semantic loss is content with one head that commits. So the objective also rewards the
    entropy of p(c|x, y), with the weight `spread`.
    """

    default_lr = 1e-3

    def build(self, components: int = 8, spread: float = 1.0) -> None:
        self.components = check_whole("the number of components", components, 1, 64)
        self.spread = check_positive("the spread", spread, or_zero=True)
        self.classifier = classifier(self.features, components * logits_per_concept(self.sizes))
        self.gate = classifier(len(self.sizes) * self.features, components)

    def distribution(self, embeddings: Tensor) -> Mixture:
        heads = self.classifier(embeddings).chunk(self.components, 2)
        components = [from_logits(logits, self.sizes) for logits in heads]
        return Mixture(components, self.gate(embeddings.flatten(1)))

    def objective(
        self,
        loss: Callable[[ConceptDistribution, Program, Tensor], Tensor],
        concepts: ConceptDistribution,
        program: Program,
        labels: Tensor,
    ) -> Tensor:
        entropy = collision_entropy(cast(Mixture, concepts), program, labels)
        return loss(concepts, program, labels) - self.spread * entropy


def collision_entropy(mixture: Mixture, program: Program, labels: Tensor) -> Tensor:
    """-log Σ_c p(c|x, y)², for a mixture of independent components: (batch,) to (batch,).

    Shannon's entropy of a mixture needs every world. This one does not: the product of two
    components is independent again, so the diagram sums each pair. With a noisy β each term is
    also divided by p(y|c), so that a learned β gains nothing by giving every world one label.
    """
    heads = torch.stack([component.log_marginals for component in mixture.components], 1)
    first, second = torch.triu_indices(heads.shape[1], heads.shape[1], device=heads.device)
    products = heads[:, first] + heads[:, second]
    # One pass through the diagram serves the components and their products.
    both = torch.cat([heads, products], 1)
    repeated = mirrored(on_host(labels).repeat_interleave(both.shape[1], 0), heads.device)
    on_label = Factorised(both.flatten(0, 1), mixture.sizes).label_log_prob(program, repeated)
    singles, pairs = on_label.view(len(heads), -1).tensor_split([heads.shape[1]], 1)
    pairs = pairs + log_sum(products, 3).sum(2)
    # Two different components meet twice in the square.
    weights = mixture.log_weights[..., first] + mixture.log_weights[..., second]
    squares = log_sum(pairs + weights + (first != second).to(pairs).log1p(), 1)
    return 2 * log_sum(singles + mixture.log_weights, 1) - squares
