"""A column of labels or cues whose values no program declares, so the column must show them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from nesy.errors import NesyError
from nesy.logic.labels import UNKNOWN, Label
from nesy.logic.spelling import as_integer, as_number, folded, shown, unquoted
from nesy.tables.table import Array, Table
from nesy.tables.values import is_blank, may_be_blank

_COMMON = 10
"""Rows from which a value is no slip, and a lone near miss of it likely is."""


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's values, with numbers first and then words from a to z, and each row's index."""

    column: str
    values: tuple[str, ...]
    indices: Array
    """`UNKNOWN` where a cell is blank."""
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, table: Table, column: str, declared: Collection[Label] = ()) -> "Categories":
        """Spellings such as `Land` and `land`, or `1` and `1.0`, are one value.

        What is `declared` is no blank.
        """
        codes, spellings = table.coded(column)
        counts: Counter[str] = Counter()
        for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
            counts[spelling] += count
        blanks = _blanks(table, column, counts, {_key(str(label)) for label in declared})
        cells = [cell for cell, _ in counts.most_common() if cell not in blanks]
        if not cells:
            raise table.header_fault(f"the column {column} is blank in every row")
        # "yes" and 1 are one value in a column of truth values. T and F may be letters.
        truths = all(as_integer(cell) in (0, 1) and not _is_code(cell) for cell in cells)
        by_key = defaultdict[Hashable, list[str]](list)
        for cell in cells:
            by_key[as_integer(cell) if truths else _key(cell)].append(cell)
        alike = [by_key[key] for key in sorted(by_key, key=_order)]
        _check_slips(table, column, {some[0]: sum(counts[c] for c in some) for some in alike})
        index_of = {cell: index for index, some in enumerate(alike) for cell in some}
        indices = table.read(column, lambda cell: index_of.get(cell, UNKNOWN))
        notes = [
            f"In {column}, {' and '.join(map(shown, some[:4]))} are read as one value."
            for some in alike
            if len(some) > 1
        ]
        notes += [f"In {column}, {cell!r} is read as a blank." for cell in blanks if cell]
        return cls(column, tuple(_plain(some[0]) for some in alike), indices, tuple(notes))

    def cut(self, threshold: float | None) -> "Categories":
        """Shares, as of the annotators who said yes, become 1 from `threshold` up, and else 0."""
        if not self.holds_shares:
            return self
        if threshold is None:
            raise NesyError(
                f"the column {self.column} holds shares from 0 to 1, and not classes. Say where to "
                "cut them, as in --threshold 0.5. If they are classes, give them names."
            )
        above = np.array([(as_number(value) or 0) >= threshold for value in self.values], int)
        indices = np.where(self.indices == UNKNOWN, UNKNOWN, above[self.indices])
        note = f"{self.column} is 1 where its share is at least {threshold:g}."
        return Categories(self.column, ("0", "1"), indices, (note,))

    @property
    def holds_shares(self) -> bool:
        numbers = [as_number(value) for value in self.values]
        inside = all(number is not None and 0 <= number <= 1 for number in numbers)
        return inside and any(isinstance(number, float) for number in numbers)

    def index(self, cell: str) -> int:
        """Which of the values a prediction names. `UNKNOWN` for a class that no row has."""
        keys = [_key(value) for value in self.values]
        if _key(cell) in keys:
            return keys.index(_key(cell))
        if is_blank(cell):
            raise NesyError("the prediction is blank")
        truths = [as_integer(value) for value in self.values]
        if truths in ([0, 1], [1, 0]) and as_integer(cell) in truths:
            return truths.index(as_integer(cell))
        if isinstance(as_number(cell), float):
            raise NesyError(f"a prediction is a value of {self.column}, not a score like {cell}")
        return UNKNOWN


def labels_in(
    table: Table, columns: Sequence[str], declared: Collection[Label] = ()
) -> list[Label]:
    """The different labels in these columns."""
    values = [v for column in columns for v in Categories.read(table, column, declared).values]
    return as_labels(list({_key(value): value for value in values}.values()))


def as_labels(values: Sequence[str]) -> list[Label]:
    """Different values as numbers, if all are numbers and stay different so. Else as text."""
    numbers = [None if _is_code(value) and len(value) > 1 else as_number(value) for value in values]
    if len(values) <= 2 and not any(map(_is_code, values)):
        numbers = [as_integer(v) if n is None else n for v, n in zip(values, numbers, strict=True)]
    distinct = [number for number in dict.fromkeys(numbers) if number is not None]
    return [*distinct] if len(distinct) == len(values) else [*values]


def _blanks(table: Table, column: str, counts: Counter[str], declared: set[Hashable]) -> list[str]:
    """`NA`, `none`, `-` and −1 are values or blanks, by the company that they keep."""
    others = [cell for cell in counts if not may_be_blank(cell)]
    words = [cell for cell in others if as_number(cell) is None and as_integer(cell) is None]
    numbers = {as_number(cell) for cell in others}
    is_value: dict[Hashable, bool] = {
        "na": any(len(word) == 2 and word.isalpha() for word in words),  # Beside EU, a region.
        "none": bool(words),
        "-": "+" in words,
        -1: len(numbers) < 3 or numbers != set(range(len(numbers))),
    }
    blanks = [c for c in counts if may_be_blank(c) and not is_value.get(_key(c))]
    blanks = [cell for cell in blanks if _key(cell) not in declared]
    minus_ones = sum(counts[cell] for cell in blanks if _key(cell) == -1)
    if 2 * minus_ones * len(numbers) > sum(counts[cell] for cell in others):
        raise table.header_fault(
            f"in the column {column}, -1 is common, and may be a class or may mean that there is "
            "none. Leave those cells blank, or give the class another number."
        )
    return blanks


def _check_slips(table: Table, column: str, counts: dict[str, int]) -> None:
    """A slip would be a class of its own, with an accuracy of 0."""
    common = {folded(value): value for value, count in counts.items() if count >= _COMMON}
    words = [key for key in common if key.isalpha()]
    for value in (value for value, count in counts.items() if count < _COMMON):
        meant = [key for key in [folded(value).strip(".,;:!`'\"")] if key in common]
        if counts[value] == 1 and value.isalpha():
            meant += get_close_matches(folded(value), words, 1, 0.88)
        if meant:
            raise table.fault(
                table.cells(column).index(value),
                f"in {column}, {shown(value)} is likely a slip for {shown(common[meant[0]])}. "
                "Correct it or, if it is a value of its own, give it a name that differs more.",
            )


def _is_code(cell: str) -> bool:
    """A letter, or bits such as 01, neither of which is a number or a truth value."""
    return bool(re.fullmatch(r"[^\W\d_]|0[0-9]+", cell))


def _key(cell: str) -> int | str:
    """Fractions stay text, since the versions 1.1 and 1.10 differ."""
    number = as_number(cell)
    return number if isinstance(number, int) and not _is_code(cell) else folded(unquoted(cell))


def _order(key: Hashable) -> tuple[bool, float, str]:
    number = as_number(str(key))
    return number is None, number or 0, str(key)


def _plain(cell: str) -> str:
    return str(_key(cell)) if isinstance(_key(cell), int) else unquoted(cell)
