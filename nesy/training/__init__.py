"""The training loop and the experiments of the independence paper."""

from nesy.training.checking import predicted_by_analysis, recorded_census
from nesy.training.comparison import Comparison
from nesy.training.config import MATCHING_FAMILY, Config
from nesy.training.experiments import (
    grid,
    load_runs,
    recorded,
    reproduce,
    size_grid,
    sweep,
    to_frame,
)
from nesy.training.loop import train
from nesy.training.predictor import Predictor, load_model
from nesy.training.run import Run
from nesy.training.studies import STUDIES, study
from nesy.training.table import Table1
from nesy.training.trajectory import Snapshot, Trajectory

__all__ = [
    "MATCHING_FAMILY",
    "STUDIES",
    "Comparison",
    "Config",
    "Predictor",
    "Run",
    "Snapshot",
    "Table1",
    "Trajectory",
    "grid",
    "load_model",
    "load_runs",
    "predicted_by_analysis",
    "recorded",
    "recorded_census",
    "reproduce",
    "size_grid",
    "study",
    "sweep",
    "to_frame",
    "train",
]
