"""Accuracy, calibration, significance, and which remapping a model has learned."""

from nesy.metrics.calibration import Reliability, ece, reliability
from nesy.metrics.learned import Learned, learned_remapping
from nesy.metrics.predictions import Metrics, Predictions, evaluate
from nesy.metrics.significance import tied_with_best

__all__ = [
    "Learned",
    "Metrics",
    "Predictions",
    "Reliability",
    "ece",
    "evaluate",
    "learned_remapping",
    "reliability",
    "tied_with_best",
]
