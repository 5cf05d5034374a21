"""The tasks, recipes and experiments of the starvation paper."""

from nesy.starvation.choosing import ChosenRows, select_rows
from nesy.starvation.comparison import groups
from nesy.starvation.config import Config
from nesy.starvation.experiments import load_runs, recorded, starve
from nesy.starvation.forks import Fork, fork, recorded_forks
from nesy.starvation.puzzles.sets import examples, held_out
from nesy.starvation.recipes import Recipe
from nesy.starvation.remedies import METHODS
from nesy.starvation.report import GroupReport
from nesy.starvation.run import Run
from nesy.starvation.scoring import error_norms, score
from nesy.starvation.selection import SELECTIONS, select
from nesy.starvation.spurious_cues.digits import digit_pool
from nesy.starvation.spurious_cues.table import TableOptions
from nesy.starvation.summary import Estimate, Slips, Summary, mean_curve
from nesy.starvation.tasks import TASKS

__all__ = [
    "METHODS",
    "SELECTIONS",
    "TASKS",
    "ChosenRows",
    "Config",
    "Estimate",
    "Fork",
    "GroupReport",
    "Recipe",
    "Run",
    "Slips",
    "Summary",
    "TableOptions",
    "digit_pool",
    "error_norms",
    "examples",
    "fork",
    "groups",
    "held_out",
    "load_runs",
    "mean_curve",
    "recorded",
    "recorded_forks",
    "score",
    "select",
    "select_rows",
    "starve",
]
