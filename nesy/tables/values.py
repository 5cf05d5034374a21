"""A table's cells as a program's labels and concepts, or as numbers."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from nesy.errors import NesyError, first_few
from nesy.logic.concepts import Concept
from nesy.logic.diagrams.rounding import nearly
from nesy.logic.labels import IMPOSSIBLE, UNKNOWN
from nesy.logic.program import Program
from nesy.logic.spelling import (
    GROUPED,
    as_integer,
    as_number,
    as_value,
    label_key,
    packed_world,
    shown,
)
from nesy.tables.table import Array, Table

NOISE = 0.5
"""The share of impossible labels from which they are no noise, but a sign of the wrong program."""

_BLANK = re.compile(r"|nan|n/a|<na>|null|\?|#n/?a|#[a-z/0]+[!?]", re.IGNORECASE)
_BLANK_OR_VALUE = re.compile(r"na|none|-|-1(\.0*)?", re.IGNORECASE)
_LARGEST = 1e38


def is_blank(cell: str) -> bool:
    return bool(_BLANK.fullmatch(cell))


def may_be_blank(cell: str) -> bool:
    """`NA`, `none`, `-` and −1 are blank too, wherever they are no value."""
    return is_blank(cell) or bool(_BLANK_OR_VALUE.fullmatch(cell))


def value_or_unknown(cell: str, concept: Concept) -> int:
    try:
        return as_value(cell, concept)
    except NesyError:
        if may_be_blank(cell):
            return UNKNOWN
        raise


def holds_values(table: Table, column: str, concept: Concept) -> bool:
    """Are its cells mostly values of `concept` or blanks, and not paths, texts or measurements?"""
    cells = table.sample(column)
    count = 0
    for cell in cells:
        with suppress(NesyError):
            value_or_unknown(cell, concept)
            count += 1
    return 2 * count >= len(cells)


def is_signed(table: Table, column: str, concept: Concept) -> bool:
    """Is it a bit that is written as −1 and 1?"""
    numbers = set(map(as_integer, table.spellings(column))) - {None}
    return concept.values == 2 and -1 not in concept.numerals and numbers == {-1, 1}


def read_worlds(table: Table, columns: Sequence[str | None], concepts: Sequence[Concept]) -> Array:
    """Each row's true concepts. One that is blank, or has no column, is `UNKNOWN`."""
    worlds = np.full((len(table), len(concepts)), UNKNOWN)
    for index, (column, concept) in enumerate(zip(columns, concepts, strict=True)):
        if column is None:
            continue
        worlds[:, index] = table.read(column, partial(value_or_unknown, concept=concept))
        if is_signed(table, column, concept):
            raise table.header_fault(
                f"the column {column} has only -1 and 1, and -1 may mean false, as in CelebA, or "
                "unknown. Write 0 for false, or leave an unknown value blank."
            )
    return worlds


def whole_worlds(table: Table, columns: Sequence[str], concepts: Sequence[Concept]) -> Array:
    """Worlds with no blanks, from a column for each concept or from one that packs them all."""
    if len(columns) == len(concepts):
        worlds = np.empty((len(table), len(concepts)), np.int16, order="F")
        for index, concept in enumerate(concepts):
            worlds[:, index] = table.read(columns[index], partial(as_value, concept=concept))
        return worlds
    if len(columns) > 1:
        counts = f"{len(concepts)} values, one for each concept, not {len(columns)}"
        raise table.fault(0, f"expected {counts}")
    return table.read(columns[0], partial(packed_world, concepts=concepts), np.int16)


def label_finder(program: Program) -> Callable[[str], int]:
    """From a cell to its label's index in `program.labels`, or to `UNKNOWN` or `IMPOSSIBLE`."""
    tupled = isinstance(program.labels[-1], tuple)
    exact = {str(label): index for index, label in enumerate(program.labels)}
    keyed = {label_key(label, tupled): index for index, label in enumerate(program.labels)}

    def find(cell: str) -> int:
        key: Any = label_key(cell, tupled)
        index = exact.get(cell, keyed.get(key))
        if index is None and "." in cell:
            index = keyed.get(nearly(key, keyed))  # type: ignore[arg-type]
        if index is None:
            return UNKNOWN if may_be_blank(cell) else IMPOSSIBLE
        return index

    return find


def impossible_label(program: Program, cell: str) -> str:
    """Why a cell is no label of `program`."""
    cause = f"{program.name} cannot give the label {shown(cell)}" if cell else "no label"
    return f"{cause}. The labels are: {first_few(map(str, program.labels))}"


def read_labels(
    table: Table, columns: Sequence[str], program: Program, most: float = NOISE
) -> tuple[Array, list[str]]:
    """Labels from one column or from one for each part, and a note on any that are `IMPOSSIBLE`.

    It is an error if a share of `most` of those that are given are impossible.
    """
    column = columns[0]
    if len(columns) > 1:
        rows = zip(*map(table.cells, columns), strict=True)
        table = table.with_column(column, [f"({', '.join(row)})" * all(row) for row in rows])
    labels = table.read(column, label_finder(program))
    if not (impossible := labels == IMPOSSIBLE).any():
        return labels, []
    row = int(impossible.argmax())
    cell = table.cell(column, row)
    if impossible.sum() >= most * (labels != UNKNOWN).sum():
        raise table.fault(row, impossible_label(program, cell))
    return labels, [
        f"The first label that β cannot give is {shown(cell)}, at {table.position(row)}."
    ]


def read_numbers(table: Table, column: str, role: str) -> Array:
    """Also as `0,25`, `25%` or `TRUE`. `role` is a `feature` or a `probability`."""
    cells = table.frame[column]
    if cells.dtype.kind in "biuf":
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
        if (np.abs(numbers) < _LARGEST).all():
            return numbers
    # A cell such as 0,25 shows how to read 1,500 in the same column.
    commas = any("," in cell and not GROUPED.fullmatch(cell) for cell in table.spellings(column))
    read = partial(_number, f"the {role} {column}", commas or role == "probability")
    return table.read(column, read, np.float64)


def read_features(table: Table, columns: Sequence[str]) -> Array:
    numbers = np.empty((len(table), len(columns)), np.float32)
    for index, column in enumerate(columns):
        numbers[:, index] = read_numbers(table, column, "feature")
    return numbers


def _number(what: str, decimal_commas: bool, cell: str) -> float:
    if GROUPED.fullmatch(cell) and not decimal_commas:
        raise NesyError(f"in {what}, the comma of {cell!r} may mark thousands or not")
    digits = cell.replace(",", ".").removesuffix("%").strip()
    number: float | None
    try:
        number = float(digits)
    except ValueError:
        number = as_integer(digits) if as_number(digits) is None else as_number(digits)
    if number is None or not abs(number) < _LARGEST:
        raise NesyError(f"{what} must be a number, not {shown(cell)}")
    return number / 100 if cell.endswith("%") else number
