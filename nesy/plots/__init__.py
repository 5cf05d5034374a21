"""Plotly figures, each a pure function of programs and run records."""

from nesy.plots.beliefs import beliefs, concept_probabilities
from nesy.plots.confusion import census_shares, confusion_sets
from nesy.plots.curves import accuracy_curves, world_curves
from nesy.plots.data import examples, prediction
from nesy.plots.results import reliability_diagrams, seed_dots

__all__ = [
    "accuracy_curves",
    "beliefs",
    "census_shares",
    "concept_probabilities",
    "confusion_sets",
    "examples",
    "prediction",
    "reliability_diagrams",
    "seed_dots",
    "world_curves",
]
