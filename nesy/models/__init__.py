"""Networks that map a tuple of inputs to a distribution over concepts."""

from typing import TYPE_CHECKING

from nesy.distributions import ConceptDistribution as ConceptDistribution
from nesy.distributions import Factorised as Factorised
from nesy.distributions import FactorisedMixture as FactorisedMixture
from nesy.distributions import Mixture as Mixture
from nesy.distributions import Table as Table
from nesy.distributions.sequential import Sequential as Sequential
from nesy.lazy import exports
from nesy.models.autoregressive import Autoregressive as Autoregressive
from nesy.models.base import ConceptModel as ConceptModel
from nesy.models.bears import Bears as Bears
from nesy.models.diffusion import Diffusion as Diffusion
from nesy.models.ensemble import Ensemble as Ensemble
from nesy.models.independent import Independent as Independent
from nesy.models.joint import Joint as Joint
from nesy.models.label_layer import LabelLayer as LabelLayer
from nesy.models.learned_mixture import LearnedMixture as LearnedMixture
from nesy.models.lenet import LeNetEncoder as LeNetEncoder
from nesy.models.mlp import MLPEncoder as MLPEncoder
from nesy.models.pretrained import Backbone as Backbone

if TYPE_CHECKING:
    from nesy.models.remapping_mixture import RemappingMixture as RemappingMixture
    from nesy.models.text import TextEncoder as TextEncoder


MODELS: dict[str, type[ConceptModel]] = {
    "independent": Independent,
    "joint": Joint,
    "autoregressive": Autoregressive,
    "learned-mixture": LearnedMixture,
    "diffusion": Diffusion,
}

__getattr__, __dir__, __all__ = exports(__name__)
