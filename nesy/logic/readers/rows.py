"""The rows of a table whose layout is known, or of a JSON Lines file."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, TextIO

from nesy.logic.readers.cells import as_integer, as_number, unquoted
from nesy.logic.readers.files import fault
from nesy.logic.readers.layouts import DECORATION, Dialect, prepared, without_trailing_blanks

_QUOTED = re.compile(r'"(?:[^"]|"")*+" *')
_ADVICE = "A cell that starts with a quote must end with one, and double those inside it."


def delimited_rows(
    path: Path, file: TextIO, layout: Dialect, known: set[str] | None
) -> Iterator[tuple[int, list[str]]]:
    """The line and the cells of each row, the header's first. A row may stop short.

    `known` has the names of the columns that are used. With None they all hold values.
    """
    mark, width, header = layout.mark, layout.width, None
    bare = mark == "\t" and width > 1 and _has_bare_quotes(file, layout)
    # The line on which the current row starts, and whether that line is still to come.
    start, between_rows = layout.start, True
    first_used = bool(known and layout.header and layout.header[0].casefold() in known)
    first_is_text, line = False, ""
    # In a lone column of texts, a line such as "#1 in town" is a text like any other.
    only_texts = first_used and [name.casefold() for name in layout.header or ()] == ["text"]

    def lines() -> Iterator[str]:
        nonlocal start, between_rows, line
        for number, line in _from(file, layout.start):
            if between_rows and only_texts and number > layout.start:
                start, between_rows = number, False
            elif between_rows:
                if line.lstrip(" ")[:1] in "#-|:+`s" and DECORATION.match(line.lstrip(" ")):
                    if number == layout.start:
                        line = line.lstrip("# ")
                    elif known is None or not _is_row(line, layout, first_used, first_is_text):
                        continue
                start, between_rows = number, False
            yield prepared(line, mark) if mark == " " or (not bare and '"' in line) else line

    quoting: Any = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines(), delimiter=mark, skipinitialspace=True, strict=True, quoting=quoting
    )
    try:
        if layout.header is not None:
            header = next(reader)
            between_rows, width = True, len(header)
            yield start, header
        for cells in reader:
            between_rows = True
            is_blank = not (line if only_texts else "".join(cells)).strip()
            if is_blank or (cells == header and not only_texts):
                continue
            if len(cells) > width and len(without_trailing_blanks(cells)) > width:
                message = f"expected {width} cells, but found {len(cells)}"
                raise fault(path, start, f"{message}. Put quotes round a cell that holds {mark!r}.")
            if first_used and not first_is_text and cells[0][:1].isalpha():
                first_is_text = as_integer(cells[0].strip()) is None
            # Texts with no other column beside them show themselves by their spaces.
            only_texts |= first_is_text and width == 1 and " " in cells[0].strip()
            yield start, cells
    except csv.Error as error:
        long = "Shorten the cell, or check its quotes. " * ("field limit" in str(error))
        raise fault(path, start, f"{error}. {long}{_ADVICE}") from None


def json_rows(path: Path, file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    """The line and the fields of each object."""
    for number, line in _from(file, 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise fault(
                    path, number, f"expected one JSON object on each line ({error})"
                ) from None
            if not isinstance(record, dict):
                raise fault(path, number, "expected one JSON object on each line")
            yield number, {unquoted(name.strip()): value for name, value in record.items()}


def _from(file: TextIO, line: int) -> Iterator[tuple[int, str]]:
    file.seek(0)
    return enumerate(islice(file, line - 1, None), line)


def _is_row(line: str, layout: Dialect, first_used: bool, first_is_text: bool) -> bool:
    """Is a line that starts with # a row, such as one for `#1.png`? It must be as wide as one."""
    cells = line.split(layout.mark)
    if line[0] != "#" or layout.mark == " " or not len(cells) >= layout.width > 1:
        return False
    if not first_used:  # An id such as #7, or else a row that is commented out.
        return line[1] != " "
    return first_is_text or as_number(cells[0][1:].strip()) is None


def _has_bare_quotes(file: TextIO, layout: Dialect) -> bool:
    """Whether quotes are part of the text, as in MultiNLI's files, and do not enclose cells.

    The sign is a whole row with a cell that opens a quote and does not end on closing it, where the
    next line is a whole row too, and so cannot be the rest of that cell.
    """
    lines = (line for _, line in _from(file, layout.start))
    tabs = (header := next(lines)).count("\t")
    for line, following in pairwise(chain(filter(str.strip, lines), [header])):
        if '"' in line and line.count("\t") == tabs == following.count("\t"):
            cells = line.rstrip("\n").split("\t")
            if any(cell.startswith('"') and not _QUOTED.fullmatch(cell) for cell in cells):
                return True
    return False
