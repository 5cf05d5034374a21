"""The types of a truth table whose concepts have words for values, and no declaration."""

import math
from collections.abc import Collection, Mapping, Sequence

from nesy.logic.concepts import Type, as_type
from nesy.logic.errors import NesyError
from nesy.logic.readers.cells import as_integer, as_number, name_key, unquoted
from nesy.logic.readers.files import check_decoded
from nesy.logic.readers.sheets import Sheet


def holds_words(cells: Sequence[str]) -> bool:
    """A word among numbers is a slip, and a column of yes and no holds bits."""
    spellings = set(cells) - {""}
    if any(as_number(cell) is not None for cell in spellings):
        return False
    return any(as_integer(cell) is None for cell in spellings)


def lacks_zero(cells: Sequence[str]) -> bool:
    """Are they several whole numbers that do not count from 0, such as 1 to 5, or −1 and 1?"""
    numbers = {as_number(cell) for cell in set(cells)}
    whole = [number for number in numbers if isinstance(number, int)]
    return len(whole) == len(numbers) > 1 and min(whole) != 0


def without_a_remark(sheet: Sheet, columns: list[int]) -> list[int]:
    """Leave out a column of words, if the others then give each world once."""
    folded = {column: [*map(name_key, sheet.columns[column])] for column in columns}
    for column in reversed(columns):
        rest = [cells for other, cells in folded.items() if other != column]
        if rest and holds_words(folded[column]):
            worlds = math.prod(len(set(cells)) for cells in rest)
            if worlds == len(set(zip(*rest, strict=True))) == len(sheet):
                return [other for other in columns if other != column]
    return columns


def infer_types(
    sheet: Sheet, columns: Mapping[str, int], taken: Collection[str]
) -> tuple[dict[str, Type], list[str]]:
    """Each concept's type, and notes. Words are in the order in which they first appear."""
    sharing: dict[frozenset[str], tuple[list[str], list[str]]] = {}
    for name, column in columns.items():
        spellings: dict[str, str] = {}
        for word in sheet.read(column, _word):
            spellings.setdefault(name_key(word), word)
        if lacks_zero(sheet.columns[column]):
            numbers = sorted({int(as_number(word) or 0) for word in spellings})
            spellings = {str(number): str(number) for number in numbers}
        check_decoded(sheet.path, "".join(spellings))
        if len(spellings) < 2:
            raise sheet.header_fault(
                f"{name} has only one value. If a column is not a concept, list the concepts."
            )
        sharing.setdefault(frozenset(spellings), ([*spellings.values()], []))[1].append(name)
    types, notes = dict[str, Type](), []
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


def _word(cell: str) -> str:
    if not unquoted(cell):
        raise NesyError("a concept's value is missing")
    return unquoted(cell)
