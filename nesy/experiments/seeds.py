"""The summary over seeds that every table uses."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any, TypeVar

from nesy.errors import NesyError

if TYPE_CHECKING:
    from nesy.training import Run

R = TypeVar("R")


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with its 95% t interval and the seeds' standard deviation.

    One seed has neither. It prints as the mean ± the deviation, in percent.
    """

    mean: float
    low: float | None
    high: float | None
    sd: float | None = None

    @classmethod
    def of(cls, values: Sequence[float]) -> Estimate:
        mean = fmean(values)
        if len(values) < 2 or math.isnan(mean):
            return cls(mean, None, None)
        from scipy.special import stdtrit

        sd = stdev(values)
        margin = float(stdtrit(len(values) - 1, 0.975)) * sd / math.sqrt(len(values))
        return cls(mean, mean - margin, mean + margin, sd)

    def __str__(self) -> str:
        if math.isnan(self.mean):
            return "undefined"
        return plus_minus(self.mean, self.sd, 100, 1)


def plus_minus(mean: float | None, spread: float | None, scale: float, digits: int) -> str:
    """As in `97.1 ± 0.4`, without the parts that are None."""
    return " ± ".join(f"{scale * x:.{digits}f}" for x in (mean, spread) if x is not None)


def can_be_ranked(rows: Iterable[Sized]) -> bool:
    """Has each row enough seeds for the test to tell it from any other?"""
    from nesy.metrics import enough_seeds

    return all(enough_seeds(*pair) for pair in combinations(map(len, rows), 2))


def is_bimodal(runs: Iterable[Run], metric: str) -> bool:
    """Do some seeds learn the true concepts and the rest a shortcut, in a way that `metric` shows?

    The mean then describes no run, and the test can tell it from nothing that lies between.
    """
    runs, of_concepts = list(runs), not metric.startswith(("label", "training"))
    # Runs that hedge near a tie can split in this way too, in their accuracy alone.
    if metric == "concept_accuracy":
        shares = [run.metrics.concept_accuracy for run in runs]
        if {None if x is None else round(x * 5) for x in shares} == {0, 5}:
            return True
    return of_concepts and {run.learned.kind for run in runs} == {"truth", "shortcut"}


def ranking_key(best: str) -> str:
    return f"{best} cannot be told from the best (Mann-Whitney U, p = 0.05)."


def cautions(
    estimated: Iterable[str], unranked: Iterable[str] = (), split: Iterable[str] = ()
) -> list[str]:
    """For rows that are estimates, tasks with too few seeds, and rows whose seeds are bimodal."""
    warnings = []
    if rows := "; ".join(dict.fromkeys(estimated)):
        warnings.append(f"These rows are estimates from samples of worlds: {rows}.")
    if tasks := ", ".join(dict.fromkeys(unranked)):
        warnings.append(
            f"There are too few seeds to say which rows are best on {tasks}. Use 4 or more."
        )
    if rows := "; ".join(dict.fromkeys(split)):
        warnings.append(
            "‡ Some seeds favour the true concepts and the rest a shortcut, if only by a hair. So "
            f"no run is like the mean, and it is never marked as best: {rows}."
        )
    return warnings


def is_estimated(run: Run) -> bool:
    """Do its figures come from samples of worlds, and not from exact sums?"""
    return run.summary()["exact"] is False


def by_recipe(runs: Iterable[R]) -> dict[Any, list[R]]:
    """Runs that differ only in their seed, under their config's `unseeded`."""
    groups, configs = defaultdict(list), dict[Any, Any]()
    run: Any
    for run in runs:
        recipe = run.config.unseeded
        if configs.setdefault((recipe, run.config.seed), run.config) != run.config:
            raise NesyError(
                f"two runs of {run.title} had different data or encoders, under the same name. "
                "Select one, as in load_runs(folder, version=...)."
            )
        groups[recipe].append(run)
    if not groups:
        raise NesyError("there are no runs to summarise")
    return dict(groups)
