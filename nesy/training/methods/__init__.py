"""Methods: how networks are trained and combined into one model."""

from nesy.training.methods.bears import BearsMethod
from nesy.training.methods.ensemble import EnsembleMethod
from nesy.training.methods.remapping_mixture import RemappingMethod
from nesy.training.methods.single import Method

__all__ = ["METHODS", "Method"]

METHODS: dict[str, type[Method]] = {
    "single": Method,
    "ensemble": EnsembleMethod,
    "bears": BearsMethod,
    "remapping-mixture": RemappingMethod,
}
