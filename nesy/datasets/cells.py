"""The labels and true concepts in a user's table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nesy.datasets.tuples import UNKNOWN
from nesy.logic import Concept, NesyError, Program
from nesy.logic.readers.cells import BLANK as BLANK
from nesy.logic.readers.cells import LOOSE_FORMS as LOOSE_FORMS
from nesy.logic.readers.cells import TRUTH_FORMS as TRUTH_FORMS
from nesy.logic.readers.cells import as_integer, as_value, is_unknown, label_key, shown
from nesy.logic.readers.sheets import Sheet
from nesy.logic.rounding import nearly
from nesy.logic.rules import label_parts

IMPOSSIBLE = -2
"""Among labels, one that β cannot give."""

LABELS_ARE_INDICES = (
    "Labels are indices into program.labels, and program.index(label) converts one."
)


def unclaimed(names: Sequence[str], program: Program) -> list[str]:
    """Those of `names` that no concept has."""
    taken = {name.casefold() for name in program.names}
    return [name for name in names if name.casefold() not in taken]


def label_finder(program: Program) -> Callable[[str], int | None]:
    """From a cell to its label's index in `program.labels`, or to None if β cannot give it."""
    tupled = isinstance(program.labels[-1], tuple)
    exact = {str(label): index for index, label in enumerate(program.labels)}
    keyed = {label_key(label, tupled): index for index, label in enumerate(program.labels)}

    def find(cell: str) -> int | None:
        key: Any = label_key(cell, tupled)
        if (index := exact.get(cell, keyed.get(key))) is None and "." in cell:
            index = keyed.get(nearly(key, keyed))  # type: ignore[arg-type]
        return index

    return find


def impossible_label(program: Program, cell: str) -> str:
    """Why a cell is no label of `program`."""
    listed = ", ".join(map(str, program.labels[:12])) + ", …" * (len(program.labels) > 12)
    cause = f"{program.name} cannot give the label {shown(cell)}" if cell else "no label"
    return f"{cause}. The labels are: {listed}"


def read_labels(sheet: Sheet, column: int, program: Program) -> Tensor:
    """Each row's label, as an index into `program.labels`."""
    find = label_finder(program)

    def index(cell: str) -> int:
        if (found := find(cell)) is None:
            raise NesyError(impossible_label(program, cell))
        return found

    return torch.tensor(sheet.read(column, index))


def read_noisy_labels(
    sheet: Sheet, columns: Sequence[int], program: Program, most: float = 1
) -> tuple[Tensor, str | None]:
    """Labels from one column or from one for each part, and a note on any that are `IMPOSSIBLE`.

    A blank is `UNKNOWN`. It is an error if a share of `most` of the others are impossible.
    """
    column, find = columns[0], label_finder(program)
    if len(columns) > 1:
        parts = zip(*(sheet.columns[c] for c in columns), strict=True)
        joined = [f"({', '.join(row)})" if all(row) else "" for row in parts]
        sheet = replace(sheet, columns={column: joined})

    def index(cell: str) -> int:
        if (found := find(cell)) is not None:
            return found
        return UNKNOWN if BLANK.fullmatch(cell) else IMPOSSIBLE

    labels = torch.tensor(sheet.read(column, index))
    if not (rows := (labels == IMPOSSIBLE).nonzero().flatten().tolist()):
        return labels, None
    cell, line = sheet.columns[column][rows[0]], sheet.lines[rows[0]]
    if len(rows) >= most * (labels != UNKNOWN).sum():
        raise sheet.fault(rows[0], impossible_label(program, cell))
    return labels, f"The first label that β cannot give is {shown(cell)}, on line {line}."


def part_names(program: Program) -> list[tuple[str, ...]]:
    """For each part of a label that has several, the names that its column may have."""
    if not isinstance(last := program.labels[-1], tuple):
        return []
    named = label_parts(program.text)
    return [
        (*unclaimed(named[i : i + 1], program), f"label_{i + 1}", f"label{i + 1}")
        for i in range(len(last))
    ]


def part_columns(sheet: Sheet, program: Program) -> list[int]:
    """A column for each part of the label, or none unless they are all there."""
    found = [sheet.column(*names) for names in part_names(program)]
    return [] if None in found else [column for column in found if column is not None]


def read_values(sheet: Sheet, column: int, concept: Concept) -> Tensor:
    """Each row's true value of one concept, with `UNKNOWN` where a cell is blank."""
    values = sheet.read(
        column, lambda c: UNKNOWN if is_unknown(c, concept) else as_value(c, concept)
    )
    numbers = {as_integer(cell) for cell in set(sheet.columns[column])}
    if concept.values == 2 and -1 not in concept.numerals and numbers - {None} == {-1, 1}:
        raise sheet.header_fault(
            f"the column {sheet.name(column)} has only -1 and 1, and -1 may mean false, as in "
            "CelebA, or unknown. Write 0 for false, or leave an unknown value blank."
        )
    return torch.tensor(values)


def read_worlds(sheet: Sheet, columns: Sequence[int | None], program: Program) -> Tensor:
    """Each row's true concepts. One with no column is `UNKNOWN`."""
    worlds = torch.full((len(sheet), len(columns)), UNKNOWN)
    for i, (column, concept) in enumerate(zip(columns, program.concepts, strict=True)):
        if column is not None:
            worlds[:, i] = read_values(sheet, column, concept)
    return worlds


def contradictions(program: Program, labels: Tensor, worlds: Tensor) -> list[int]:
    """The rows whose true concepts cannot give their label."""

    def allows(label: int, world: list[int]) -> bool:
        outcome = program.outcomes.leaf(world)
        return program.chances[outcome][label] > 0 if program.noisy else outcome == label

    pairs = enumerate(zip(labels.tolist(), worlds.tolist(), strict=True))
    return [i for i, (y, w) in pairs if y >= 0 and UNKNOWN not in w and not allows(y, w)]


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
    sizes = [len(program.labels)]
    return check_indices("label", labels[:, None], sizes, 0, LABELS_ARE_INDICES)[:, 0]
