"""The tasks, recipes and experiments of the starvation paper."""

from typing import TYPE_CHECKING

from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy.starvation.choosing import ChosenRows as ChosenRows
    from nesy.starvation.choosing import select_rows as select_rows
    from nesy.starvation.comparison import groups as groups
    from nesy.starvation.config import Config as Config
    from nesy.starvation.experiments import starve as starve
    from nesy.starvation.forks import Fork as Fork
    from nesy.starvation.forks import fork as fork
    from nesy.starvation.forks import recorded_forks as recorded_forks
    from nesy.starvation.puzzles.sets import examples as examples
    from nesy.starvation.puzzles.sets import held_out as held_out
    from nesy.starvation.recipes import Recipe as Recipe
    from nesy.starvation.remedies import METHODS as METHODS
    from nesy.starvation.report import GroupReport as GroupReport
    from nesy.starvation.run import Run as Run
    from nesy.starvation.scoring import error_norms as error_norms
    from nesy.starvation.scoring import score as score
    from nesy.starvation.selection import SELECTIONS as SELECTIONS
    from nesy.starvation.selection import select as select
    from nesy.starvation.spurious_cues.digits import digit_pool as digit_pool
    from nesy.starvation.spurious_cues.rows import TableOptions as TableOptions
    from nesy.starvation.summary import Estimate as Estimate
    from nesy.starvation.summary import Slips as Slips
    from nesy.starvation.summary import Summary as Summary
    from nesy.starvation.summary import mean_curve as mean_curve
    from nesy.starvation.sweeps import load_runs as load_runs
    from nesy.starvation.sweeps import recorded as recorded
    from nesy.starvation.tasks import TASKS as TASKS

__getattr__, __dir__, __all__ = exports(__name__)
