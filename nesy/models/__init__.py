"""Networks that map a tuple of images to a distribution over concepts."""

from nesy.models.autoregressive import Autoregressive
from nesy.models.base import ConceptModel
from nesy.models.distributions import ConceptDistribution, Factorised, Mixture, Table
from nesy.models.independent import Independent
from nesy.models.joint import Joint
from nesy.models.lenet import LeNetEncoder

MODELS: dict[str, type[ConceptModel]] = {
    "independent": Independent,
    "joint": Joint,
    "autoregressive": Autoregressive,
}

__all__ = [
    "MODELS",
    "Autoregressive",
    "ConceptDistribution",
    "ConceptModel",
    "Factorised",
    "Independent",
    "Joint",
    "LeNetEncoder",
    "Mixture",
    "Table",
]
