"""A table's column of classes, whose values are whatever the user wrote there."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import torch
from torch import Tensor

from nesy.logic import NesyError
from nesy.logic.readers.cells import as_number, label_key, shown, unquoted
from nesy.logic.readers.sheets import Sheet

MISSING = -1

# "none" and −1 are values here: a cue may be "none", and CelebA writes −1 for false.
_BLANK = re.compile(r"|nan|<?#?n/?a>?|null|\?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's values, with numbers first and in order, and each row's place among them."""

    column: str
    values: tuple[str, ...]
    indices: Tensor
    """`MISSING` where a cell is blank."""
    notes: tuple[str, ...]

    @classmethod
    def read(cls, sheet: Sheet, name: str) -> "Categories":
        """Spellings such as `Land` and `land`, or `1` and `1.0`, are one value."""
        name = sheet.name(column := sheet.place(name))
        spellings, blanks = defaultdict[Hashable, list[str]](list), list[str]()
        for cell, _ in Counter(sheet.columns[column]).most_common():
            (blanks if _BLANK.fullmatch(cell) else spellings[label_key(cell)]).append(cell)
        if not spellings:
            raise sheet.header_fault(f"the column {name} is blank in every row")
        found = [spellings[key] for key in sorted(spellings, key=lambda k: (isinstance(k, str), k))]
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
        """Which of the values a cell of another column names."""
        keys = [label_key(value) for value in self.values]
        if label_key(cell) not in keys:
            raise NesyError(
                f"{shown(cell)} is not a value of {self.column}, which has "
                f"{', '.join(self.values[:12])}. A prediction is a label, not a score."
            )
        return keys.index(label_key(cell))


def _plain(cell: str) -> str:
    return unquoted(cell) if (number := as_number(cell)) is None else str(number)
