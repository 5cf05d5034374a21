"""The types of a truth table whose concepts have words for values, and no declaration."""

import math
from collections.abc import Collection, Mapping, Sequence

from nesy.errors import NesyError
from nesy.logic.concepts import Type, as_type
from nesy.logic.spelling import as_integer, as_number, name_key, unquoted
from nesy.tables.table import Table


def holds_words(spellings: Sequence[str]) -> bool:
    """A word among numbers is a slip, and a column of yes and no holds bits."""
    if any(as_number(cell) is not None for cell in spellings):
        return False
    return any(cell and as_integer(cell) is None for cell in spellings)


def lacks_zero(spellings: Sequence[str]) -> bool:
    """Are they several whole numbers that do not count from 0, such as 1 to 5, or −1 and 1?"""
    numbers = {as_number(cell) for cell in spellings}
    whole = [number for number in numbers if isinstance(number, int)]
    return len(whole) == len(numbers) > 1 and min(whole) != 0


def without_remarks(table: Table, columns: list[str]) -> list[str]:
    """Leave out the columns of words, or else one of them, if the rest give each world once."""
    worded = [column for column in columns if not _has_numbers(table, column)]
    for remarks in [worded, *([column] for column in reversed(worded))] if worded else ():
        kept = [column for column in columns if column not in remarks]
        rest = [[name_key(cell) for cell in table.cells(column)] for column in kept]
        is_whole = remarks is worded or math.prod(len(set(c)) for c in rest) == len(table)
        if kept and is_whole and len(set(zip(*rest, strict=True))) == len(table):
            return kept
    return columns


def infer_types(
    table: Table, columns: Mapping[str, str], taken: Collection[str]
) -> tuple[dict[str, Type], list[str]]:
    """Each concept's type, and notes. Words are in the order in which they first appear."""
    sharing: dict[frozenset[str], tuple[list[str], list[str]]] = {}
    for name, column in columns.items():
        spellings: dict[str, str] = {}
        for word in table.read(column, _word, object):
            spellings.setdefault(name_key(word), word)
        if lacks_zero(table.spellings(column)):
            numbers = sorted({int(as_number(word) or 0) for word in spellings})
            spellings = {str(number): str(number) for number in numbers}
        if len(spellings) < 2:
            raise table.header_fault(
                f"{name} has only one value. If a column is not a concept, list the concepts."
            )
        sharing.setdefault(frozenset(spellings), ([*spellings.values()], []))[1].append(name)
    types: dict[str, Type] = {}
    notes = []
    for words, names in sharing.values():
        # Columns shape1 and shape2 hold a shape.
        stems = {name.rstrip("0123456789_ ") for name in names}
        title = stems.pop() if len(stems) == 1 and "" not in stems else names[0]
        while title in taken or any(type.name == title for type in types.values()):
            title += "_"
        types |= dict.fromkeys(names, as_type(title, words))
        who = f"{', '.join(names)} share a type, with" if names[1:] else f"{names[0]} has"
        notes.append(f"{who} the values {', '.join(words)}, in that order.")
    return types, notes


def _has_numbers(table: Table, column: str) -> bool:
    return any(as_integer(cell) is not None for cell in table.spellings(column))


def _word(cell: str) -> str:
    if not unquoted(cell):
        raise NesyError("a concept's value is missing")
    return unquoted(cell)
