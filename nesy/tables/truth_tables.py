"""Truth tables: a column for each concept, a column of labels, and a row for each world."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from nesy.errors import NesyError
from nesy.logic import limits
from nesy.logic.concepts import Concept, ConceptList, declare, default_names, describe, with_sizes
from nesy.logic.diagrams.diagram import Builder
from nesy.logic.sources import Compiled, Origin
from nesy.logic.spelling import as_integer, unpack
from nesy.tables.names import LABEL_NAMES
from nesy.tables.probabilities import probability_columns, read_chances
from nesy.tables.reading import has_counting_header, only_values
from nesy.tables.table import Array, Table
from nesy.tables.truth_labels import read_truth_labels
from nesy.tables.values import whole_worlds
from nesy.tables.words import holds_words, infer_types, lacks_zero, without_remarks

NO_CLASS = "no class"
ABOUT = "about β"
"""A column that `estimate` writes. One cell holds, as JSON, what the rows cannot say."""

_CLASS_NAMES = ("class", "class_name", "classname", "category", "species")


def read_truth_table(table: Table, listed: ConceptList | None, values: int | None) -> Compiled:
    """Concepts have the values that the table shows, unless `listed` or `values` says otherwise."""
    if table.find(ABOUT):
        return _with_declarations(table, listed, values)
    table = only_values(table, [concept.name for concept in (declare(listed) if listed else ())])
    if has_counting_header(table):
        with suppress(NesyError):
            return _read(table.take(slice(1, None)), listed, values)
    return _read(table, listed, values)


def _with_declarations(table: Table, listed: ConceptList | None, values: int | None) -> Compiled:
    try:
        about: dict[str, Any] = json.loads(max(table.spellings(ABOUT)))
        declared = declare(about["concepts"], None, about.get("types"), about.get("inputs"))
        origin = Origin(*about["origin"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise table.header_fault(f"the column {ABOUT!r} is damaged. Estimate β again.") from None
    seen = table.column(about["support"]) if "support" in about else None
    rest = table.only([column for column in table.columns if column not in (ABOUT, seen)])
    compiled = read_truth_table(rest, listed or declared, values)._replace(origin=origin)
    if seen is None:
        return compiled
    concepts = compiled.concepts
    rows = table.take(table.read(seen, lambda cell: bool(as_integer(cell)), bool))
    worlds = whole_worlds(rows, [table.column(concept.name) for concept in concepts], concepts)
    builder = Builder([concept.values for concept in concepts])
    return compiled._replace(support=builder.indicator(map(tuple, worlds.tolist())))


def _read(table: Table, listed: ConceptList | None, values: int | None) -> Compiled:
    names = [concept.name for concept in declare(listed)] if listed else []
    named = table.find_all(names)
    classes = None
    if headings := probability_columns(table, named):
        answers = [*headings, *table.find_all(LABEL_NAMES)]
        first, *rest = headings
        source = f"the columns {first!r} to {rest[-1]!r}" if rest else f"column {first!r}"
    else:
        classes = _class_column(table, named)
        answers = [classes or _label_column(table, names)]
        source = f"column {answers[0]!r}" if table.header_line else "its last column"
    columns = [column for column in table.columns if column not in answers]
    if not columns:
        raise table.fault(0, "a truth table needs concepts and a label")
    names, columns = _concept_columns(table, names, columns)
    concepts, worlds, notes = _concepts(table, names, columns, listed, values)
    labels, said = (
        read_chances(table, headings) if headings else read_truth_labels(table, answers[0])
    )
    notes += said
    if others := [column for column in table.columns if column not in (*columns, *answers)]:
        notes.append(f"These columns are not read: {', '.join(others[:12])}.")

    rows = _row_of_each_world(table, concepts, worlds, labels)
    builder = Builder([concept.values for concept in concepts])
    support = None
    if len(rows) == math.prod(builder.sizes):
        beta = builder.tabulate(labels[rows].tolist())
    else:
        shown = dict(zip(map(tuple, worlds[rows].tolist()), labels[rows], strict=True))
        if not classes:
            raise _missing_rows(table, concepts, shown)
        beta = builder.lookup(shown, NO_CLASS)
        support = builder.indicator(shown)
        notes.append(
            f"Each row is a class. The rows are the support, and any other world is {NO_CLASS!r}."
        )
    name = Path(table.name).name
    return Compiled(
        name, f"{name}, with the labels in {source}", concepts, beta, support, (*notes,)
    )


def _concepts(
    table: Table,
    names: list[str],
    columns: list[str],
    listed: ConceptList | None,
    values: int | None,
) -> tuple[tuple[Concept, ...], Array, list[str]]:
    """The concepts with their types and sizes, each row's world, and notes."""
    declared = declare(listed) if listed else ()
    types = {concept.name: concept.type for concept in declared if concept.type}
    # Where no size is stated, numbers such as 1 to 5 are the values too.
    is_sized = values or any(concept.values > 2 for concept in declared)
    worded = {}
    for name, column in zip(names, columns, strict=True) if len(names) == len(columns) else ():
        cells = table.spellings(column)
        if name not in types and (holds_words(cells) or (not is_sized and lacks_zero(cells))):
            worded[name] = column
    inferred, notes = infer_types(table, worded, taken={type.name for type in types.values()})
    types |= inferred
    counts = {name: len(type.values) for name, type in types.items()}
    widest = [Concept(name, counts.get(name, limits.VALUES), types.get(name)) for name in names]
    worlds = whole_worlds(table, columns, widest)
    needed = (worlds.max(0) + 1).tolist()
    usual = [counts.get(name, values or max(2, n)) for name, n in zip(names, needed, strict=True)]
    sized = with_sizes(listed or names, usual)
    concepts = tuple(Concept(*concept, types.get(concept.name), concept.input) for concept in sized)
    for (name, size), least in zip(concepts, needed, strict=True):
        if size != counts.get(name, size):
            raise NesyError(f"{table.name} names {counts[name]} values of {name}, not {size}")
        if size < least:
            whole_worlds(table, columns, concepts)  # Raises at the first value that is too large.
    return concepts, worlds, notes


def _row_of_each_world(
    table: Table, concepts: Sequence[Concept], worlds: Array, labels: Array
) -> Array:
    """In the order of the worlds. Rows that repeat a world must repeat its label."""
    order = np.lexsort(worlds.T[::-1])
    is_new = np.arange(len(order)) == 0
    for values in worlds.T:
        is_new[1:] |= np.diff(values[order]) != 0
    firsts: Array = order[is_new]
    earlier = firsts[is_new.cumsum() - 1]
    for index in np.flatnonzero(labels[order] != labels[earlier]):
        row, other = order[index], earlier[index]
        said = f"{describe(concepts, worlds[row].tolist())} has the label {labels[row]!r}"
        raise table.fault(row, f"{said}, but line {table.lines[other]} gives it {labels[other]!r}")
    return firsts


def _missing_rows(table: Table, concepts: Sequence[Concept], shown: dict[Any, Any]) -> NesyError:
    sizes = [concept.values for concept in concepts]
    first = next(world for world in product(*map(range, sizes)) if world not in shown)
    return NesyError(
        f"{table.name} has no row for {describe(concepts, first)} "
        f"({math.prod(sizes) - len(shown):,} missing in all). A truth table needs every world; "
        "give those seen in training as the support. If a column is not a concept, list the "
        "concepts. If each row is a class, name its column class."
    )


def _concept_columns(
    table: Table, names: list[str], columns: list[str]
) -> tuple[list[str], list[str]]:
    """The concepts' names, and their columns or the one that packs them."""
    if not names:
        columns = without_remarks(table, columns)
    if len(columns) == 1 and not (names and all(map(table.find, names))):
        widths = [len(unpack(cell)) for cell in table.spellings(columns[0])]
        if min(widths) > 1:
            return names or default_names(widths[0]), columns
    if table.header_line is None:
        return names or default_names(len(columns)), columns
    if names:
        return names, [table.column(name) for name in names]
    if any(column.endswith(" ") or column.startswith("column ") for column in columns):
        raise table.header_fault("each column needs a name of its own")
    return columns, columns


def _class_column(table: Table, named: list[str]) -> str | None:
    """In a table of classes and their attributes, as AwA and CUB give, no class comes twice."""
    column = table.find(*_CLASS_NAMES)
    if column is None or column in named or table.find(*LABEL_NAMES) or len(table.columns) < 3:
        return None
    return column if len(table.spellings(column)) == len(table) else None


def _label_column(table: Table, names: list[str]) -> str:
    named = table.find_all(names)
    free = [column for column in table.columns if column not in named]
    # Beside an x or a z, a y is a concept too.
    is_y = names or not table.find("x", "z")
    for column in table.find_all([*LABEL_NAMES, *(["y"] if is_y else [])]):
        if column in free:
            return column
    is_unclear = names and len(named) == len(names) and len(free) != 1
    if not free or (table.header_line and (is_unclear or free[-1].startswith("column "))):
        raise table.header_fault("name one column 'label', beside the concepts")
    return free[-1]
