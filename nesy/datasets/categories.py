"""A table's column of classes, whose values are whatever the user wrote there."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import torch
from torch import Tensor

from nesy.logic import NesyError
from nesy.logic.readers.cells import as_integer, as_number, folded, shown, unquoted
from nesy.logic.readers.sheets import Sheet

MISSING = -1

# "none" and −1 are values here: a cue may be "none", and CelebA writes −1 for false.
_BLANK = re.compile(r"|nan|<?#?n/?a>?|null|\?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's values, with numbers first and then words from a to z, and each row's place."""

    column: str
    values: tuple[str, ...]
    indices: Tensor
    """`MISSING` where a cell is blank."""
    notes: tuple[str, ...]

    @classmethod
    def read(cls, sheet: Sheet, name: str) -> "Categories":
        """Spellings such as `Land` and `land`, or `1` and `1.0`, are one value."""
        name = sheet.name(column := sheet.place(name))
        cells = [cell for cell, _ in Counter(sheet.columns[column]).most_common()]
        blanks = [cell for cell in cells if _BLANK.fullmatch(cell)]
        if not (cells := [cell for cell in cells if cell not in blanks]):
            raise sheet.header_fault(f"the column {name} is blank in every row")
        # "yes" and 1 are one value in a column of truth values. T and F may be letters.
        truths = all(as_integer(cell) in (0, 1) and not _is_letter(cell) for cell in cells)
        spellings = defaultdict[Hashable, list[str]](list)
        for cell in cells:
            spellings[as_integer(cell) if truths else _key(cell)].append(cell)
        found = [spellings[key] for key in sorted(spellings, key=_order)]
        places = {cell: place for place, cells in enumerate(found) for cell in cells}
        indices = torch.tensor([places.get(cell, MISSING) for cell in sheet.columns[column]])
        notes = [
            f"In {name}, {' and '.join(map(shown, cells[:4]))} are read as one value."
            for cells in found
            if len(cells) > 1
        ]
        notes += [f"In {name}, {cell!r} is read as a blank." for cell in blanks if cell]
        return cls(name, tuple(_plain(cells[0]) for cells in found), indices, tuple(notes))

    def place(self, cell: str) -> int:
        """Which of the values a prediction names. `MISSING` for a class that no row has."""
        if _BLANK.fullmatch(cell):
            raise NesyError("the prediction is blank")
        if _key(cell) in (keys := [*map(_key, self.values)]):
            return keys.index(_key(cell))
        truths = [*map(as_integer, self.values)]
        if truths in ([0, 1], [1, 0]) and as_integer(cell) in truths:
            return truths.index(as_integer(cell))
        if isinstance(as_number(cell), float):
            raise NesyError(f"a prediction is a value of {self.column}, not a score like {cell}")
        return MISSING


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isalpha()


def _key(cell: str) -> int | str:
    """Fractions stay text, since the versions 1.1 and 1.10 differ."""
    number = as_number(cell)
    return number if isinstance(number, int) else folded(unquoted(cell))


def _order(key: Hashable) -> tuple[bool, float, str]:
    number = as_number(str(key))
    return number is None, number or 0, str(key)


def _plain(cell: str) -> str:
    return str(key) if isinstance(key := _key(cell), int) else unquoted(cell)
