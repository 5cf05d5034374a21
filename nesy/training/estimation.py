"""Estimating p(y|c) from the rows of a table that have a label and every true concept."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from nesy.datasets import cells, tables
from nesy.logic import NesyError, Program
from nesy.logic.chances import Chances, check_table
from nesy.logic.diagram import Builder
from nesy.logic.program import Source, as_program, check_listable
from nesy.logic.readers.probabilities import heading
from nesy.logic.readers.sheets import read_named
from nesy.logic.readers.splits import SPLIT_NAMES, TRAIN, read_splits
from nesy.runs.writing import Folder, make_room, write_csv

_STRENGTHS = (0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024)
"""How many rows the linear fit may count for, in each world."""


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """A noisy β, and what it rests on."""

    program: Program
    rows: int
    empty_worlds: int
    """Worlds that no row shows. They have the linear fit's probabilities alone."""
    strength: float
    accuracy: float
    """Of the likeliest label, where each row is left out of its own world's counts."""
    notes: tuple[str, ...]

    def save(self, path: Folder) -> Path:
        """Write a truth table with a column of probabilities for each label."""
        program, rows = self.program, []
        for world in program.worlds():
            shares = program.chances[program.outcomes.leaf(world)]
            values = {c.name: c.spell(v) for c, v in zip(program.concepts, world, strict=True)}
            rounded = (float(f"{share:.6g}") for share in shares)
            rows.append(values | dict(zip(map(heading, program.labels), rounded, strict=True)))
        make_room(path := Path(path).expanduser())
        write_csv(path, rows)
        return path

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, without the table."""
        return {name: value for name, value in vars(self).items() if name != "program"}

    def __repr__(self) -> str:
        seen = self.program.world_count - self.empty_worlds
        lines = (
            f"p(y|c) is estimated from {self.rows:,} rows, which show {seen:,} of the "
            f"{self.program.world_count:,} worlds.",
            f"In each world, a linear fit to all the rows counts for {self.strength:g} more.",
            f"The likeliest label is right in {self.accuracy:.1%} of the rows.",
        )
        return "\n".join([*lines, *self.notes])


def estimate(program: Program | Source, table: Folder, *, label: str | None = None) -> Estimate:
    """The noisy β that a table's true concepts and labels show. `program` gives the concepts.

    Each world's counts of the labels are smoothed toward a logistic regression on all the rows.
    How far is chosen by leaving out one row at a time. A table with splits gives only its training
    rows. `label` names the label's column.
    """
    program, path = as_program(program, needs_label=False), Path(table).expanduser()
    check_listable(program.sizes, "a table of p(y|c)")
    of_labels = tables.label_names(program, path, label)
    program = program.with_labels(tables.labels_in(path, of_labels))
    check_table(program.world_count, len(program.labels))
    worlds, labels, notes = _rows(program, path, of_labels)
    counts = torch.zeros(*program.sizes, len(program.labels), dtype=torch.float64)
    counts.index_put_((*worlds.T, labels), counts.new_ones(()), accumulate=True)
    counts = counts.flatten(0, -2)
    linear, totals = _linear_fit(program, counts), counts.sum(1, keepdim=True)

    def left_out(strength: float) -> Tensor:
        """The probability that a row's world gives its label, once that row is taken away."""
        return (counts - 1 + strength * linear) / (totals - 1 + strength)

    strength = max(_STRENGTHS, key=lambda s: float(counts.xlogy(left_out(s).abs()).sum()))
    smoothed = counts + strength * linear
    rivals = smoothed.topk(2).values
    best_other = rivals[:, :1].where(smoothed < rivals[:, :1], rivals[:, 1:])
    right = float(counts[smoothed - 1 > best_other].sum())
    rows = (smoothed / (totals + strength)).tolist()
    leaves = [Chances.of(dict(zip(program.labels, row, strict=True))) for row in rows]
    found = program.with_beta(Builder(program.sizes).tabulate(leaves))
    found.name = f"p(y|c) from {path.name}"
    empty = int((totals == 0).sum())
    return Estimate(found, len(labels), empty, strength, right / len(labels), tuple(notes))


def _rows(program: Program, path: Path, of_labels: Any) -> tuple[Tensor, Tensor, list[str]]:
    """The worlds and labels of the rows that count, and what to say of the others."""
    truths = dict(zip(program.names, tables.true_names(program, own_names=True), strict=True))
    split_names = cells.unclaimed(SPLIT_NAMES, program)
    sheet = read_named(path, of_labels | truths, [*split_names, *chain(*truths.values())])
    parts = [sheet.place(*names) for names in of_labels.values()]
    labels = cells.read_noisy_labels(sheet, parts, program)[0]
    worlds = cells.read_worlds(sheet, [sheet.place(*names) for names in truths.values()], program)
    if (split := sheet.column(*split_names)) is None:
        training = torch.ones(len(sheet), dtype=torch.bool)
        notes = ["The table has no column split. Keep these rows out of any test of this β."]
    else:
        training = torch.tensor(read_splits(sheet, split)) == TRAIN
        notes = [f"{int((~training).sum()):,} rows are not for training, and were left out."]
    if not (used := training & (labels >= 0) & (worlds >= 0).all(1)).any():
        raise NesyError(f"no training row of {path} has a label and every true concept")
    if partial := int((training & ~used).sum()):
        notes.append(f"{partial:,} rows lack the label or some true concept, and were left out.")
    return worlds[used], labels[used], notes


@torch.enable_grad()
def _linear_fit(program: Program, counts: Tensor) -> Tensor:
    """Logistic regression on the one-hot values, with a standard normal prior on its weights."""
    columns = zip(torch.tensor(list(program.worlds())).T, program.sizes, strict=True)
    codes = torch.cat([functional.one_hot(*column) for column in columns], 1).double()
    weights = counts.new_zeros(codes.shape[1], counts.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        value = weights.square().sum() / 2 - (counts * (codes @ weights).log_softmax(1)).sum()
        value.backward()
        return value

    optimiser.step(cost)
    return (codes @ weights).detach().softmax(1)
