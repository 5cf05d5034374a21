"""The groups of a user's table, in which one column is the label and others are cues."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nesy.errors import NesyError, check_share
from nesy.logic.labels import UNKNOWN
from nesy.starvation.run import BLANK
from nesy.starvation.spurious_cues.base import POOL, TEST, Grouped
from nesy.tables import splitting
from nesy.tables.categories import Categories
from nesy.tables.schema import Schema

MOST_GROUPS = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedRows(Grouped):
    """A table's labels and cues. `cue_values` has the values of each cue, one cue after another.

    A row is in one group for each cue. A remedy needs it in only one, and `cues` gives the rarest.
    """

    schema: Schema
    label: Categories
    every_cue: Tensor
    """Each row's indices in `cue_values`, shape (rows, cues)."""

    @classmethod
    def of(cls, schema: Schema, threshold: float | None) -> "GroupedRows":
        schema.require_label(None)
        table = schema.table
        columns = [Categories.read(table, column) for column in (*schema.label, *schema.cues)]
        if threshold is not None:
            check_share("the threshold", threshold)
            if not any(column.holds_shares for column in columns):
                raise NesyError("a threshold cuts shares, and neither the label nor a cue has any")
        label, *cues = (column.cut(threshold) for column in columns)
        _check(schema, label, cues)
        labelled = label.indices != UNKNOWN
        notes = [note for column in (label, *cues) for note in column.notes]
        notes += table.counted(~labelled, f"Rows left out, as {label.column} is blank")
        pairs: list[tuple[str, str]] = []
        indices = []
        for cue in cues or [Categories("", ("",), np.zeros(len(table), int))]:
            blank = labelled & (cue.indices == UNKNOWN)
            indices.append(len(pairs) + np.where(blank, len(cue.values), cue.indices.clip(0)))
            pairs += [(cue.column, value) for value in cue.values + (BLANK,) * bool(blank.any())]
            notes += table.counted(blank, f"Rows in a group of their own, as {cue.column} is blank")
        labels = torch.from_numpy(label.indices.clip(0))
        every_cue = torch.from_numpy(np.stack(indices, 1))
        groups = len(pairs) * labels[:, None] + every_cue
        trained = groups[labelled & (schema.sides == POOL)]
        sizes = trained.flatten().bincount(minlength=int(groups.max()) + 1)
        # A blank says least of a row, so it comes last.
        is_blank = torch.tensor([value == BLANK for _, value in pairs])
        rarest = (sizes[groups] + len(table) * is_blank[every_cue]).argmin(1, keepdim=True)
        return GroupedRows(
            description=f"{Path(table.name).name or table.name}, {labelled.sum():,} rows",
            checksum=None,
            items=range(len(table)),
            labels=labels,
            cues=every_cue.gather(1, rarest)[:, 0],
            splits=torch.from_numpy(np.where(labelled, schema.sides, splitting.LEFT_OUT)),
            classes=label.values,
            cue=" or ".join(schema.cues),
            cue_values=tuple(value for _, value in pairs),
            cue_columns=tuple(column for column, _ in pairs),
            notes=tuple(notes),
            schema=schema,
            label=label,
            every_cue=every_cue,
        )

    @property
    def memberships(self) -> Tensor:
        return len(self.cue_values) * self.labels[:, None] + self.every_cue

    @property
    def cued_rows(self) -> Tensor:
        """For each row, whether it gives some cue."""
        return torch.tensor([value != BLANK for value in self.cue_values])[self.cues]

    @property
    def names(self) -> list[str]:
        labels = [f"{self.label.column} = {name}" for name in self.classes]
        pairs = zip(self.cue_columns, self.cue_values, strict=True)
        cues = [f", {column} = {value}" if column else "" for column, value in pairs]
        return [label + cue for label in labels for cue in cues]

    @property
    def breaking(self) -> list[bool]:
        """The groups that are rarer in training than if the cue told nothing of the label."""
        counts = torch.tensor(self.members(self.indices(POOL))).view(len(self.classes), -1)
        rare = counts * counts.sum() < counts.sum(1, keepdim=True) * counts.sum(0)
        return rare.flatten().tolist()


def _check(schema: Schema, label: Categories, cues: Sequence[Categories]) -> None:
    hidden = label.indices == (label.values.index("-1") if "-1" in label.values else UNKNOWN)
    if hidden.any() and np.array_equal(hidden, schema.sides == TEST):
        raise NesyError(
            f"every test row of {schema.table.name} is blank or has -1, which is how Hugging Face "
            "hides a label. Remove those rows, and others will be tested on."
        )
    for column in (label, *cues):
        if len(column.values) < 2:
            raise NesyError(
                f"the column {column.column} has only the value {column.values[0]!r}, so there are "
                f"no groups to compare. {' '.join(column.notes)}".strip()
            )
    count = len(label.values) * max(1, sum(len(cue.values) for cue in cues))
    if count > MOST_GROUPS:
        most = max([label, *cues], key=lambda column: len(column.values))
        raise NesyError(
            f"the column {most.column} has {len(most.values):,} values, which makes {count:,} "
            f"groups, and the limit is {MOST_GROUPS}. Put a measurement into a few bins."
        )
