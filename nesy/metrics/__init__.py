"""Accuracy, F1, calibration, significance, and which remapping a model has learned."""

from typing import TYPE_CHECKING

from nesy.lazy import exports
from nesy.metrics.binomial_tests import Score as Score
from nesy.metrics.calibration import Reliability as Reliability
from nesy.metrics.calibration import ece as ece
from nesy.metrics.calibration import fair_ece as fair_ece
from nesy.metrics.calibration import reliability as reliability
from nesy.metrics.classification import collapse as collapse
from nesy.metrics.classification import macro_f1 as macro_f1
from nesy.metrics.fit import LabelFit as LabelFit
from nesy.metrics.learned import Learned as Learned
from nesy.metrics.learned import learned_remapping as learned_remapping
from nesy.metrics.predictions import Metrics as Metrics
from nesy.metrics.predictions import Predictions as Predictions
from nesy.metrics.predictions import evaluate as evaluate

if TYPE_CHECKING:
    from nesy.metrics.conformal import ConceptSets as ConceptSets
    from nesy.metrics.conformal import try_sets as try_sets
    from nesy.metrics.evaluator import Evaluator as Evaluator
    from nesy.metrics.joint import learned_jointly as learned_jointly
    from nesy.metrics.model_outputs import Readings as Readings
    from nesy.metrics.significance import enough_seeds as enough_seeds
    from nesy.metrics.significance import tied_with_best as tied_with_best

__getattr__, __dir__, __all__ = exports(__name__)
