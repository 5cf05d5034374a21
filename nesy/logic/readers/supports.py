"""Supports: the worlds seen in training, a row for each."""

import re
from collections.abc import Sequence
from pathlib import Path

from nesy.logic.concepts import Concept
from nesy.logic.diagram import World
from nesy.logic.errors import NesyError, did_you_mean
from nesy.logic.readers.files import fault, read_text
from nesy.logic.readers.sheets import Row, Sheet, has_counting_header, read_sheet, unpack

_ITEM = re.compile(r"""["']([0-9]{2,})["']|[\[(]([-0-9., ]+)[\])]""")
_BETWEEN_ITEMS = re.compile(r"\s*(\w+:\s*)?[\[-][\s\[\],-]*")


def read_support(path: Path, concepts: Sequence[Concept]) -> set[World]:
    """Columns are matched to `concepts` by name, or by place where there is no header."""
    text, names = read_text(path), [concept.name for concept in concepts]
    if not text.strip():
        raise NesyError(f"the support is empty: {path} has no rows")
    if listed := _listed(text):
        return {Sheet(path, None, listed).world(row, row.cells, concepts) for row in listed}
    sheet = read_sheet(path, text, names)
    named = [sheet.column(name) for name in names]
    columns = [column for column in named if column is not None]
    rows = sheet.rows
    if len(set(columns)) == len(concepts):
        return {sheet.world(row, [row.cells[c] for c in columns], concepts) for row in rows}
    packed = 0 if sheet.width == 1 else sheet.column("world")
    if packed is not None and len(concepts) > 1 and not columns:
        return {sheet.world(row, unpack(row.cells[packed]), concepts) for row in rows}
    if sheet.header:
        name = names[named.index(None)] if None in named else names[-1]
        others = [cell for column, cell in enumerate(sheet.header.cells) if column not in named]
        message = f"no column is named {name!r}. The concepts are {', '.join(names)}."
        hint = f" Unknown concept {others[0]!r}.{did_you_mean(others[0], names)}" if others else ""
        raise fault(path, sheet.header.line, message + hint)
    # `0,1,2` is pandas' header wherever it cannot be a world.
    if has_counting_header(sheet) and any(i >= c.values for i, c in enumerate(concepts)):
        rows = rows[1:]
    return {sheet.world(row, row.cells, concepts) for row in rows}


def _listed(text: str) -> list[Row]:
    """The worlds of a list in JSON or YAML, as rsbench's ["010", "110"] or [[0, 1], [1, 1]]."""
    if not _BETWEEN_ITEMS.fullmatch(_ITEM.sub("", text)):
        return []
    lines = enumerate(text.split("\n"), 1)
    return [Row(n, unpack(a or b)) for n, line in lines for a, b in _ITEM.findall(line)]
