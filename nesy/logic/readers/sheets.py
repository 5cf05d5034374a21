"""The one reader of tables, as spreadsheets, pandas, data sets and people write them."""

from __future__ import annotations

import io
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, dropwhile, islice, zip_longest
from pathlib import Path
from typing import TextIO, TypeVar

from nesy.logic import limits
from nesy.logic.concepts import Concept
from nesy.logic.diagram import World
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.readers import layouts
from nesy.logic.readers.cells import as_value, unpack, unquoted, value_names
from nesy.logic.readers.files import check_decoded, fault, not_text, open_text
from nesy.logic.readers.layouts import Columns, Dialect, Line
from nesy.logic.readers.rows import delimited_rows, json_rows

T = TypeVar("T")

_TOP = 200
"""Lines in which the header is looked for, apart from blank ones and comments."""

_BLOCK = 256
_INDEX = re.compile(r"|unnamed: ?\d+|index|#", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """A table without its titles, comments and blank rows, held column by column."""

    path: Path
    header: list[str] | None
    header_line: int
    lines: list[int]
    """The line on which each row starts."""
    columns: dict[int, list[str]]
    """The cells of the columns that were asked for, by their place."""

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, *aliases: str) -> int | None:
        """The column with the first of these names, in any letter case if none has one exactly."""
        names = self.header or []
        for spell in (str, str.casefold):
            for alias in aliases:
                found = [
                    place for place in self.columns if names and spell(names[place]) == spell(alias)
                ]
                if len(found) > 1:
                    raise self.header_fault(f"two columns are named {alias!r}")
                if found:
                    return found[0]
        return None

    def place(self, *aliases: str) -> int:
        """`column`, for one that must be there."""
        if (found := self.column(*aliases)) is None:
            raise self.header_fault(f"no column is named {aliases[0]!r}")
        return found

    def require(self, names: Sequence[str]) -> None:
        """Refuse a table that lacks one of these columns."""
        if any(self.column(name) is None for name in names):
            raise _missing(self.path, self.header or [], {name: [name] for name in names})

    def name(self, column: int) -> str:
        """A column's name, or its number where it has none."""
        return (self.header and self.header[column]) or f"column {column + 1}"

    def read(self, column: int, convert: Callable[[str], T]) -> list[T]:
        """`convert` of every cell. It runs once for each spelling, and its errors get a line."""
        cells, found = self.columns[column], {}
        for cell in dict.fromkeys(cells):
            try:
                found[cell] = convert(cell)
            except NesyError as error:
                check_decoded(self.path, cell)
                raise self.fault(cells.index(cell), str(error)) from None
        return list(map(found.__getitem__, cells))

    def worlds(self, columns: Sequence[int], concepts: Sequence[Concept]) -> list[World]:
        """Each row's world, from a column for each concept or from one that packs them all."""
        if len(columns) == len(concepts):
            readers = (partial(as_value, concept=concept) for concept in concepts)
            return list(zip(*map(self.read, columns, readers), strict=True))
        if len(columns) > 1:
            raise self.fault(0, _wrong_count(len(concepts), len(columns)))
        return self.read(columns[0], partial(packed_world, concepts=concepts))

    def only(self, places: Sequence[int]) -> Sheet:
        return replace(self, columns={place: self.columns[place] for place in places})

    def only_rows(self, rows: Sequence[int]) -> Sheet:
        columns = {place: [cells[row] for row in rows] for place, cells in self.columns.items()}
        return replace(self, lines=[self.lines[row] for row in rows], columns=columns)

    def with_column(self, name: str, cells: list[str]) -> Sheet:
        header = [*(self.header or ()), name]
        return replace(self, header=header, columns={**self.columns, len(header) - 1: cells})

    def without_first_row(self) -> Sheet:
        columns = {place: cells[1:] for place, cells in self.columns.items()}
        return replace(self, lines=self.lines[1:], columns=columns)

    @property
    def has_counting_header(self) -> bool:
        """Could the first row be the `0,1,2` that pandas writes over unnamed columns?"""
        first = [cells[0] for cells in self.columns.values()]
        return self.header is None and len(self) > 1 and first == [*map(str, range(len(first)))]

    def where(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"

    def fault(self, row: int, message: str) -> NesyError:
        return NesyError(f"{self.where(row)}: {message}")

    def header_fault(self, message: str) -> NesyError:
        return fault(self.path, self.header_line, message)


def packed_world(cell: str, concepts: Sequence[Concept]) -> World:
    """A world that is written in one cell."""
    if len(parts := unpack(cell)) != len(concepts):
        dropped = len(parts) < len(concepts) and cell.isdecimal()
        hint = ". A spreadsheet may have dropped leading zeros." if dropped else ""
        raise NesyError(_wrong_count(len(concepts), len(parts)) + hint)
    return tuple(map(as_value, parts, concepts))


def read_named(
    path: Path,
    required: Columns,
    optional: Sequence[str] = (),
    *,
    headerless: bool = False,
    whole: bool = False,
) -> Sheet:
    """The `required` columns of a table or a JSON Lines file, and any with an `optional` name.

    With `whole` it has every other column too. With `headerless`, a table of numbers with no header
    is read whole.
    """
    known = {name.casefold() for name in chain(*required.values(), optional)}
    with open_text(path) as file:
        top = _top(path, file)
        if top and top[0][1].lstrip().startswith("{"):
            sheet = _from_json(path, file, required, None if whole else known)
        elif layout := layouts.by_names(path, top, required, known):
            sheet = _from_rows(path, file, layout, known, whole=whole)
        elif headerless and (layout := layouts.by_values(path, top)) and layout.header is None:
            sheet = _from_rows(path, file, layout)
        elif top:
            raise _missing(path, layouts.likely_header(top, required), required)
        else:
            raise NesyError(f"{path} is empty")
    for cells in sheet.columns.values():
        check_decoded(path, "".join(cells))
    return sheet


def has_any_column(path: Path, names: Sequence[str]) -> bool:
    """Has a table's header one of these names? In JSON Lines every column has a name."""
    with open_text(path) as file:
        top = _top(path, file)
    if top and re.match(r"\s*\{.*\}\s*$", top[0][1]):
        return True
    return bool(layouts.by_names(path, top, {"any": names}, {name.casefold() for name in names}))


def column_names(path: Path, known: Sequence[str]) -> list[str]:
    """The header that has one of the `known` names, or the first keys of JSON Lines. Else none."""
    with open_text(path) as file:
        top = _top(path, file)
        if top and top[0][1].lstrip().startswith("{"):
            return list(next(json_rows(path, file))[1])
    layout = layouts.by_names(path, top, {"any": known}, {name.casefold() for name in known})
    return list(layout.header or ()) if layout else []


def read_whole(
    path: Path, text: str, concepts: Sequence[Concept] = (), *, any_words: bool = False
) -> Sheet:
    """Every column of a table of values, but for blank ones and pandas' index.

    The header is the line that names all the `concepts`, or else any line of names above the
    values. With `any_words`, a value need not be a number or a name that is declared.
    """
    names = [concept.name for concept in concepts]
    words = {word.casefold() for concept in concepts for word in value_names(concept)}
    file, known = io.StringIO(text), {name.casefold() for name in names}
    top, required = _top(path, file), {name: [name] for name in names}
    layout = layouts.by_names(path, top, required, known) if names else None
    if layout is None:
        layout = layouts.by_width(top) if any_words else layouts.by_values(path, top, words)
        check_decoded(path, "".join(layout.header or ()) if layout else "")
    if layout is None:
        raise NesyError(f"{path} has no rows of values")
    sheet = _from_rows(path, file, layout, most=limits.FILE_CHARACTERS)
    header = sheet.header
    places = [i for i, cells in sheet.columns.items() if (header and header[i]) or any(cells)]
    if header is None:
        first, rest = sheet.columns[places[0]], sheet.only(places[1:])
        # pandas writes ",0,1,2" over its index and unnamed columns.
        numbered = not first[0] and all(first[1:]) and rest.has_counting_header
        return rest.without_first_row() if numbered else sheet.only(places)

    def is_index(place: int) -> bool:
        unnamed = _INDEX.fullmatch(header[place]) and header[place].casefold() not in known
        return bool(unnamed) and len(set(sheet.columns[place])) == len(sheet)

    if not (places := list(dropwhile(is_index, places))):
        raise NesyError(f"{path} has no columns of values")
    return sheet.only(places)


def _top(path: Path, file: TextIO) -> list[Line]:
    """The first lines that are not blank. Of the comments among them, only the last few."""
    content: list[Line] = []
    comments: deque[Line] = deque(maxlen=_TOP)
    for number, line in enumerate(file, 1):
        if "\0" in line:
            raise not_text(path)
        if line.strip():
            kind = comments if layouts.DECORATION.match(line.lstrip(" ")) else content
            kind.append((number, line.rstrip("\n")))
        if len(content) == _TOP:
            break
    return sorted([*content, *comments])


def _from_rows(
    path: Path,
    file: TextIO,
    layout: Dialect,
    known: set[str] | None = None,
    most: int | None = None,
    whole: bool = False,
) -> Sheet:
    """The columns with a `known` name, or all of them, up to `most` cells."""
    rows, header = delimited_rows(path, file, layout, known), None
    if layout.header is not None:
        header = [unquoted(name.strip()) for name in next(rows)[1]]
    width = len(header) if header else layout.width
    kept = None if whole else known
    places = [i for i in range(width) if not (kept and header) or header[i].casefold() in kept]
    sheet = Sheet(path, header, layout.start, [], {place: [] for place in places})
    # A few rows at a time, so that the columns which are not wanted never fill the memory.
    while some := list(islice(rows, _BLOCK)):
        numbers, block = zip(*some, strict=True)
        sheet.lines.extend(numbers)
        if most and len(sheet) * width > most:
            raise LimitError(f"{path} is past the limit of {most:,} cells")
        transposed = list(zip_longest(*block, fillvalue=""))
        for place, cells in sheet.columns.items():
            reached = place < len(transposed)
            cells.extend(map(str.strip, transposed[place]) if reached else [""] * len(block))
    if not sheet.lines:
        raise NesyError(f"{path} has no rows below its header")
    return sheet


def _from_json(path: Path, file: TextIO, required: Columns, known: set[str] | None) -> Sheet:
    """A key that only some lines have is blank on the others."""
    names: dict[str, list[str]] = {}
    lines: list[int] = []
    checked = set()
    for line, record in json_rows(path, file):
        if (keys := tuple(record)) not in checked:
            if len(layouts.present(keys, required)) < len(required):
                raise _missing(Path(f"{path}, line {line}"), keys, required)
            checked.add(keys)
            names |= {
                key: [""] * len(lines)
                for key in keys
                if (known is None or key.casefold() in known) and key not in names
            }
        for name, cells in names.items():
            cells.append("" if (value := record.get(name)) is None else str(value).strip())
        lines.append(line)
    return Sheet(path, list(names), lines[0], lines, dict(enumerate(names.values())))


def _missing(path: Path, names: Sequence[str], required: Columns) -> NesyError:
    check_decoded(path, "".join(names))
    found = layouts.present(names, required)
    lacking = ", and no ".join(
        "column " + " or ".join(map(repr, aliases[:3]))
        for column, aliases in required.items()
        if column not in found
    )
    listed = ", ".join(repr(name[:30]) for name in names[:30]) or "none"
    return NesyError(f"{path} has no {lacking}. Rename one, or add it. Its columns are: {listed}.")


def _wrong_count(wanted: int, found: int) -> str:
    return f"expected {wanted} values, one for each concept, not {found}"
