"""Supports: the worlds seen in training, a row for each."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nesy.errors import NesyError, did_you_mean
from nesy.logic.concepts import Concept
from nesy.logic.diagrams.diagram import World
from nesy.logic.labels import UNKNOWN
from nesy.logic.spelling import as_integer, shown, value_names
from nesy.tables.files import THROUGH_PANDAS, read_text, suffix_of
from nesy.tables.names import LOOSE_FORMS, SPLIT_NAMES, TRUTH_FORMS, spelled
from nesy.tables.reading import has_counting_header, only_values, read_table
from nesy.tables.schema import Choices, true_columns
from nesy.tables.sides import TRAIN, read_sides, split_columns
from nesy.tables.table import Table
from nesy.tables.values import is_signed, read_worlds, whole_worlds

_NAMES = r"""(?=[-0-9., '"]*[^\W\d])[-\w., '"]+"""
_ITEM = re.compile(rf"""["']([0-9]{{2,}})["']|[\[(]([-0-9., ]+|{_NAMES})[\])]""")
_BETWEEN_ITEMS = re.compile(r"\s*(\w+:\s*)?[\[-][\s\[\],-]*")


def read_support(
    source: Any, concepts: Sequence[Concept], split: str | None = None
) -> tuple[set[World], tuple[str, ...]]:
    """The worlds of a file or a DataFrame, and a note on which rows were read."""
    names = [concept.name for concept in concepts]
    table = only_values(_table(source, concepts), names)
    truths = true_columns(table, concepts, Choices())
    notes: tuple[str, ...] = ()
    if columns := split_columns(table, split, [*filter(None, truths), *table.find_all(names)]):
        training = read_sides(table, columns) == TRAIN
        if not training.any():
            raise table.header_fault(
                f"the column {columns[0]} says train in no row, so no world is seen"
            )
        counts = f"{training.sum():,} of {len(table):,}"
        notes = (f"The support is the {counts} rows that {columns[0]} marks as training.",)
        table = table.take(training)
    named = [truth or table.find(name) for truth, name in zip(truths, names, strict=True)]
    if any(named) or (table.header_line and len(table.columns) > 1 and not table.find("world")):
        return _by_name(table, named, concepts), notes
    # `0,1,2` is pandas' header wherever it cannot be a world.
    if has_counting_header(table) and any(i not in c.numerals for i, c in enumerate(concepts)):
        table = table.take(slice(1, None))
    worlds = whole_worlds(table, table.find_all(["world"]) or table.columns, concepts)
    return _distinct(worlds), notes


def _table(source: Any, concepts: Sequence[Concept]) -> Table:
    every = [concept.name for concept in concepts]
    names = [alias for name in every for alias in spelled(TRUTH_FORMS + LOOSE_FORMS, name, every)]
    names += SPLIT_NAMES
    words = [word for concept in concepts for word in value_names(concept)]
    if not isinstance(source, Path) or suffix_of(source) in THROUGH_PANDAS or source.is_dir():
        return read_table(source, names, words)
    text = read_text(source)
    if not text.strip():
        raise NesyError(f"the support is empty: {source} has no rows")
    if not _BETWEEN_ITEMS.match(text) or not _BETWEEN_ITEMS.fullmatch(_ITEM.sub("", text)):
        return read_table(source, names, words, text=text)
    # A list in JSON or YAML, as rsbench's ["010", "110"] or [[0, 1], [1, 1]].
    lines = enumerate(text.split("\n"), 1)
    items = [(number, a or f"({b})") for number, line in lines for a, b in _ITEM.findall(line)]
    if not items:
        raise NesyError(f"the support is empty: {source} has no rows")
    frame = pd.DataFrame(items, columns=["line", "world"]).set_index("line")
    return Table(str(source), frame, None)


def _by_name(table: Table, named: Sequence[str | None], concepts: Sequence[Concept]) -> set[World]:
    """A row with an unknown value is refused, unless every world that it could be is seen."""
    pairs = [(column, concept) for column, concept in zip(named, concepts, strict=True) if column]
    if len(pairs) < len(concepts):
        raise _no_column(table, named, [concept.name for concept in concepts])
    for column, concept in pairs:
        if all(re.search(r"\.[A-Za-z]\w*$", cell) for cell in table.sample(column) or [""]):
            raise table.header_fault(
                f"the column {column} holds paths. A support needs the true values: "
                f"add a column {concept.name}_true."
            )
    # In CelebA's layout, every attribute is -1 or 1.
    signed = [column for column, concept in pairs if is_signed(table, column, concept)]
    if signed and all(
        {*map(as_integer, table.spellings(column))} <= {-1, 1} for column, _ in pairs
    ):
        for column, _ in pairs:
            table = table.with_column(
                column, table.read(column, lambda cell: as_integer(cell) == 1)
            )
    worlds = read_worlds(table, named, concepts)
    rows = _distinct(worlds)
    seen = {row for row in rows if UNKNOWN not in row}
    for row in sorted(rows - seen):
        could_be = (
            range(c.values) if v == UNKNOWN else [v] for c, v in zip(concepts, row, strict=True)
        )
        if not all(world in seen for world in product(*could_be)):
            index = int((worlds == row).all(1).argmax())
            column, concept = pairs[row.index(UNKNOWN)]
            refusal = str(concept.refuse(shown(table.cell(column, index)))).rstrip(".")
            count = np.any(worlds == UNKNOWN, 1).sum()
            raise table.fault(
                index,
                f"{refusal}. A row with an unknown value may be a world that no other row shows. "
                f"Fill in or remove such rows ({count:,} of {len(worlds):,}).",
            )
    return seen


def _no_column(table: Table, named: Sequence[str | None], names: Sequence[str]) -> NesyError:
    message = (
        f"no column is named {names[named.index(None)]!r}. The concepts are {', '.join(names)}."
    )
    if others := [column for column in table.columns if column not in named]:
        message += f" Unknown concept {others[0]!r}.{did_you_mean(others[0], names)}"
    return table.header_fault(message)


def _distinct(worlds: Any) -> set[World]:
    return set(map(tuple, pd.DataFrame(worlds).drop_duplicates().to_numpy().tolist()))
