"""Where a table starts, and what separates its cells, from the first lines of its file."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from nesy.errors import NesyError
from nesy.logic.spelling import as_integer, as_number, unpack, unquoted
from nesy.tables.files import fault
from nesy.tables.names import LABEL_NAMES

# Excel's "sep=", Markdown's rules and fences, and comments, but not an error such as #DIV/0!.
DECORATION = re.compile(r" *(?:sep=.$|[-|:+ ]{3,}$|```\w* *$|#(?![,;\t]|[A-Z/0]+[!?]|N/A))")

_TOP = 200
"""Lines in which the header is looked for, apart from blank ones and comments."""

# A comma comes late, as it may be a decimal mark.
_MARKS = "\t;|,"
_ENCLOSED = re.compile(r'"[^"]*"|\([^()]*\)|\[[^\[\]]*\]')
_PACKED = re.compile(r"'?[(\[]?[0-9][0-9,; ]*[)\]]?'?")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d")

Line = tuple[int, str]
Row = tuple[int, list[str]]


class Layout(NamedTuple):
    mark: str
    """The separator."""
    start: int
    """The line of the header, or else of the first row."""
    has_header: bool
    width: int
    sample: list[list[str]]
    """The cells of some first rows."""


def find_layout(path: Path, text: str, names: Collection[str], words: Collection[str]) -> Layout:
    """The header is the line with most of the `names`, or else the one above the first values.

    `words` are the names of values. Both are in lower case.
    """
    top = _top(text)
    layout = _by_names(path, top, names) or _by_values(path, top, words)
    if layout is None:
        raise NesyError(f"{path} is empty: it has no rows")
    return layout


def with_worlds_quoted(text: str) -> str:
    """Between spaces, a line such as `(0, 1, 0)` is one cell."""
    return re.sub(r"(?m)^ *[(\[](.*)[)\]],? *$", r'"(\1)"', text)


def _top(text: str) -> list[Line]:
    """The first lines that are not blank. Of the comments among them, only the last few."""
    content: list[Line] = []
    comments: deque[Line] = deque(maxlen=_TOP)
    for number, match in enumerate(re.finditer(r"(.*)\n", text), 1):
        if match[1].strip():
            kind = comments if DECORATION.match(match[1]) else content
            kind.append((number, match[1][: csv.field_size_limit() - 4]))
        if len(content) == _TOP:
            break
    return sorted([*content, *comments])


def _by_names(path: Path, top: Sequence[Line], known: Collection[str]) -> Layout | None:
    candidates: list[tuple[tuple[int, ...], int, str, int]] = []
    for mark in (_MARKS + " ") * bool(known):
        # Any title has spaces, so there the header must also be as wide as the rows.
        width = _usual_width(_rows(top, mark)) if mark == " " else None
        for number, line in top:
            is_comment = bool(DECORATION.match(line))
            names = _cells(line.lstrip("# "), mark)
            matches = len({name.casefold() for name in names if name.casefold() in known})
            # numpy writes its header as a comment. Any other comment is prose.
            is_prose = is_comment and mark == " " and matches < len(names)
            if matches and width in (None, len(names)) and not is_prose:
                rank = (is_comment, mark == " ", -matches, number, len(candidates))
                candidates.append((rank, number, mark, len(names)))
    if not candidates:
        return None
    _, start, mark, width = min(candidates)
    rows = _rows(top, mark)
    _check_titles(path, [row for row in rows if row[0] < start and len(row[1]) == width])
    return Layout(mark, start, True, width, [cells for number, cells in rows if number > start])


def _by_values(path: Path, top: Sequence[Line], words: Collection[str]) -> Layout | None:
    mark = _commonest_mark(top)
    if not (rows := _rows(top, mark)):
        return None
    usual = _usual_width(rows)
    every = [cells for _, cells in rows]
    data = (i for i, cells in enumerate(every) if _is_data(cells, every[i + 1 :], usual, words))
    below_first_full_row = 1 + next(i for i, cells in enumerate(every) if len(cells) >= usual)
    first = next(data, below_first_full_row)
    number, names = rows[first - 1]
    # One cell over a wider table is a title.
    if first and not len(names) == 1 < usual:
        _check_titles(path, [row for row in rows[:first] if len(row[1]) == len(names)])
        return Layout(mark, number, True, len(names), every[first:])
    _check_titles(path, rows[:first])
    return Layout(mark, rows[first][0], False, usual, every[first:])


def _commonest_mark(top: Sequence[Line]) -> str:
    lines = [_ENCLOSED.sub("", line) for _, line in top if not DECORATION.match(line)]
    tally = {mark: sum(mark in line for line in lines) for mark in _MARKS}
    mark = max(tally, key=tally.__getitem__)
    return mark if 2 * tally[mark] > len(lines) else " "


def _cells(line: str, mark: str) -> list[str]:
    """Without the empty ones at its end."""
    line = with_worlds_quoted(line) if mark == " " else line
    cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return [unquoted(cell.strip()) for cell in cells]


def _rows(top: Sequence[Line], mark: str) -> list[Row]:
    rows = ((number, _cells(line, mark)) for number, line in top if not DECORATION.match(line))
    return [(number, cells) for number, cells in rows if cells]


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(cells) for _, cells in reversed(rows))
    return max(widths, key=widths.__getitem__, default=0)


def _is_value(cell: str, words: Collection[str]) -> bool:
    if as_integer(cell) is not None or as_number(cell) or _PACKED.fullmatch(cell):
        return True
    if not words:
        return False
    parts = unpack(cell.casefold())
    return cell.casefold() in words or all(p in words or p.isdecimal() for p in parts)


def _is_data(cells: list[str], below: list[list[str]], usual: int, words: Collection[str]) -> bool:
    filled = [cell for cell in cells if cell]
    values = [cell for cell in filled if _is_value(cell, words)]
    if len(filled) == usual == 1 and re.fullmatch(r"[0-9]\S*", filled[0]):
        return True  # A world, even with a slip in it.
    if len(cells) == 1 < usual:
        return False  # A title, such as a year.
    if len(values) == len(filled):
        return True
    if values == filled[:-1] and filled[-1].lower() in LABEL_NAMES:
        return False  # Columns that pandas has numbered, and then the label's.
    if values and set(values) <= {"t", "f"} and len(set(values)) == len(values):
        return False  # Columns named f or t.
    if filled[0] not in values and below and all(as_integer(row[0]) is not None for row in below):
        return False  # A name over numbers, as in the header a,b,0,1.
    if len(cells) > usual and 2 * len(values) > len(filled):
        return True  # A row with a remark that the others lack.
    # A value comes again further down its column, and a column's name does not.
    again = any(
        row != cells and cell in row[i : i + 1]
        for row in below
        for i, cell in enumerate(cells)
        if cell
    )
    return len(cells) == usual and (bool(values) or again)


def _check_titles(path: Path, rows: Sequence[Row]) -> None:
    """Digits with at most one letter among them are no title, unless they are a date."""
    for number, cells in rows:
        text = " ".join(cells)
        letters = re.findall(r"[^\W\d]", text)
        if re.search(r"\d", text) and len(letters) < 2 and not _DATE.match(text):
            raise fault(path, number, "this looks like a row of values, but cannot be one here")
