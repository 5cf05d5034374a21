"""p(c|x): what every model returns, and all that losses and metrics see."""

from typing import TYPE_CHECKING

from nesy.distributions.base import ConceptDistribution, Table
from nesy.distributions.factorised import Factorised, as_factorised
from nesy.distributions.labels import MISSING, label_indices
from nesy.distributions.posterior import Posterior
from nesy.lazy import on_demand

if TYPE_CHECKING:
    from nesy.distributions.mixtures import FactorisedMixture, Mixture
    from nesy.distributions.sequential import Sequential

__all__ = [
    "MISSING",
    "ConceptDistribution",
    "Factorised",
    "FactorisedMixture",
    "Mixture",
    "Posterior",
    "Sequential",
    "Table",
    "as_factorised",
    "label_indices",
]

__getattr__, __dir__ = on_demand(
    __name__, {"mixtures": ["FactorisedMixture", "Mixture"], "sequential": ["Sequential"]}
)
