"""p(c|x): what every model returns, and all that losses and metrics see."""

from typing import TYPE_CHECKING

from nesy.distributions.base import ConceptDistribution as ConceptDistribution
from nesy.distributions.base import Table as Table
from nesy.distributions.factorised import Factorised as Factorised
from nesy.distributions.factorised import as_factorised as as_factorised
from nesy.distributions.labels import MISSING as MISSING
from nesy.distributions.labels import label_indices as label_indices
from nesy.distributions.posterior import Posterior as Posterior
from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy.distributions.mixtures import FactorisedMixture as FactorisedMixture
    from nesy.distributions.mixtures import Mixture as Mixture
    from nesy.distributions.sequential import Sequential as Sequential

__getattr__, __dir__, __all__ = exports(__name__)
