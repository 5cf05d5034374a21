"""Supports: the worlds seen in training, a row for each."""

import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from nesy.logic.concepts import Concept
from nesy.logic.diagram import World
from nesy.logic.errors import NesyError, did_you_mean
from nesy.logic.readers import cells
from nesy.logic.readers.files import read_text
from nesy.logic.readers.sheets import Sheet, has_any_column, packed_world, read_named, read_whole
from nesy.logic.readers.splits import SPLIT_NAMES, TRAIN, read_splits

_NAMES = r"""(?=[-0-9., '"]*[^\W\d])[-\w., '"]+"""
_ITEM = re.compile(rf"""["']([0-9]{{2,}})["']|[\[(]([-0-9., ]+|{_NAMES})[\])]""")
_BETWEEN_ITEMS = re.compile(r"\s*(\w+:\s*)?[\[-][\s\[\],-]*")


def read_support(path: Path, concepts: Sequence[Concept]) -> tuple[set[World], tuple[str, ...]]:
    """The worlds, and a note on which rows were read. Columns go by name, or else by place."""
    names = [concept.name for concept in concepts]
    truths = [alias for name in names for alias in _aliases(name, names) if alias != name]
    # A pipe can be read only once.
    if os.path.isfile(path) and has_any_column(path, truths):  # noqa: PTH113
        sheet = read_named(path, {name: _aliases(name, names) for name in names}, SPLIT_NAMES)
        places = [_true_column(sheet, concept, names) for concept in concepts]
        sheet, notes = _training_rows(sheet, names)
        return _worlds(sheet, places, concepts), notes
    text = read_text(path)
    if not text.strip():
        raise NesyError(f"the support is empty: {path} has no rows")
    if listed := _listed(path, text):
        return set(listed.read(0, partial(packed_world, concepts=concepts))), ()
    sheet, notes = _training_rows(read_whole(path, text, concepts), names)
    return _all_worlds(sheet, concepts), notes


def _all_worlds(sheet: Sheet, concepts: Sequence[Concept]) -> set[World]:
    names = [concept.name for concept in concepts]
    named = [sheet.column(name) for name in names]
    columns = [column for column in named if column is not None]
    if len(set(columns)) == len(concepts):
        return _worlds(sheet, columns, concepts)
    packed = min(sheet.columns) if len(sheet.columns) == 1 else sheet.column("world")
    if packed is not None and len(concepts) > 1 and not columns:
        return set(sheet.worlds([packed], concepts))
    if sheet.header:
        name = names[named.index(None)] if None in named else names[-1]
        others = [sheet.name(column) for column in sheet.columns if column not in named]
        message = f"no column is named {name!r}. The concepts are {', '.join(names)}."
        hint = f" Unknown concept {others[0]!r}.{did_you_mean(others[0], names)}" if others else ""
        raise sheet.header_fault(message + hint)
    # `0,1,2` is pandas' header wherever it cannot be a world.
    if sheet.has_counting_header and any(i not in c.numerals for i, c in enumerate(concepts)):
        sheet = sheet.without_first_row()
    return set(sheet.worlds(list(sheet.columns), concepts))


def _aliases(name: str, names: Sequence[str]) -> list[str]:
    """What a column of true values may be named, the plainest sign first."""
    forms = (*cells.TRUTH_FORMS, "{}", *cells.LOOSE_FORMS)
    return [alias for form in forms if (alias := form.format(name)) == name or alias not in names]


def _true_column(sheet: Sheet, concept: Concept, names: Sequence[str]) -> int:
    """In a table of data, the column with the concept's own name holds paths."""
    found = [c for c in map(sheet.column, _aliases(concept.name, names)) if c is not None]
    return next((c for c in found if not _holds_paths(sheet, c)), found[0])


def _holds_paths(sheet: Sheet, column: int) -> bool:
    return all(re.search(r"\.[A-Za-z]\w*$", cell) for cell in sheet.columns[column])


def _training_rows(sheet: Sheet, names: Sequence[str]) -> tuple[Sheet, tuple[str, ...]]:
    taken = {name.casefold() for name in names}
    if (column := sheet.column(*(name for name in SPLIT_NAMES if name not in taken))) is None:
        return sheet, ()
    name, words = sheet.name(column), set(sheet.columns[column])
    if not any(word.lower() in cells.SIDES or cells.as_integer(word) is not None for word in words):
        return sheet, (
            f"The support is every row, as the column {name} does not say train or test.",
        )
    rows = [row for row, split in enumerate(read_splits(sheet, column)) if split == TRAIN]
    if not rows:
        raise sheet.header_fault(f"the column {name} says train in no row, so no world is seen")
    note = f"The support is the {len(rows):,} of {len(sheet):,} rows that {name} marks as training."
    return sheet.only_rows(rows), (note,)


def _worlds(sheet: Sheet, columns: Sequence[int], concepts: Sequence[Concept]) -> set[World]:
    """A row with an unknown value is refused, unless every world that it could be is seen."""

    def value(concept: Concept, cell: str) -> int | None:
        return None if cells.is_unknown(cell, concept) else cells.as_value(cell, concept)

    read = []
    for column, concept in zip(columns, concepts, strict=True):
        if _holds_paths(sheet, column):
            raise sheet.header_fault(
                f"the column {sheet.name(column)} holds paths. A support needs the true values: "
                f"add a column {concept.name}_true."
            )
        read.append(sheet.read(column, partial(value, concept)))
    rows: list[tuple[Any, ...]] = list(zip(*read, strict=True))
    seen = {row for row in rows if None not in row}
    for row in dict.fromkeys(row for row in rows if None in row):
        unknown = [concept for concept, v in zip(concepts, row, strict=True) if v is None]
        could_be = (
            range(c.values) if v is None else [v] for c, v in zip(concepts, row, strict=True)
        )
        if not all(world in seen for world in product(*could_be)):
            place, count = rows.index(row), sum(None in other for other in rows)
            cell = sheet.columns[columns[row.index(None)]][place]
            refusal = str(unknown[0].refuse(cells.shown(cell))).rstrip(".")
            raise sheet.fault(
                place,
                f"{refusal}. A row with an unknown value may be a world that no other row shows. "
                f"Fill in or remove such rows ({count:,} of {len(rows):,}).",
            )
    return seen


def _listed(path: Path, text: str) -> Sheet | None:
    """The worlds of a list in JSON or YAML, as rsbench's ["010", "110"] or [[0, 1], [1, 1]]."""
    if not _BETWEEN_ITEMS.fullmatch(_ITEM.sub("", text)):
        return None
    lines = enumerate(text.split("\n"), 1)
    items = [(number, a or f"({b})") for number, line in lines for a, b in _ITEM.findall(line)]
    return Sheet(path, None, 1, [number for number, _ in items], {0: [cell for _, cell in items]})
