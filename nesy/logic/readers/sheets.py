"""Rows of cells, from text as spreadsheets, pandas and people write it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nesy.logic.concepts import Concept
from nesy.logic.errors import NesyError
from nesy.logic.readers.files import fault

_WORDS = {"false": 0, "true": 1, "f": 0, "t": 1, "no": 0, "yes": 1}
_INDEX = re.compile(r"|unnamed: ?\d+|index|#", re.IGNORECASE)
# Excel's "sep=", Markdown's rules and fences, and comments, but not an error such as #DIV/0!.
_DECORATION = re.compile(r"sep=.$|[-|:+ ]{3,}$|```|#(?![,;\t]|[A-Z/0]+[!?]|N/A)")
# Digits with at most one letter among them are no title, unless they are a date.
_MISTYPED = re.compile(r"(?!\d+[-/.]\d+[-/.]\d)(?=.*\d)[\W\d]*[^\W\d]?[\W\d]*")
LABEL_NAMES = ("label", "labels", "target", "output", "out", "result", "β", "beta")
_PACKED = re.compile(r"[(\[]?[0-9][0-9,; ]*[)\]]?")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """A table without its titles, blank rows, blank columns and index column."""

    path: Path
    header: Row | None
    rows: list[Row]

    @property
    def width(self) -> int:
        return len((self.header or self.rows[0]).cells)

    def column(self, name: str) -> int | None:
        """The column with this name, in any letter case if none has it exactly."""
        if self.header is None:
            return None
        names = self.header.cells
        found = [i for i, cell in enumerate(names) if cell == name]
        found = found or [i for i, cell in enumerate(names) if cell.casefold() == name.casefold()]
        if len(found) > 1:
            raise fault(self.path, self.header.line, f"two columns are named {name!r}")
        return found[0] if found else None

    def value(self, row: Row, cell: str, name: str, size: int | None = None) -> int:
        """A cell as a value of the concept `name`, below `size`."""
        value = as_integer(cell)
        if value is None or value < 0 or (size is not None and value >= size):
            wanted = "whole numbers from 0" if size is None else f"the values 0 to {size - 1}"
            found = repr(cell[:30]) if cell else "an empty cell"
            raise fault(self.path, row.line, f"{name} takes {wanted}, not {found}")
        return value

    def world(self, row: Row, cells: Sequence[str], concepts: Sequence[Concept]) -> tuple[int, ...]:
        if len(cells) != len(concepts):
            message = f"expected {len(concepts)} values, one for each concept, not {len(cells)}"
            if len(cells) < len(concepts) and "".join(cells).isdecimal():
                message += ". A spreadsheet may have dropped leading zeros."
            raise fault(self.path, row.line, message)
        pairs = zip(cells, concepts, strict=True)
        return tuple(self.value(row, cell, *concept) for cell, concept in pairs)


def as_integer(cell: str) -> int | None:
    """`1`, `1.0`, `1,00`, `TRUE` or `yes` as 1. None for anything that is not a whole number."""
    if match := re.fullmatch(r"([-+]?[0-9]{1,18})(?:\.0*|,00?)?", cell):
        return int(match[1])
    if re.fullmatch(r"[-+]?[0-9](\.[0-9]+)?e[-+]0[0-9]", cell.lower()) and float(cell).is_integer():
        return int(float(cell))
    return _WORDS.get(cell.lower())


def unpack(cell: str) -> list[str]:
    """The values of a world written in one cell: `010`, `(0, 1, 0)` or `0 1 0`."""
    return list(cell) if cell.isdecimal() else re.split(r"[,;\s]+", cell.strip("()[] "))


def read_sheet(path: Path, text: str, names: Sequence[str] = ()) -> Sheet:
    """Split `text`, and find its header: the row with all the `names`, or that above the data."""
    wanted = {name.casefold() for name in names}
    rows = _rows(path, text, wanted)
    named = (i for i, row in enumerate(rows) if wanted <= {cell.casefold() for cell in row.cells})
    start = next(named, -1) + 1 if wanted else 0
    by_name = start > 0
    if not by_name and rows:
        usual = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]
        start = next((i for i, row in enumerate(rows) if _is_data(row, usual)), len(rows))
    for skipped in rows[: start - by_name]:
        if _MISTYPED.fullmatch(" ".join(skipped.cells)):
            raise fault(
                path, skipped.line, "this looks like a row of values, but cannot be one here"
            )
    header, rows = rows[start - 1] if start else None, rows[start:]
    if not rows:
        raise NesyError(f"{path} has no rows of values")
    if header and not by_name and len(header.cells) == 1 < len(rows[0].cells):
        header = None  # A title, over a table with no header.
    if header is None and len(rows) > 1 and rows[0].cells == ["", *_counting(rows[0].cells[1:])]:
        indexed = all(row.cells[0] for row in rows[1:])  # pandas, with unnamed columns
        rows = [Row(row.line, row.cells[1:]) for row in rows[1:]] if indexed else rows
    return _trimmed(path, header, rows, wanted)


def has_counting_header(sheet: Sheet) -> bool:
    """Could the first row be the `0,1,2` that pandas writes over unnamed columns?"""
    first = sheet.rows[0].cells
    return sheet.header is None and len(sheet.rows) > 1 and first == _counting(first)


def _counting(cells: Sequence[str]) -> list[str]:
    return [str(number) for number in range(len(cells))]


def _is_data(row: Row, usual_width: int) -> bool:
    filled = [cell for cell in row.cells if cell]
    values = [cell for cell in filled if as_integer(cell) is not None or _PACKED.fullmatch(cell)]
    if len(filled) == usual_width == 1 and re.fullmatch(r"[0-9]\S*", filled[0]):
        return True  # A world, even with a slip in it.
    if values == filled[:-1] and filled[-1].lower() in LABEL_NAMES:
        return False  # Columns that pandas has numbered, and then the label's.
    if set(values) <= {"t", "f"} and len(set(values)) == len(values) < len(filled):
        return False  # Columns named f or t.
    return len(values) == len(filled) or (bool(values) and len(row.cells) == usual_width)


def _content(line: str, wanted: set[str]) -> str:
    """The line without its decoration. A comment that names the columns is numpy's header."""
    if (
        line.startswith("#")
        and wanted
        and wanted == set(re.findall(r"[^\s#,;|]+", line.casefold()))
    ):
        return line.lstrip("# ")
    return "" if _DECORATION.match(line) else line


def _rows(path: Path, text: str, wanted: set[str]) -> list[Row]:
    lines = [_content(line.strip(" "), wanted) for line in text.split("\n")]
    sample = [re.sub(r'"[^"]*"|\([^)]*\)|\[[^\]]*\]', "", line) for line in lines if line][-200:]
    # The separator is on most lines. A comma is the last choice, as it may be a decimal mark.
    tally = {mark: sum(mark in line for line in sample) for mark in "\t;|,"}
    mark = max(tally, key=tally.__getitem__)
    mark = mark if 2 * tally[mark] > len(sample) else " "
    if mark == " ":
        lines = [re.sub(r"^[(\[](.*)[)\]],?$", r'"(\1)"', line) for line in lines]
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=mark, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip().strip("'") for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise fault(path, reader.line_num, str(error)) from None
    return rows


def _trimmed(path: Path, header: Row | None, rows: list[Row], wanted: set[str]) -> Sheet:
    width = (
        len(header.cells) if header else Counter(len(r.cells) for r in rows).most_common(1)[0][0]
    )
    for row in [header, *rows] if header else rows:
        if len(row.cells) > width:
            raise fault(path, row.line, f"expected {width} cells, but found {len(row.cells)}")
        row.cells.extend([""] * (width - len(row.cells)))
    kept: list[int] = []
    for column in range(width):
        name, cells = header.cells[column] if header else "", [row.cells[column] for row in rows]
        indexes = header and _INDEX.fullmatch(name) and name.casefold() not in wanted
        if (name or any(cells)) and not (indexes and not kept and len(set(cells)) == len(cells)):
            kept.append(column)
    if not kept:
        raise NesyError(f"{path} has no columns of values")

    def cut(row: Row) -> Row:
        return Row(row.line, [row.cells[column] for column in kept])

    if header and "\ufffd" in "".join(header.cells) and not wanted:
        raise fault(path, header.line, "this is not UTF-8 text. Save the file as UTF-8.")
    return Sheet(path, header and cut(header), list(map(cut, rows)))
