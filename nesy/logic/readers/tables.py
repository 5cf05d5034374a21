"""Truth tables: a column for each concept, a column of labels, and a row for each world."""

import math
import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from string import ascii_lowercase

from nesy.logic import limits
from nesy.logic.concepts import Concept, ConceptList, declare, describe, with_sizes
from nesy.logic.diagram import Builder, Diagram, World
from nesy.logic.errors import NesyError
from nesy.logic.functions import Label
from nesy.logic.readers.files import fault
from nesy.logic.readers.sheets import (
    LABEL_NAMES,
    Sheet,
    as_integer,
    has_counting_header,
    read_sheet,
    unpack,
)

_MISSING = re.compile(r"|nan|n/?a|null|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)


def read_truth_table(
    path: Path, text: str, listed: ConceptList | None, values: int | None
) -> tuple[str, tuple[Concept, ...], Diagram]:
    """The label's column in words, the concepts and β.

    Concepts have the values that the table shows, unless `listed` or `values` says otherwise.
    """
    names = [concept.name for concept in declare(listed)] if listed else []
    sheet = read_sheet(path, text, names)
    if has_counting_header(sheet):
        try:
            return _read(replace(sheet, rows=sheet.rows[1:]), listed, names, values)
        except NesyError:
            pass
    return _read(sheet, listed, names, values)


def _read(
    sheet: Sheet, listed: ConceptList | None, names: list[str], values: int | None
) -> tuple[str, tuple[Concept, ...], Diagram]:
    names, cells, label = _columns(sheet, names)
    unsized = [Concept(name, limits.VALUES) for name in names]
    shown = [sheet.world(row, part, unsized) for row, part in zip(sheet.rows, cells, strict=True)]
    largest = [values or max(2, max(column) + 1) for column in zip(*shown, strict=True)]
    concepts = with_sizes(listed or names, largest)
    table: dict[World, tuple[Label, int]] = {}
    for row, part, result in zip(sheet.rows, cells, _labels(sheet, label), strict=True):
        world = sheet.world(row, part, concepts)
        earlier, line = table.setdefault(world, (result, row.line))
        if earlier != result:
            said = f"{describe(concepts, world)} has the label {result!r}"
            raise fault(sheet.path, row.line, f"{said}, but line {line} gives it {earlier!r}")
    sizes = [concept.values for concept in concepts]
    worlds = product(*map(range, sizes))
    if missing := math.prod(sizes) - len(table):
        first = describe(concepts, next(world for world in worlds if world not in table))
        raise NesyError(
            f"{sheet.path} has no row for {first} ({missing:,} missing in all). A truth table "
            "needs every world; give those seen in training as the support. If a column is not a "
            "concept, list the concepts."
        )
    column = f"column {sheet.header.cells[label]!r}" if sheet.header else "its last column"
    return column, concepts, Builder(sizes).tabulate([table[world][0] for world in worlds])


def _columns(sheet: Sheet, names: list[str]) -> tuple[list[str], list[list[str]], int]:
    """The concepts' names, each row's cells for them, and the label's column."""
    if sheet.width < 2:
        raise fault(sheet.path, sheet.rows[0].line, "a truth table needs concepts and a label")
    named = [sheet.column(name) for name in names]
    free = [column for column in range(sheet.width) if column not in named]
    candidates = [sheet.column(name) for name in LABEL_NAMES]
    # Beside an x or a z, a y is a concept too.
    if names or (sheet.column("x") is None and sheet.column("z") is None):
        candidates.append(sheet.column("y"))
    label = next((column for column in candidates if column in free), None)
    if label is None and sheet.header and names and None not in named and len(free) != 1:
        raise fault(sheet.path, sheet.header.line, "name one column 'label', beside the concepts")
    label = free[-1] if label is None else label
    columns = [column for column in range(sheet.width) if column != label]
    if not names:
        columns = _without_remarks(sheet, columns)
    widths = {len(unpack(row.cells[columns[0]])) for row in sheet.rows}
    if len(columns) == 1 and None in (named or [None]) and min(widths) > 1:
        cells = [unpack(row.cells[columns[0]]) for row in sheet.rows]
        return names or _default_names(len(cells[0])), cells, label
    if sheet.header and names:
        if None in named:
            raise fault(
                sheet.path, sheet.header.line, f"no column is named {names[named.index(None)]!r}"
            )
        columns = [column for column in named if column is not None]
    elif sheet.header:
        names = [sheet.header.cells[column] for column in columns]
        for name in names:
            if not name or names.count(name) > 1:
                raise fault(sheet.path, sheet.header.line, "each column needs a name of its own")
    cells = [[row.cells[column] for column in columns] for row in sheet.rows]
    return names or _default_names(len(columns)), cells, label


def _without_remarks(sheet: Sheet, columns: list[int]) -> list[int]:
    """A column with no values in it is not a concept, if the others tell the rows apart."""
    kept = [c for c in columns if any(as_integer(row.cells[c]) is not None for row in sheet.rows)]
    worlds = {tuple(row.cells[column] for column in kept) for row in sheet.rows}
    return kept if kept and len(worlds) == len(sheet.rows) else columns


def _default_names(count: int) -> list[str]:
    return list(ascii_lowercase[:count]) if count <= 26 else [f"x{i + 1}" for i in range(count)]


def _labels(sheet: Sheet, column: int) -> list[Label]:
    """Numbers if every label is one, and otherwise text, in which case and spacing do not count."""
    for line, cells in sheet.rows:
        if _MISSING.fullmatch(cells[column]):
            raise fault(sheet.path, line, "the label is missing")
        if "\ufffd" in cells[column]:
            raise fault(sheet.path, line, "this is not UTF-8 text. Save the file as UTF-8.")
    texts = [row.cells[column] for row in sheet.rows]
    numbers = [number for text in texts if (number := _number(text)) is not None]
    if len(numbers) == len(texts):
        return list(numbers)
    spellings: dict[str, str] = {}
    return [spellings.setdefault("".join(text.casefold().split()), text) for text in texts]


def _number(text: str) -> int | float | None:
    if re.fullmatch(r"0[0-9]+", text):
        return None  # A string of bits, in which 01 is not 1.
    whole = as_integer(text)
    decimal = re.fullmatch(r"[-+]?[0-9]{0,18}\.[0-9]{1,18}", text)
    return float(text) if whole is None and decimal else whole
