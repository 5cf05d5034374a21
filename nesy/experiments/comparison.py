"""Any runs side by side: a row for each config, with its mean over seeds."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from nesy.errors import NesyError, check_choice
from nesy.experiments import seeds
from nesy.experiments.tables import Figure, ResultTable, Tabular
from nesy.metrics import tied_with_best
from nesy.settings import SETTINGS
from nesy.training import Config, Run

COLUMNS = {
    "label_accuracy": "Labels right",
    "concept_accuracy": "Concepts right",
    "aligned_concept_accuracy": "Renamed",
    "concept_ece": "ECE",
    "concept_fair_ece": "Fair ECE",
    "world_ece": "World ECE",
    "concept_nll": "NLL",
    "label_f1": "Label F1",
    "concept_f1": "Concept F1",
    "collapse": "Collapse",
    "unseen_label_accuracy": "Unseen labels",
    "unseen_concept_accuracy": "Unseen concepts",
    "unseen_concept_ece": "Unseen ECE",
    "unseen_concept_fair_ece": "Unseen fair ECE",
    "unseen_world_ece": "Unseen world ECE",
    "unseen_concept_nll": "Unseen NLL",
    "unseen_concept_f1": "Unseen concept F1",
    "posterior_kl": "KL from posterior",
    "training_seconds": "Seconds",
}
_KEY = {
    "Model": "Shares are in percent.",
    "ECE": "ECE is the gap between confidence and accuracy.",
    "NLL": "NLL is the surprise at the true concepts, in nats.",
    "KL": "KL is in nats.",
    "Unseen": "Unseen is a test set of the worlds that training never shows.",
}
"""What a table's key says, if its head has the word."""


@dataclass(frozen=True)
class Row:
    """The runs of one config."""

    task: str
    name: str
    """The model, and the settings that tell it from the task's other rows."""
    runs: tuple[Run, ...]

    def values(self, column: str) -> list[float]:
        """Each seed's figure. Empty where it does not apply, or where some record lacks it."""
        check_choice("column", column, COLUMNS)
        rows = ({**run.summary(), "training_seconds": run.training_seconds} for run in self.runs)
        values = [row[column] for row in rows]
        return [] if None in values else values

    def mean(self, column: str) -> float | None:
        return fmean(values) if (values := self.values(column)) else None

    def sd(self, column: str) -> float | None:
        """The sample standard deviation."""
        return seeds.Estimate.of(values).sd if (values := self.values(column)) else None

    def text(self, column: str) -> str:
        """The mean ± the deviation, with fractions in percent."""
        scale = 100 if column.endswith(("accuracy", "ece", "f1", "collapse")) else 1
        digits = 2 if column.endswith(("nll", "kl")) else 1
        spread = None if column.endswith("seconds") else self.sd(column)
        return seeds.plus_minus(self.mean(column), spread, scale, digits)


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """Shows as text, as tables in a notebook, or with `to_latex`. Index it by task and row name."""

    rows: tuple[Row, ...]
    columns: tuple[str, ...]
    mark_best: bool = False

    @classmethod
    def of(
        cls,
        runs: Iterable[Run],
        columns: Sequence[str] | None = None,
        *,
        mark_best: bool = False,
        unnamed: Sequence[str] = (),
    ) -> Comparison:
        """A task's table has those of `columns` that apply to it.

        `mark_best` marks the figures that cannot be told from their column's best, as in Table 1.
        The rows' names leave out the settings in `unnamed`, such as a rate that each has chosen.
        """
        for name in unnamed:
            check_choice("setting", name, SETTINGS)
        cells = seeds.by_recipe(runs)
        if columns is None:
            renames = any(config.learned for config in cells)
            columns = [name for name in COLUMNS if renames or not name.startswith("aligned")]
        tasks = task_names(cells)
        rows = [
            Row(tasks[config], _name(config, tasks, unnamed), tuple(group))
            for config, group in cells.items()
        ]
        if unnamed and len({(row.task, row.name) for row in rows}) < len(rows):
            raise NesyError(f"some rows differ only in {', '.join(unnamed)}, so name those")
        return cls(tuple(rows), tuple(columns), mark_best)

    def __getitem__(self, key: tuple[str, str]) -> Row:
        rows = {f"{row.task}: {row.name}": row for row in self.rows}
        name = ": ".join(key)
        check_choice("row", name, rows)
        return rows[name]

    @property
    def tasks(self) -> dict[str, list[Row]]:
        """The rows of each task."""
        names = dict.fromkeys(row.task for row in self.rows)
        return {task: [row for row in self.rows if row.task == task] for task in names}

    def to_rows(self) -> list[dict[str, Any]]:
        """The means and deviations as plain data, in fractions."""
        records = []
        for row in self.rows:
            record: dict[str, Any] = {"task": row.task, "model": row.name, "seeds": len(row.runs)}
            for column in self.columns:
                record |= {column: row.mean(column), f"{column}_sd": row.sd(column)}
            records.append(record)
        return records

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        """A `table` environment for each task, with the best in bold. They need booktabs."""
        return Tabular.to_latex(replace(self, mark_best=True), caption, label)

    def _sheets(self) -> list[ResultTable]:
        sheets = []
        for task, rows in self.tasks.items():
            if shown := [c for c in self.columns if any(row.values(c) for row in rows)]:
                figures = zip(*(self._column(rows, column) for column in shown), strict=True)
                lines = list(zip((row.name for row in rows), figures, strict=True))
                sheets.append(ResultTable(task, ["Model", *(COLUMNS[c] for c in shown)], lines))
        return sheets

    def _column(self, rows: list[Row], column: str) -> list[Figure]:
        if not self.mark_best or len(rows) < 2 or not _testable(rows):
            return [Figure(row.text(column)) for row in rows]
        samples = {row.name: values for row in rows if (values := row.values(column))}
        best = tied_with_best(samples, higher_is_better=column.endswith(("accuracy", "f1")))
        return [
            Figure(row.text(column), mark="‡")
            if row.name in samples and seeds.is_bimodal(row.runs, column)
            else Figure(row.text(column), row.name in best)
            for row in rows
        ]

    def _key(self, best: str) -> str:
        heads = " ".join(head for sheet in self._sheets() for head in sheet.head)
        key = " ".join(words for mark, words in _KEY.items() if mark in heads)
        if any(len(row.runs) > 1 for row in self.rows):
            key += " ± is the standard deviation over seeds."
        return f"{key} {seeds.ranking_key(best)}" if self.mark_best else key

    def _warnings(self) -> list[str]:
        estimated = (row.name for row in self.rows if seeds.is_estimated(row.runs[0]))
        if not self.mark_best:
            return seeds.cautions(estimated)
        rows = ((sheet.caption, *row) for sheet in self._sheets() for row in sheet.rows)
        split = (f"{name} on {task}" for task, name, row in rows if any(f.mark for f in row))
        untested = (task for task, rows in self.tasks.items() if not _testable(rows))
        return seeds.cautions(estimated, untested, split)


def _testable(rows: list[Row]) -> bool:
    return seeds.can_be_ranked(row.runs for row in rows)


def task_names(configs: Iterable[Config]) -> dict[Config, str]:
    """Each program's name, with what tells it from other programs of that name."""
    # Label noise and scenes are ways to train on one task, and a row's name says those.
    programs = {config: config.program.with_label_noise(0).as_scene() for config in configs}
    names = {}
    for config, program in programs.items():
        namesakes = [*dict.fromkeys(p for p in programs.values() if p.name == program.name)]
        name = program.name
        if any(other.sizes != program.sizes for other in namesakes):
            sizes = program.sizes if len(set(program.sizes)) > 1 else program.sizes[:1]
            name += f" on {' × '.join(map(str, sizes))} values"
        alike = [other for other in namesakes if other.sizes == program.sizes]
        if any(other.support_size != program.support_size for other in alike):
            name += f" with {program.support_size:,} worlds seen"
        alike = [other for other in alike if other.support_size == program.support_size]
        names[config] = f"{name} ({alike.index(program) + 1})" if alike[1:] else name
    return names


def _name(config: Config, tasks: dict[Config, str], unnamed: Sequence[str]) -> str:
    rivals = [other.in_effect for other, task in tasks.items() if task == tasks[config]]
    own = config.in_effect
    words = [
        setting.words[value] if isinstance(setting.words, dict) else setting.words.format(value)
        for name, setting in SETTINGS.items()
        if name not in ("model", "method", *unnamed)
        and (value := own[name]) != getattr(Config, name)
        and any(rival[name] != value for rival in rivals)
    ]
    # The user's code may have changed, and kept its name.
    if config.parts and rivals.count(own) > 1:
        words.append(f"version {config.version}")
    return ", ".join([config.title, *words])
