"""Each group's accuracy under each method, with what a user should know about the groups."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from nesy.errors import NesyError
from nesy.experiments.seeds import Estimate
from nesy.experiments.tables import Figure, ResultTable, Tabular
from nesy.runs.writing import Folder
from nesy.starvation.gaps import Gap, GroupResult, group_notes, over_seeds
from nesy.starvation.tallies import Group, accuracies

if TYPE_CHECKING:
    from nesy.starvation.run import Run
    from nesy.training.class_predictor import ClassPredictor


@dataclass(frozen=True)
class MethodResult:
    """One method, over its seeds."""

    method: str
    accuracy: Estimate
    """It weighs the groups as training does. It is NaN where the test set lacks those groups."""
    worst_group: Estimate
    """Of each seed's lowest group accuracy."""
    groups: tuple[GroupResult, ...]
    tuned: tuple[str, ...]
    """What validation chose on each seed."""
    gap: Gap

    @classmethod
    def of(cls, name: str, seeds: Sequence[Sequence[Group]], tuned: Iterable[str]) -> MethodResult:
        overall, worst = zip(*map(accuracies, seeds), strict=True)
        means = Estimate.of(overall), Estimate.of(worst)
        return cls(name, *means, over_seeds(seeds), (*filter(None, tuned),), Gap.of(seeds))

    @property
    def needs_cue(self) -> str:
        """Where the method reads the cue's column: `training`, `validation` or `nowhere`."""
        if self.method == "predicted":
            return "nowhere"
        from nesy.starvation.remedies import METHODS

        return METHODS[self.method].needs_cue


@dataclass(frozen=True, repr=False)
class GroupReport(Tabular):
    """Shows as text, as tables in a notebook, or with `to_latex`. Index it by a method's name."""

    methods: tuple[MethodResult, ...]
    description: str
    seeds: int
    notes: tuple[str, ...]
    preferred: str | None = field(default=None, compare=False)
    """The method with the best worst group of validation, in the mean over the seeds."""
    models: dict[str, ClassPredictor] = field(default_factory=dict, compare=False)
    """For a table, each method's model from seed 0. Runs that were found in `out` have none."""

    @property
    def model(self) -> ClassPredictor:
        """The model that validation prefers."""
        if self.preferred not in self.models:
            raise NesyError(
                "this report holds no model, as it trained none on a table. For runs that were "
                "found in out=, give save= too, and that one is trained again."
            )
        return self.models[str(self.preferred)]

    def save(self, path: Folder) -> Path:
        """Write that model to one file, for `nesy predict` and `nesy.load_model`."""
        return self.model.save(path)

    @classmethod
    def of(cls, runs: Iterable[Run]) -> GroupReport:
        """From the runs of one call of `groups`, as `load_runs` or `recorded` gives them."""
        from nesy.starvation.summary import method

        runs, by_method = list(runs), defaultdict(list)
        # A table's size may vary with the seed, since copies of an input stay in one split.
        settings = {
            replace(c, seed=0, method=None, **{"size": 1, "start": 1} if c.task == "table" else {})  # type: ignore[arg-type]
            for c in (run.config for run in runs)
        }
        if len(settings) != 1 or not runs[0].groups:
            raise NesyError("a report takes runs with groups, which differ only in method and seed")
        for run in runs:
            by_method[run.config.method or "erm"].append(run)
        methods = tuple(
            MethodResult.of(name, [run.groups for run in some], (run.tuned for run in some))
            for name, some in by_method.items()
        )
        notes = (*runs[0].notes, *group_notes(methods[0].groups))
        scores = {name: [run.validation or 0 for run in some] for name, some in by_method.items()}
        preferred = None
        if runs[0].validation is not None:
            preferred = max(scores, key=lambda name: fmean(scores[name]))
        seeds = len({run.config.seed for run in runs})
        return cls(methods, method(runs[0]), seeds, notes, preferred)

    def __getitem__(self, name: str) -> MethodResult:
        return {result.method: result for result in self.methods}[name]

    def to_dict(self) -> dict[str, Any]:
        """As plain data, in fractions."""
        methods = [
            {
                **{name: value for name, value in asdict(result).items() if name != "gap"},
                "accuracy": None if math.isnan(result.accuracy.mean) else result.accuracy.mean,
                "worst_group": result.worst_group.mean,
                "worst_group_interval": [result.worst_group.low, result.worst_group.high],
                "needs_cue": result.needs_cue,
                **asdict(result.gap),
            }
            for result in self.methods
        ]
        return {
            "methods": methods,
            "description": self.description,
            "seeds": self.seeds,
            "preferred": self.preferred,
            "notes": self.notes,
        }

    def _sheets(self) -> list[ResultTable]:
        head = ["method", "needs the cue in", "like training", "worst group", "verdict"]
        rows = [
            (m.method, _figures(m.needs_cue, m.accuracy, m.worst_group, m.gap.verdict))
            for m in self.methods
        ]
        sheets = [ResultTable(self.description, head, rows)]
        caption = "Each group's test accuracy, with a 95% interval from its test examples or units."
        for start in range(0, len(self.methods), 3):
            some = self.methods[start : start + 3]
            lines = list(map(_group_row, *(result.groups for result in some)))
            head = ["group", "training", "test", *(result.method for result in some)]
            sheets.append(ResultTable("The same, continued." if start else caption, head, lines))
        return sheets

    def _key(self, best: str) -> str:
        several = f" ± is the standard deviation over {self.seeds} seeds." if self.seeds > 1 else ""
        return f"Test accuracy in percent.{several}"

    def _warnings(self) -> list[str]:
        warnings = [f"{result.method}: {result.gap.reason}" for result in self.methods]
        if math.isnan(self.methods[0].accuracy.mean):
            warnings.append(
                "“Like training” is undefined, as the test set lacks groups of training."
            )
        return [*warnings, *self.notes]


def _group_row(*by_method: GroupResult) -> tuple[str, list[Figure]]:
    group = by_method[0]
    counts = f"{group.trained_on:,}", f"{group.tested:,}"
    return group.name, _figures(*counts, *map(_accuracy, by_method))


def _accuracy(group: GroupResult) -> str:
    if not group.tested:
        return "not tested"
    return f"{100 * group.accuracy:.1f} ({100 * group.low:.0f}–{100 * group.high:.0f})"


def _figures(*cells: object) -> list[Figure]:
    return [Figure(str(cell)) for cell in cells]
