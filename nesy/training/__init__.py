"""The training loop and the experiments of the independence paper."""

from nesy.training.checking import MATCHING_FAMILY, predicted_by_analysis, recorded_census
from nesy.training.config import Config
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
from nesy.training.run import Run
from nesy.training.table import Table1
from nesy.training.trajectory import Snapshot, Trajectory

__all__ = [
    "MATCHING_FAMILY",
    "Config",
    "Run",
    "Snapshot",
    "Table1",
    "Trajectory",
    "grid",
    "load_runs",
    "predicted_by_analysis",
    "recorded",
    "recorded_census",
    "reproduce",
    "size_grid",
    "sweep",
    "to_frame",
    "train",
]
