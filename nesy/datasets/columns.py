"""Tables of text with named columns, as spreadsheets and data sets publish them."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from nesy.logic import NesyError
from nesy.logic.readers.files import fault, open_text

Columns = Mapping[str, Sequence[str]]
"""For each column, the names that it may go by, the preferred one first."""

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 50


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


def read_columns(path: Path, required: Columns, optional: Columns | None = None) -> list[Row]:
    """The named cells of each row of a table, or of a JSON Lines file.

    Names match in any letter case. Titles above the header, blank rows and other columns are
    skipped. An optional column that the file lacks is in no row, and any other is in all.
    """
    with _opened(path) as file:
        top = list(islice(file, _HEADER_WITHIN))
        file.seek(0)
        as_json = "".join(top).lstrip().startswith("{")
        if "\0" in "".join(top):
            raise NesyError(f"{path} is not UTF-8 text. From a spreadsheet, save it as CSV UTF-8.")
        wanted = {**required, **(optional or {})}
        if as_json:
            rows = list(_objects(path, file, required, wanted))
            blanks = {column: "" for row in rows for column in row.cells}
            rows = [Row(line, blanks | cells) for line, cells in rows]
        else:
            rows = list(_table(path, file, *_header(path, top, required), wanted))
    if not rows:
        raise NesyError(f"{path} has no rows below its header")
    return rows


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with open_text(path, errors="strict") as file:
            yield file
    except UnicodeDecodeError:
        raise NesyError(
            f"{path} is not UTF-8 text. From a spreadsheet, save it as CSV UTF-8."
        ) from None


def _find(names: Sequence[str], wanted: Columns) -> dict[str, list[int]]:
    """The places of each wanted column. An exact name goes before one in another case."""
    exact = [name.strip() for name in names]
    folded = [name.casefold() for name in exact]
    found = {}
    for column, aliases in wanted.items():
        tries = [(a, exact) for a in aliases] + [(a.casefold(), folded) for a in aliases]
        places = ([i for i, name in enumerate(among) if name == a] for a, among in tries)
        if place := next(filter(None, places), None):
            found[column] = place
    return found


def _missing(path: Path, names: Sequence[str], required: Columns) -> NesyError:
    found = _find(names, required)
    lacking = ", and no ".join(
        "column " + " or ".join(map(repr, aliases[:3]))
        for column, aliases in required.items()
        if column not in found
    )
    shown = ", ".join(repr(name.strip()[:30]) for name in names[:30]) or "none"
    return NesyError(f"{path} has no {lacking}. Rename one, or add it. Its columns are: {shown}.")


def _header(path: Path, top: Sequence[str], required: Columns) -> tuple[int, str]:
    """The number of lines above the header, and the separator."""
    readings = [
        (next(csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True), []), above, mark)
        for above, line in enumerate(top)
        for mark in _SEPARATORS
    ]
    if not readings:
        raise NesyError(f"{path} is empty")
    names, above, mark = max(readings, key=lambda r: len(_find(r[0], required)))
    if len(_find(names, required)) < len(required):
        if not _find(names, required):
            first = next((above for names, above, _ in readings if len(names) > 1), 0)
            names = max((names for names, above, _ in readings if above == first), key=len)
        raise _missing(path, names, required)
    return above, mark


def _table(path: Path, file: TextIO, above: int, mark: str, wanted: Columns) -> Iterator[Row]:
    lines = islice(file, above, None)
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        names = next(reader)
        places = _find(names, wanted)
        for found in places.values():
            if len(found) > 1:
                raise fault(path, line, f"two columns are named {names[found[0]].strip()!r}")
        line = above + reader.line_num + 1
        for raw in reader:
            if any(cell.strip() for cell in raw[len(names) :]):
                message = f"expected {len(names)} cells, but found {len(raw)}"
                raise fault(path, line, f"{message}. Put quotes round a cell that holds {mark!r}.")
            cells = [cell.strip() for cell in raw] + [""] * len(names)
            if any(cells) and raw not in (names, ["```"]):
                yield Row(line, {column: cells[found[0]] for column, found in places.items()})
            line = above + reader.line_num + 1
    except csv.Error as error:
        advice = "A cell that starts with a quote must end with one, and double those inside it."
        raise fault(path, line, f"{error}. {advice}") from None


def _objects(path: Path, file: TextIO, required: Columns, wanted: Columns) -> Iterator[Row]:
    places: dict[tuple[str, ...], dict[str, list[int]]] = {}
    for line, text in enumerate(file, 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
        except ValueError as error:
            raise fault(path, line, f"expected one JSON object on each line ({error})") from None
        names = tuple(record) if isinstance(record, dict) else ()
        if names not in places:
            places[names] = _find(names, wanted)
            if not places[names].keys() >= required.keys():
                raise _missing(Path(f"{path}, line {line}"), names, required)
        values = {column: record[names[found[0]]] for column, found in places[names].items()}
        yield Row(line, {k: "" if v is None else str(v).strip() for k, v in values.items()})
