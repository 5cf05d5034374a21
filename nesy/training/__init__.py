"""A config in, a record out. To follow a run, start at `train` in `fit.py`."""

from typing import TYPE_CHECKING

from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy.training.class_predictor import ClassPredictions as ClassPredictions
    from nesy.training.class_predictor import ClassPredictor as ClassPredictor
    from nesy.training.concept_labels.questions import Question as Question
    from nesy.training.concept_labels.questions import Questions as Questions
    from nesy.training.concept_labels.questions import next_labels as next_labels
    from nesy.training.config import Config as Config
    from nesy.training.fit import train as train
    from nesy.training.loading import load_model as load_model
    from nesy.training.methods import Method as Method
    from nesy.training.predictor import Predictor as Predictor
    from nesy.training.run import Run as Run
    from nesy.training.sweeps import load_runs as load_runs
    from nesy.training.sweeps import sweep as sweep
    from nesy.training.sweeps import to_frame as to_frame
    from nesy.training.trainer import Batch as Batch
    from nesy.training.trainer import Term as Term
    from nesy.training.trainer import Trainer as Trainer
    from nesy.training.trajectory import Snapshot as Snapshot
    from nesy.training.trajectory import Trajectory as Trajectory

__getattr__, __dir__, __all__ = exports(__name__)
