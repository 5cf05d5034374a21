"""Table 1: the mean of each cell over its seeds, beside the paper's."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from itertools import groupby
from typing import Any

from nesy.datasets import data_folder
from nesy.errors import NesyError
from nesy.experiments import seeds
from nesy.experiments.grids import PAPER_LOSSES, PAPER_MODELS, PAPER_SEEDS
from nesy.experiments.tables import Figure, ResultTable, Tabular
from nesy.metrics import tied_with_best
from nesy.settings import OF_METHODS, SETTINGS
from nesy.training import Config, Run

METRICS = {
    "label_accuracy": "Label accuracy",
    "concept_accuracy": "Concept accuracy",
    "concept_ece": "Concept ECE",
    "concept_nll": "Concept NLL",
}
Cell = tuple[str, str, str]
# These say which row a run is in, or belong to one model alone.
_FREE = ("model", "method", "loss", "seed", *OF_METHODS)


@dataclass(frozen=True)
class Entry:
    """One metric of one task, model and loss."""

    task: str
    model: str
    loss: str
    metric: str
    seeds: int
    mean: float
    sd: float | None
    """The sample standard deviation, which one seed does not have."""
    best: bool
    """Whether a Mann-Whitney U test at p = 0.05 cannot tell it from the task's best.
    False where the test was not made."""
    paper_mean: float | None
    paper_sd: float | None
    tested: bool = True
    """False where the task has too few seeds for the test to tell any two rows apart."""
    split: bool = False
    """Whether some seeds learn the true concepts and the rest a shortcut, on a concept's metric."""
    estimated: bool = False
    """Whether its runs' figures come from samples of worlds."""

    @property
    def marked(self) -> bool:
        """Is it shown as one of the best?"""
        return self.best and not self.split

    @property
    def agrees(self) -> bool | None:
        """Is the paper's mean within one point, or three standard errors of the difference?"""
        if self.paper_mean is None or self.paper_sd is None or self.sd is None:
            return None
        error = math.sqrt(self.sd**2 / self.seeds + self.paper_sd**2 / PAPER_SEEDS)
        return abs(self.mean - self.paper_mean) <= max(0.01, 3 * error)

    @property
    def ours(self) -> str:
        return self._format(self.mean, self.sd)

    @property
    def paper(self) -> str:
        return self._format(self.paper_mean, self.paper_sd)

    def _format(self, mean: float | None, sd: float | None) -> str:
        return seeds.plus_minus(mean, sd, 1 if self.metric == "concept_nll" else 100, 2)


@dataclass(frozen=True, repr=False)
class Table1(Tabular):
    """Shows as text, as a table in a notebook, or with `to_latex`. Index it for one `Entry`."""

    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, runs: Iterable[Run]) -> Table1:
        """Summarise runs of one recipe. Cells that the paper has get its figures beside them."""
        cells = by_cell(runs)
        _check_one_recipe(cells)
        tasks = (dict(rows) for _, rows in groupby(cells.items(), lambda row: row[0][0]))
        return cls(tuple(entry for rows in tasks for entry in _entries(rows)))

    def __getitem__(self, key: tuple[str, str, str, str]) -> Entry:
        """The entry for (task, model, loss, metric)."""
        return {(e.task, e.model, e.loss, e.metric): e for e in self.entries}[key]

    def to_rows(self) -> list[dict[str, Any]]:
        """The entries as plain data, in fractions."""
        return [{**asdict(entry), "agrees": entry.agrees} for entry in self.entries]

    def _sheets(self) -> list[ResultTable]:
        def figure(e: Entry) -> Figure:
            return Figure(e.ours, e.marked, "‡" if e.split else "", e.paper, e.agrees is False)

        sheets = []
        for task, of_task in groupby(self.entries, lambda e: e.task):
            entries = list(of_task)
            head = ["Model, loss", *dict.fromkeys(METRICS[e.metric] for e in entries)]
            cells = groupby(entries, lambda e: f"{e.model}, {e.loss}")
            rows = [(name, [*map(figure, cell)]) for name, cell in cells]
            sheets.append(ResultTable(task, head, rows))
        return sheets

    def _key(self, best: str) -> str:
        key = "Percent, and NLL in nats. ± is the standard deviation over seeds."
        return f"{key} {seeds.ranking_key(best)}" if any(e.tested for e in self.entries) else key

    def _warnings(self) -> list[str]:
        split = (f"{e.model}, {e.loss} on {e.task}" for e in self.entries if e.split)
        estimated = (f"{e.model}, {e.loss}" for e in self.entries if e.estimated)
        unranked = (e.task for e in self.entries if not e.tested)
        return seeds.cautions(estimated, unranked, split)


def _entries(rows: dict[Cell, list[Run]]) -> Iterator[Entry]:
    """Those of one task. On data with no true concepts, only labels are scored."""
    tested = seeds.can_be_ranked(rows.values())
    columns = {}
    for metric in METRICS:
        column = {cell: [getattr(r.metrics, metric) for r in runs] for cell, runs in rows.items()}
        if not any(None in values for values in column.values()):
            higher = metric.endswith("accuracy")
            columns[metric] = column, tested and tied_with_best(column, higher_is_better=higher)
    for cell, runs in rows.items():
        paper = in_paper(cell, runs)
        for metric, (column, best) in columns.items():
            estimate = seeds.Estimate.of(column[cell])
            yield Entry(
                *cell,
                metric,
                seeds=len(runs),
                mean=estimate.mean,
                sd=estimate.sd,
                best=cell in (best or ()),
                paper_mean=paper.get(metric),
                paper_sd=paper.get(f"{metric}_sd"),
                tested=tested,
                split=seeds.is_bimodal(runs, metric),
                estimated=seeds.is_estimated(runs[0]),
            )


def by_cell(runs: Iterable[Run]) -> dict[Cell, list[Run]]:
    """Runs grouped by (task, model, loss), in the paper's order. A cell holds one recipe."""
    cells: dict[Cell, list[Run]] = {}
    for config, group in seeds.by_recipe(runs).items():
        cell = (config.program.name, config.title, config.loss)
        if cells.setdefault(cell, group) is not group:
            other = cells[cell][0].config
            choice = f"version={other.version!r}" if other.parts else "epochs=5, lr=0.0001"
            raise NesyError(
                f"the runs of {', '.join(cell)} differ in more than their seed. "
                f"Select one recipe, as in load_runs(folder, {choice})."
            )

    def place(cell: Cell) -> tuple[Any, ...]:
        task, model, loss = cell
        return task, (*PAPER_MODELS, model).index(model), model, (*PAPER_LOSSES, loss).index(loss)

    return {cell: cells[cell] for cell in sorted(cells, key=place)}


def _check_one_recipe(cells: dict[Cell, list[Run]]) -> None:
    """Rows are compared with each other, so they may differ only in their model and loss."""
    firsts: dict[str, Config] = {}
    for (task, model, loss), (run, *_) in cells.items():
        first = firsts.setdefault(task, run.config)
        for name in (name for name in ("program", *SETTINGS) if name not in _FREE):
            if (ours := getattr(run.config, name)) != (theirs := getattr(first, name)):
                raise NesyError(
                    f"the runs of {task} mix recipes: {name} is {theirs!r} for {first.title}, "
                    f"{first.loss}, and {ours!r} for {model}, {loss}. Select one recipe, or use "
                    "Comparison.of, which names each row's settings."
                )


def in_paper(cell: Cell, runs: list[Run]) -> dict[str, float]:
    """The paper's figures for a cell. They say nothing of a user's own data."""
    return {} if runs[0].config.data else paper_figures().get(cell, {})


@cache
def paper_figures() -> dict[Cell, dict[str, float]]:
    """The paper's Table 1, in fractions."""
    text = (data_folder() / "papers" / "independence-table1.csv").read_text(encoding="utf-8")
    figures = {}
    for row in csv.DictReader(text.splitlines()):
        cell = (row.pop("task"), row.pop("model"), row.pop("loss"))
        figures[cell] = {name: round(float(value) / 100, 4) for name, value in row.items()}
    return figures
