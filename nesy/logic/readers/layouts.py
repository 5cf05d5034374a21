"""Where a table starts, and what separates its cells, from the first lines of its file."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nesy.logic.readers.cells import LABEL_NAMES, as_integer, as_number, unpack, unquoted
from nesy.logic.readers.files import fault

Columns = Mapping[str, Sequence[str]]
"""For each column, the names that it may go by, the preferred one first."""

Line = tuple[int, str]
"""A line's number and its text."""

# Excel's "sep=", Markdown's rules and fences, and comments, but not an error such as #DIV/0!.
DECORATION = re.compile(r"sep=.$|[-|:+ ]{3,}$|```\w* *$|#(?![,;\t]|[A-Z/0]+[!?]|N/A)")
# A comma comes late, as it may be a decimal mark.
_MARKS = "\t;|,"
_ENCLOSED = re.compile(r'"[^"]*"|\([^()]*\)|\[[^\[\]]*\]')
_PACKED = re.compile(r"'?[(\[]?[0-9][0-9,; ]*[)\]]?'?")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d")


class Dialect(NamedTuple):
    mark: str
    """The separator."""
    start: int
    """The line of the header, or else of the first row."""
    header: list[str] | None
    width: int


def split(line: str, mark: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    line = prepared(line[: csv.field_size_limit()], mark)
    cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
    return without_trailing_blanks([unquoted(cell.strip()) for cell in cells])


def prepared(line: str, mark: str) -> str:
    """A line as the csv module needs it."""
    if mark == " ":
        return re.sub(r"^[(\[](.*)[)\]],?$", r'"(\1)"', line.strip(" "))
    if '" ' in line:  # Padding after a closing quote, as in a table that is lined up.
        edge = re.escape(mark)
        return re.sub(rf'((?:^|{edge}) *"[^"]*") +(?={edge}|$)', r"\1", line)
    return line


def without_trailing_blanks(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def present(names: Sequence[str], wanted: Columns) -> list[str]:
    """Those of the `wanted` columns that are among `names`, in any letter case."""
    known = {name.casefold() for name in names}
    return [key for key, aliases in wanted.items() if any(a.casefold() in known for a in aliases)]


def by_names(path: Path, top: Sequence[Line], required: Columns, known: set[str]) -> Dialect | None:
    """The layout in which one line is a header with every `required` column.

    `known` has every name that the caller can use, in lower case.
    """
    found = []
    for number, line in top:
        comment = bool(DECORATION.match(line.lstrip(" ")))
        for mark in _MARKS + " ":
            names = split(line.lstrip("# ") if comment else line, mark)
            others = [name for name in names if name.casefold() not in known]
            # numpy writes its header as a comment. Any other comment is prose.
            prose = comment and mark == " " and others
            if (
                len(others) < len(names)
                and not prose
                and len(present(names, required)) == len(required)
            ):
                rank = (comment, mark == " ", len(others) - len(names), mark == " " and len(others))
                found.append(
                    (rank, number, _MARKS.find(mark), Dialect(mark, number, names, len(names)))
                )
    if not found:
        return None
    layout = min(found)[-1]
    above = _rows([line for line in top if line[0] < layout.start], layout.mark)
    _check_titles(path, [row for row in above if len(row[1]) == layout.width])
    return layout


def by_values(path: Path, top: Sequence[Line], words: Collection[str] = ()) -> Dialect | None:
    """The layout in which the header, if there is one, is the line above the first row of values.

    `words` are the names of values, in lower case. None if no row has values.
    """
    mark = _commonest_mark(top)
    if not (rows := _rows(top, mark)):
        return None
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    data = (i for i, (_, cells) in enumerate(rows) if _is_data(cells, usual, words))
    if (first := next(data, None)) is None:
        return None
    number, names = rows[first - 1]
    # One cell over a wider table is a title.
    if first and not len(names) == 1 < len(rows[first][1]):
        _check_titles(path, [row for row in rows[:first] if len(row[1]) == len(names)])
        return Dialect(mark, number, names, len(names))
    _check_titles(path, rows[:first])
    width = Counter(len(cells) for _, cells in rows[first:]).most_common(1)[0][0]
    return Dialect(mark, rows[first][0], None, width)


def by_width(top: Sequence[Line]) -> Dialect | None:
    """The layout of a table of unknown words, which starts at its first full row."""
    mark = _commonest_mark(top)
    if not (rows := _rows(top, mark)):
        return None
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    first = next(i for i, (_, cells) in enumerate(rows) if len(cells) >= usual)
    number, names = rows[first]
    # Values come again further down their column, and a column's name does not.
    again = any(row[:1] == names[:1] and row != names for _, row in rows[first + 1 :])
    is_row = again or _is_data(names, usual, ())
    return Dialect(mark, number, None if is_row else names, len(names))


def likely_header(top: Sequence[Line], required: Columns) -> list[str]:
    """The names to show where no line has every `required` column."""
    rows = [cells for _, cells in _rows(top, _commonest_mark(top))]
    return max(rows, key=lambda cells: (len(present(cells, required)), len(cells) > 1), default=[])


def _commonest_mark(top: Sequence[Line]) -> str:
    lines = [_ENCLOSED.sub("", line) for _, line in top if not DECORATION.match(line.lstrip(" "))]
    tally = {mark: sum(mark in line for line in lines) for mark in _MARKS}
    mark = max(tally, key=tally.__getitem__)
    return mark if 2 * tally[mark] > len(lines) else " "


def _rows(top: Sequence[Line], mark: str) -> list[tuple[int, list[str]]]:
    rows = ((n, split(line, mark)) for n, line in top if not DECORATION.match(line.lstrip(" ")))
    return [(number, cells) for number, cells in rows if cells]


def _is_value(cell: str, words: Collection[str]) -> bool:
    if as_integer(cell) is not None or as_number(cell) or _PACKED.fullmatch(cell):
        return True
    if not words:
        return False
    parts = unpack(cell.casefold())
    return cell.casefold() in words or all(p in words or p.isdecimal() for p in parts)


def _is_data(cells: list[str], usual_width: int, words: Collection[str]) -> bool:
    filled = [cell for cell in cells if cell]
    values = [cell for cell in filled if _is_value(cell, words)]
    if len(filled) == usual_width == 1 and re.fullmatch(r"[0-9]\S*", filled[0]):
        return True  # A world, even with a slip in it.
    if len(cells) == 1 < usual_width:
        return False  # A title, such as a year.
    if values == filled[:-1] and filled[-1].lower() in LABEL_NAMES:
        return False  # Columns that pandas has numbered, and then the label's.
    if set(values) <= {"t", "f"} and len(set(values)) == len(values) < len(filled):
        return False  # Columns named f or t.
    return len(values) == len(filled) or (bool(values) and len(cells) == usual_width)


def _check_titles(path: Path, rows: Sequence[tuple[int, list[str]]]) -> None:
    """Digits with at most one letter among them are no title, unless they are a date."""
    for number, cells in rows:
        text = " ".join(cells)
        if (
            re.search(r"\d", text)
            and len(re.findall(r"[^\W\d]", text)) < 2
            and not _DATE.match(text)
        ):
            raise fault(path, number, "this looks like a row of values, but cannot be one here")
