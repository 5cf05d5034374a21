"""What a number, a value or a world means, however a person or a spreadsheet has spelled it."""

import math
import re
import unicodedata
from collections.abc import Hashable, Sequence
from functools import lru_cache

from nesy.errors import NesyError
from nesy.logic.concepts import Concept
from nesy.logic.labels import Label

GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
"""`1,500` is a thousand and a half in some countries, and one and a half in others."""

_WORDS = {"false": 0, "true": 1, "f": 0, "t": 1, "no": 0, "yes": 1}
_WHOLE = re.compile(r"([-+]?[0-9]{1,18})(?:[.,]0*)?")
_SPACED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[\u00a0\u202f][0-9]{3})+(?:[.,][0-9]*)?")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]{1,18}(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,3})?")


def unquoted(cell: str) -> str:
    """Without Python's single quotes, or the one that marks text in a spreadsheet."""
    return cell.strip("'") if cell.startswith("'") else cell


def as_number(cell: str) -> int | float | None:
    """`1`, `1.0`, `1,00` or `1e0` as 1, and `0,5` as 0.5. None for anything else."""
    cell = unquoted(cell).replace("−", "-")
    if GROUPED.fullmatch(cell):
        return None
    if _SPACED.fullmatch(cell):
        cell = "".join(cell.split())
    if whole := _WHOLE.fullmatch(cell):
        return int(whole[1])
    if not _DECIMAL.fullmatch(cell) or math.isinf(number := float(cell.replace(",", "."))):
        return None
    return int(number) if number.is_integer() else number


@lru_cache(maxsize=1024)
def as_integer(cell: str) -> int | None:
    """A whole number, or a word such as `TRUE` or `no`. None for anything else."""
    number = as_number(cell)
    return number if isinstance(number, int) else _WORDS.get(unquoted(cell).lower())


def value_names(concept: Concept) -> Sequence[str]:
    """The names of a concept's values. Empty where they are only numbers."""
    return concept.type.values if concept.type and not concept.type.numeric else ()


def name_key(name: str) -> str:
    """One form for a value's name, in any letter case and however its accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def by_name(cell: str, concept: Concept) -> int | None:
    """The value that a cell names, in any letter case."""
    word, names = name_key(unquoted(cell)), value_names(concept)
    return next((value for value, name in enumerate(names) if name_key(name) == word), None)


def as_value(cell: str, concept: Concept) -> int:
    """A cell as a value of `concept`, by its name or its number."""
    if (value := by_name(cell, concept)) is not None:
        return value
    # Only digits number a named value: TRUE would be the "no" of "yes, no".
    number = as_number(cell) if (names := value_names(concept)) else as_integer(cell)
    if isinstance(number, int) and number in concept.numerals:
        # Among values named 1, 2 and many, a number is a name and not a place.
        named = any(map(str.isdecimal, names)) and not (concept.type and concept.type.numbers)
        value = by_name(str(number), concept) if named else concept.numerals.index(number)
    if value is None:
        raise concept.refuse(shown(cell), cell)
    return value


def unpack(cell: str) -> list[str]:
    """The values of a world written in one cell: `010`, `(0, 1, 0)` or `circle red`."""
    if (cell := unquoted(cell)).isdecimal():
        return list(cell)
    return [part.strip("'\"") for part in re.split(r"[,;\s]+", cell.strip("()[] "))]


def packed_world(cell: str, concepts: Sequence[Concept]) -> tuple[int, ...]:
    """A world that is written in one cell."""
    parts = unpack(cell)
    if len(parts) != len(concepts):
        dropped = len(parts) < len(concepts) and cell.isdecimal()
        hint = ". A spreadsheet may have dropped leading zeros." if dropped else ""
        raise NesyError(
            f"expected {len(concepts)} values, one for each concept, not {len(parts)}{hint}"
        )
    return tuple(map(as_value, parts, concepts))


def label_key(label: Label, tupled: bool = False) -> Hashable:
    """One form for a label and for the ways in which it is written."""
    text = unquoted(str(label).strip())
    # Among tuples, 1,0 is a pair and not a decimal.
    if tupled and re.search(r"[\s,;(\[]", text):
        return tuple(map(label_key, filter(None, re.split(r"[\s,;()\[\]'\"]+", text))))
    number = as_number(text)
    return _WORDS.get(folded(text), folded(text)) if number is None else number


def folded(text: str) -> str:
    """Text in which letter case, spacing and the way that accents are stored do not count."""
    return "".join(name_key(text).split())


def shown(cell: str) -> str:
    """A cell, for a message."""
    return repr(cell[:40]) if cell else "an empty cell"
