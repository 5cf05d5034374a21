"""The tasks, recipes and experiments of the starvation paper."""

from nesy.starvation.config import Config
from nesy.starvation.cued.digits import digit_pool
from nesy.starvation.experiments import load_runs, recorded, starve
from nesy.starvation.puzzles.sets import examples, held_out
from nesy.starvation.recipes import Recipe
from nesy.starvation.run import Run
from nesy.starvation.scoring import error_norms, score
from nesy.starvation.selection import SELECTIONS, select
from nesy.starvation.summary import Estimate, Summary
from nesy.starvation.tasks import TASKS

__all__ = [
    "SELECTIONS",
    "TASKS",
    "Config",
    "Estimate",
    "Recipe",
    "Run",
    "Summary",
    "digit_pool",
    "error_norms",
    "examples",
    "held_out",
    "load_runs",
    "recorded",
    "score",
    "select",
    "starve",
]
