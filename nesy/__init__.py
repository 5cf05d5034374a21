"""Reasoning shortcuts in neurosymbolic models: find them, train into them, and measure them.

Names load on first use, so `import nesy` imports neither torch nor numpy.
"""

from typing import TYPE_CHECKING

from nesy.errors import LimitError as LimitError
from nesy.errors import NesyError as NesyError
from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy import auditing as auditing
    from nesy import datasets as datasets
    from nesy import distributions as distributions
    from nesy import experiments as experiments
    from nesy import logic as logic
    from nesy import losses as losses
    from nesy import metrics as metrics
    from nesy import models as models
    from nesy import plots as plots
    from nesy import runs as runs
    from nesy import starvation as starvation
    from nesy import training as training
    from nesy import widgets as widgets
    from nesy.auditing import audit as audit
    from nesy.experiments import recorded as recorded
    from nesy.experiments import reproduce as reproduce
    from nesy.logic import Program as Program
    from nesy.logic.analysis.analyser import Analysis as Analysis
    from nesy.logic.analysis.analyser import analyse as analyse
    from nesy.logic.analysis.repairs.repair import repair as repair
    from nesy.recordings import Recordings as Recordings
    from nesy.starvation import groups as groups
    from nesy.training import Config as Config
    from nesy.training import Run as Run
    from nesy.training import load_model as load_model
    from nesy.training import load_runs as load_runs
    from nesy.training import sweep as sweep
    from nesy.training import train as train
    from nesy.training.defaults import config as config
    from nesy.training.estimation import estimate as estimate

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = exports(__name__)
