"""Truth tables: a column for each concept, a column of labels, and a row for each world."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

from nesy.logic import limits
from nesy.logic.concepts import Concept, ConceptList, Type, declare, describe, with_sizes
from nesy.logic.diagram import Builder, Diagram, World
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.readers.cells import LABEL_NAMES, as_integer, unpack
from nesy.logic.readers.labels import THE_LABELS, read_labels
from nesy.logic.readers.probabilities import with_chances
from nesy.logic.readers.sheets import Sheet, read_whole
from nesy.logic.readers.words import holds_words, infer_types, lacks_zero, without_a_remark

NO_CLASS = "no class"


class TruthTable(NamedTuple):
    column: str
    """The label's column, in words."""
    concepts: tuple[Concept, ...]
    beta: Diagram
    notes: tuple[str, ...]
    support: Diagram | None = None


class _Roles(NamedTuple):
    names: list[str]
    """Of the concepts."""
    columns: list[int]
    """Their columns, or the one that packs them."""
    label: int
    classes: bool = False
    """Whether each row is a class with its attributes, so that other worlds have no row."""


def read_truth_table(
    path: Path, text: str, listed: ConceptList | None, values: int | None
) -> TruthTable:
    """Concepts have the values that the table shows, unless `listed` or `values` says otherwise."""
    declared = declare(listed) if listed else ()
    if not (found := with_chances(path, text, declared)):
        return _labelled(partial(read_whole, path, text, declared), declared, listed, values)
    table = _labelled(lambda **_: found.sheet, declared, listed, values)
    notes = (note for note in table.notes if not note.startswith(THE_LABELS))
    beta = table.beta.map(found.rows.__getitem__)
    return table._replace(column=found.columns, beta=beta, notes=(*notes, found.note))


def _labelled(
    read: Callable[..., Sheet],
    declared: tuple[Concept, ...],
    listed: ConceptList | None,
    values: int | None,
) -> TruthTable:
    """A table with one column of labels."""
    names, types = [c.name for c in declared], {c.name: c.type for c in declared if c.type}
    try:
        sheet = read()
        if sheet.has_counting_header:
            with suppress(NesyError):
                rest = sheet.without_first_row()
                return _read(rest, _columns(rest, names), listed, types, values)
        return _read(sheet, _columns(sheet, names), listed, types, values)
    except NesyError as error:
        as_numbers = error
    # Words come second, so that a column of remarks never becomes a concept.
    try:
        sheet = read(any_words=True)
        roles = _columns(sheet, names, any_words=True)
    except NesyError:
        raise as_numbers from None
    pairs = zip(roles.names, roles.columns, strict=False)
    # Where no size is stated, numbers such as 1 to 5 are the values too.
    sized = values or any(concept.values > 2 for concept in declared)
    worded = {
        name: column
        for name, column in pairs
        if name not in types
        and (holds_words(cells := sheet.columns[column]) or (not sized and lacks_zero(cells)))
    }
    if not worded or len(roles.names) != len(roles.columns):
        raise as_numbers
    found, notes = infer_types(sheet, worded, taken={type.name for type in types.values()})
    table = _read(sheet, roles, listed, types | found, values)
    return table._replace(notes=(*notes, *table.notes))


def _read(
    sheet: Sheet,
    roles: _Roles,
    listed: ConceptList | None,
    types: Mapping[str, Type],
    values: int | None,
) -> TruthTable:
    names, columns, label, classes = roles
    typed = {name: Concept(name, len(type.values), type) for name, type in types.items()}
    shown = sheet.worlds(columns, [typed.get(n, Concept(n, limits.VALUES)) for n in names])
    needed = [max(world[i] for world in shown) + 1 for i in range(len(names))]
    usual = [
        typed[name].values if name in typed else values or max(2, count)
        for name, count in zip(names, needed, strict=True)
    ]
    sized = with_sizes(listed or names, usual)
    concepts = tuple(Concept(*c, types.get(c.name), c.input) for c in sized)
    for name, size in concepts:
        if name in typed and size != typed[name].values:
            raise NesyError(f"{sheet.path} names {typed[name].values} values of {name}, not {size}")
    sizes = [concept.values for concept in concepts]
    if any(size < count for size, count in zip(sizes, needed, strict=True)):
        sheet.worlds(columns, concepts)  # Raises at the first value that is too large.
    labels, notes = read_labels(sheet, label)
    rows: dict[World, int] = {}
    for row, world in enumerate(shown):
        if labels[earlier := rows.setdefault(world, row)] != labels[row]:
            said = f"{describe(concepts, world)} has the label {labels[row]!r}"
            raise sheet.fault(
                row, f"{said}, but line {sheet.lines[earlier]} gives it {labels[earlier]!r}"
            )
    column = f"column {sheet.name(label)!r}" if sheet.header else "its last column"
    if others := [sheet.name(c) for c in sheet.columns if c not in (*columns, label)]:
        notes += (f"These columns are not read: {', '.join(others[:12])}.",)
    if classes and len(rows) < math.prod(sizes):
        builder = Builder(sizes)
        beta = builder.lookup({world: labels[row] for world, row in rows.items()}, NO_CLASS)
        note = (
            f"Each row is a class. The rows are the support, and any other world is {NO_CLASS!r}."
        )
        return TruthTable(column, concepts, beta, (*notes, note), builder.indicator(rows))
    worlds = product(*map(range, sizes))
    if missing := math.prod(sizes) - len(rows):
        first = describe(concepts, next(world for world in worlds if world not in rows))
        raise NesyError(
            f"{sheet.path} has no row for {first} ({missing:,} missing in all). A truth table "
            "needs every world; give those seen in training as the support. If a column is not a "
            "concept, list the concepts. If each row is a class, name its column class."
        )
    beta = Builder(sizes).tabulate([labels[rows[world]] for world in worlds])
    return TruthTable(column, concepts, beta, notes)


def _columns(sheet: Sheet, names: list[str], *, any_words: bool = False) -> _Roles:
    named = [sheet.column(name) for name in names]
    classes = _class_column(sheet, named)
    label = _label_column(sheet, named) if classes is None else classes
    columns = [column for column in sheet.columns if column != label]
    if not names:
        columns = (without_a_remark if any_words else _without_remarks)(sheet, columns)
    if len(columns) == 1 and None in (named or [None]):
        widths = sheet.read(columns[0], lambda cell: len(unpack(cell)))
        if min(widths) > 1:
            return _Roles(names or _default_names(widths[0]), columns, label)
    if sheet.header is None:
        return _Roles(names or _default_names(len(columns)), columns, label)
    if names:
        return _Roles(names, list(map(sheet.place, names)), label, classes is not None)
    names = [sheet.header[column] for column in columns]
    if len(set(names) - {""}) < len(names):
        raise sheet.header_fault("each column needs a name of its own")
    return _Roles(names, columns, label, classes is not None)


def _class_column(sheet: Sheet, named: list[int | None]) -> int | None:
    """In a table of classes and their attributes, as AwA and CUB give, no class comes twice."""
    column = sheet.column("class", "class_name", "classname", "category", "species")
    if column is None or column in named or sheet.column(*LABEL_NAMES) is not None:
        return None
    return (
        column if len(sheet.columns) > 2 and len(set(sheet.columns[column])) == len(sheet) else None
    )


def _label_column(sheet: Sheet, named: list[int | None]) -> int:
    free = [column for column in sheet.columns if column not in named]
    if len(sheet.columns) < 2:
        raise sheet.fault(0, "a truth table needs concepts and a label")
    candidates = [sheet.column(name) for name in LABEL_NAMES]
    # Beside an x or a z, a y is a concept too.
    if named or (sheet.column("x") is None and sheet.column("z") is None):
        candidates.append(sheet.column("y"))
    if (label := next((column for column in candidates if column in free), None)) is not None:
        return label
    unclear = named and None not in named and len(free) != 1
    if sheet.header and (unclear or not sheet.header[free[-1]]):
        raise sheet.header_fault("name one column 'label', beside the concepts")
    return free[-1]


def _without_remarks(sheet: Sheet, columns: list[int]) -> list[int]:
    """A column with no values in it is not a concept, if the others tell the rows apart."""
    kept = [c for c in columns if any(as_integer(cell) is not None for cell in sheet.columns[c])]
    if kept in ([], columns):
        return columns
    worlds = set(zip(*map(sheet.columns.__getitem__, kept), strict=True))
    return kept if len(worlds) == len(sheet) else columns


def _default_names(count: int) -> list[str]:
    if count > limits.CONCEPTS:
        raise LimitError(f"{count:,} concepts are past the limit of {limits.CONCEPTS}")
    return list(ascii_lowercase[:count]) if count <= 26 else [f"x{i + 1}" for i in range(count)]
