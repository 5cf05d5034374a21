"""From a delimited text to a table. pandas parses the rows, once all else is taken out."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nesy.errors import LimitError, NesyError
from nesy.logic import limits
from nesy.logic.spelling import as_integer, as_number
from nesy.tables.files import check_decoded, fault
from nesy.tables.layout import DECORATION, Layout, find_layout, with_worlds_quoted
from nesy.tables.table import Table, column_names

_QUOTED = r'"(?:[^"]++|"")*+"'
_DECIMAL_COMMA = re.compile(r"-?0,[0-9]+|-?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})")
_RUN = 10_000
_WIDE = 64
_MANY_VALUES = 20


def read_delimited(
    path: Path, text: str, names: Collection[str], words: Collection[str], as_text: bool
) -> Table:
    """The arguments are as for `read_table`."""
    text = text if text.endswith("\n") else f"{text}\n"
    layout = find_layout(path, text, names, words)
    text = text.split("\n", layout.start - 1)[-1]
    if layout.mark == " ":
        text = with_worlds_quoted(text)
    check_decoded(path, re.sub(r"(?m)\n *#.*", "", text) if not text.isascii() else "")
    rows = _Rows(path, text.lstrip("# ") if layout.has_header else text, layout, names)
    header = column_names(rows.header)
    decimal = "," if any(map(_DECIMAL_COMMA.fullmatch, chain(*layout.sample))) else "."
    decimal = "." if layout.mark == "," else decimal
    measured = set() if as_text else _measurements(layout, header, names, decimal)
    # A first row of our own fixes the width, and keeps pandas from making numbers of categories.
    first = ("0" if index in measured else "x" for index in range(len(header)))
    body = io.BytesIO()
    body.write(f"{layout.mark.join(first)}\n".encode())
    numbers = []
    for line, run in rows.runs():
        body.write(run.encode())
        numbers.append(np.arange(line, line + run.count("\n"), dtype=np.int32))
    if not numbers:
        raise NesyError(f"{path} has no rows below its header")
    lines = np.concatenate(numbers)
    if len(lines) * len(header) > max(limits.FILE_CHARACTERS, 4 * len(text)):
        raise LimitError(f"{path} has {len(header):,} columns, and rows that are far shorter")
    body.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            body,
            sep=layout.mark,
            decimal=decimal,
            header=None,
            usecols=range(len(header)),
            dtype={i: "category" for i in range(len(header)) if i not in measured},
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            quoting=rows.quoting,
        ).iloc[1:]
    if len(frame) < len(lines):  # Some cells span lines.
        whole = (row[0] for _, run in rows.runs() for row in rows.row.finditer(run))
        spans = np.array([row.count("\n") for row in whole])
        lines = lines[spans.cumsum() - spans]
    frame.columns = pd.Index(header)
    frame.index = pd.Index(lines)
    return Table(
        str(path), frame, layout.start if layout.has_header else None, path.parent, (path,)
    )


def _measurements(
    layout: Layout, header: list[str], names: Collection[str], decimal: str
) -> set[int]:
    """The columns to parse as numbers. The rest stay text, as the versions 1.1 and 1.10 differ."""
    number = re.compile(rf"[-+]?[0-9]*[{decimal}]?[0-9]+(?:[eE][-+]?[0-9]+)?")
    measured = set()
    rows = [row for row in layout.sample if len(row) == layout.width]
    for index, (name, cells) in enumerate(zip(header, zip(*rows, strict=True), strict=False)):
        fractions = {cell for cell in cells if decimal in cell}
        is_feature = len(header) > _WIDE and name.casefold() not in names
        if (is_feature or len(fractions) > _MANY_VALUES) and all(map(number.fullmatch, cells)):
            measured.add(index)
    return measured


@dataclass(frozen=True)
class _Rows:
    """Finds the rows of a text that starts at its header. pandas would pass over a broken quote."""

    path: Path
    text: str
    layout: Layout
    names: Collection[str]

    @cached_property
    def quoting(self) -> Any:
        """Between tabs, quotes may be part of the text, as in MultiNLI's files.

        The sign is a whole row with a cell that opens a quote and does not end on closing it, where
        the next line is a whole row too, and so cannot be the rest of that cell.
        """
        if '"' not in self.text:
            return csv.QUOTE_NONE
        if self.layout.mark == "\t" and self.layout.width > 1:
            tabs = self.text.count("\t", 0, self.text.index("\n"))
            whole = rf"(?:[^\t\n]*+\t){{{tabs}}}[^\t\n]*+\n"
            unclosed = r'(?:[^\t\n]*+\t)*?"(?!(?:[^"\t\n]++|"")*+" *[\t\n])'
            if re.search(rf"(?m)^(?={unclosed}){whole}\n*+(?:{whole}|\Z)", self.text):
                return csv.QUOTE_NONE
        return csv.QUOTE_MINIMAL

    def _pattern(self, most_cells: int | None) -> re.Pattern[str]:
        mark = re.escape(self.layout.mark)
        cell = rf"[^{mark}\n]*+"
        if self.quoting != csv.QUOTE_NONE:
            padding = "" if self.layout.mark == " " else " *+"
            cell = rf' *+(?:{_QUOTED}{padding}|(?!"){cell})'
        elif self.layout.mark == " ":
            cell = f" *+{cell}"
        more = "" if most_cells is None else most_cells - 1
        return re.compile(rf"{cell}(?:{mark}{cell}){{0,{more}}}+[{mark} ]*+\n")

    @cached_property
    def row(self) -> re.Pattern[str]:
        return self._pattern(len(self.header))

    @cached_property
    def _heading(self) -> str:
        """The header as it is written."""
        if not self.layout.has_header:
            return ""
        if match := self._pattern(None).match(self.text):
            return match[0]
        raise self._fault(0, self.layout.start)

    @cached_property
    def header(self) -> list[str]:
        return self._cells(self._heading) if self._heading else [""] * self.layout.width

    def _cells(self, row: str) -> list[str]:
        row = row.rstrip(" \n")[: csv.field_size_limit()]
        mark = self.layout.mark
        return next(csv.reader([row], delimiter=mark, skipinitialspace=True, quoting=self.quoting))

    def runs(self) -> Iterator[tuple[int, str]]:
        """Each stretch of rows, and the line that it starts on."""
        unusual = rf'[ \t"{re.escape(self.layout.mark)}]*\n| *(?:[#`]|[-|:+ ]{{3,}}\n|sep=)'
        if self._heading:
            unusual += f"|{re.escape(self._heading[:100])}"
        plain_rows = re.compile(rf"(?:(?!{unusual}){self.row.pattern}){{1,{_RUN}}}+")
        position = len(self._heading)
        number = self.layout.start + self._heading.count("\n")
        while position < len(self.text):
            line = self.text[position : self.text.index("\n", position) + 1]
            if self._is_skipped(line):
                run = line
            elif match := plain_rows.match(self.text, position) or self.row.match(
                self.text, position
            ):
                run = match[0]
                yield number, run
            else:
                raise self._fault(position, number)
            position += len(run)
            number += run.count("\n")

    @cached_property
    def _starts_with_text(self) -> bool:
        firsts = (cells[0] for cells in self.layout.sample)
        return any(cell[:1].isalpha() and as_integer(cell) is None for cell in firsts)

    def _is_skipped(self, line: str) -> bool:
        mark = self.layout.mark
        is_named = self.header[0].strip().casefold() in self.names
        # In a lone column of texts, a line such as "#1 in town" is a text like any other.
        if is_named and len(self.header) == 1 and self._starts_with_text:
            return not line.strip()
        if line == self._heading or not line.replace('""', "").replace(mark, "").strip():
            return True
        if not DECORATION.match(line):
            return False
        cells = line.split(mark)
        is_wide = mark != " " and len(cells) >= self.layout.width > 1
        if not (line[0] == "#" and is_wide and self.names):
            return True
        if not is_named:  # An id such as #7, or else a row that is commented out.
            return line[1] == " "
        return not self._starts_with_text and as_number(cells[0][1:].strip()) is not None

    def _fault(self, position: int, line: int) -> NesyError:
        if row := self._pattern(None).match(self.text, position):
            counts = f"expected {len(self.header)} cells, but found {len(self._cells(row[0]))}"
            advice = f"Put quotes round a cell that holds {self.layout.mark!r}."
            return fault(self.path, line, f"{counts}. {advice}")
        advice = "a cell that starts with a quote must end with one, and double those inside it"
        return fault(self.path, line, advice)
