"""The labels and true concepts in a user's table."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from nesy.datasets.columns import Columns, Row
from nesy.datasets.tuples import UNKNOWN
from nesy.logic import NesyError, Program
from nesy.logic.functions import Label
from nesy.logic.readers.files import fault
from nesy.logic.readers.sheets import LABEL_NAMES, as_integer

# Keys that no concept's name can equal.
LABEL = "the label"
_BLANK = re.compile(r"|nan|#?n/?a|null|none|\?|-|-1", re.IGNORECASE)


def label_column(program: Program) -> Columns:
    """The names that the label's column may have."""
    taken = {name.casefold() for name in program.names}
    return {LABEL: [name for name in (*LABEL_NAMES, "y") if name not in taken]}


def truth_columns(program: Program) -> Columns:
    """The names that each concept's true value may have."""
    forms = ("{}_true", "true_{}", "{} true", "true {}", "{}_value", "{}_label")
    return {f"true {name}": [form.format(name) for form in forms] for name in program.names}


def read_labels(path: Path, rows: Sequence[Row], program: Program, column: str = LABEL) -> Tensor:
    """Each row's label, as an index into `program.labels`."""
    tupled = isinstance(program.labels[-1], tuple)
    indices = {_key(label, tupled): index for index, label in enumerate(program.labels)}
    found = {str(label): index for index, label in enumerate(program.labels)}
    for line, cells in rows:
        if (cell := cells.get(column, "")) not in found:
            if (key := _key(cell, tupled)) not in indices:
                listed = ", ".join(map(str, program.labels[:12]))
                raise fault(
                    path,
                    line,
                    (f"{program.name} cannot give the label {cell[:40]!r}" if cell else "no label")
                    + f". The labels are: {listed}{', …' * (len(program.labels) > 12)}",
                )
            found[cell] = indices[key]
    return torch.tensor([found[cells[column]] for _, cells in rows])


def read_worlds(path: Path, rows: Sequence[Row], program: Program) -> Tensor:
    """Each row's true concepts, with `UNKNOWN` where a cell is blank or a column is absent."""

    def value(line: int, cell: str, name: str, size: int) -> int:
        return UNKNOWN if _BLANK.fullmatch(cell) else concept_value(path, line, cell, name, size)

    return torch.tensor(
        [
            [value(line, cells.get(f"true {c.name}", ""), *c) for c in program.concepts]
            for line, cells in rows
        ]
    )


def concept_value(path: Path, line: int, cell: str, name: str, size: int) -> int:
    """A cell as one of the `size` values of a concept."""
    if (number := as_integer(cell)) is None or not 0 <= number < size:
        raise fault(path, line, f"{name} takes the values 0 to {size - 1}, not {cell[:30]!r}")
    return number


def contradictions(program: Program, labels: Tensor, worlds: Tensor) -> list[int]:
    """The rows whose true concepts give another label than their own."""
    pairs = enumerate(zip(labels.tolist(), worlds.tolist(), strict=True))
    return [i for i, (y, w) in pairs if UNKNOWN not in w and program.leaf(w) != y]


def check_indices(name: str, found: Tensor, sizes: Sequence[int], least: int, hint: str) -> Tensor:
    """`found`, of shape (examples, len(sizes)), as whole numbers from `least` and below `sizes`."""
    wrong = (found != found.long()) | (found < least) | (found >= torch.tensor(sizes))
    if wrong.any():
        row, column = wrong.nonzero()[0].tolist()
        raise NesyError(
            f"example {row} has the {name} {found[row, column].item():g}, which is not from 0 to "
            f"{sizes[column] - 1}. {hint}".strip()
        )
    return found.long()


def check_labels(program: Program, labels: Tensor) -> Tensor:
    """`labels`, of shape (examples,), as indices into `program.labels`."""
    hint = "Labels are indices into program.labels, and program.index(label) converts one."
    return check_indices("label", labels[:, None], [len(program.labels)], 0, hint)[:, 0]


def _key(label: Label, tupled: bool = False) -> Hashable:
    """One form for a label and for the ways in which people and spreadsheets write it."""
    text = str(label).strip().removeprefix("'")
    # Among tuples, 1,0 is a pair and not a decimal.
    if tupled and re.search(r"[\s,;(\[]", text):
        return tuple(map(_key, filter(None, re.split(r"[\s,;()\[\]'\"]+", text))))
    if (whole := as_integer(text)) is not None:
        return whole
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return "".join(text.casefold().split())
