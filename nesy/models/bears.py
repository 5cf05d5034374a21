"""BEARS (Marconato et al., 2024)."""

import math
from typing import final

from torch import Tensor
from torch.nn import functional

from nesy.distributions import ConceptDistribution, FactorisedMixture
from nesy.distributions.circuit import circuit
from nesy.models.ensemble import Ensemble


@final
class Bears(Ensemble):
    """An ensemble whose members are trained in turn, each pushed off those before it.

    A member's loss is the semantic loss, `nesy.losses.entropy_gap` and `overlap`.
    """

    def overlap(self, concepts: ConceptDistribution, earlier: Tensor, labels: Tensor) -> Tensor:
        """Σ_c p(c) log(1 + (m - 1) p̄(c) / p(c)) for member m, shape (batch,).

        `earlier` is `log_marginals` of the members before it, and p̄ is their mean times p(y|c).
        For an exact β, that is 0 outside the worlds of the label.
        """
        own, others = concepts.log_table, FactorisedMixture(earlier, self.program.sizes).log_table
        on_label = others + circuit(self.program, own).log_likelihoods(labels)
        ratio = math.log(earlier.shape[1]) + on_label.detach() - own
        return (own.exp() * functional.softplus(ratio)).sum(1)
