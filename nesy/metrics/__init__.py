"""Accuracy, calibration, significance, and which remapping a model has learned."""

from nesy.metrics.calibration import Reliability, ece, reliability
from nesy.metrics.learned import Learned, learned_remapping
from nesy.metrics.predictions import Metrics, Predictions, evaluate
from nesy.metrics.readings import Readings
from nesy.metrics.significance import tied_with_best

__all__ = [
    "Learned",
    "Metrics",
    "Predictions",
    "Readings",
    "Reliability",
    "ece",
    "evaluate",
    "learned_remapping",
    "reliability",
    "tied_with_best",
]
