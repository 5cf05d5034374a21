"""A table's column that says which rows are for training, for validation and for testing."""

from nesy.logic.errors import NesyError
from nesy.logic.readers.cells import as_integer, as_number, as_side, shown, unquoted
from nesy.logic.readers.sheets import Sheet

TRAIN, VALIDATION, TEST = 0, 1, 2
"""Waterbirds and CelebA number their splits so."""

SPLIT_NAMES = ("split", "partition", "is_train")


def split_named(word: str) -> int:
    return {"train": TRAIN, "test": TEST}.get(as_side(unquoted(word)), VALIDATION)


def read_splits(sheet: Sheet, column: int) -> list[int]:
    """Each row's split: from a word, from 0, 1 and 2, or from a yes or no under `is_train`."""
    if sheet.name(column).casefold() == "is_train":
        return sheet.read(column, _is_train)
    if any(as_number(cell) is None for cell in set(sheet.columns[column]) - {""}):
        return sheet.read(column, split_named)
    splits = sheet.read(column, _numbered)
    if len(found := set(splits)) == 2:
        raise sheet.header_fault(
            f"the column {sheet.name(column)} has only {min(found)} and {max(found)}, which does "
            "not say which rows are for training. Write train, val and test there, or 0, 1 and 2."
        )
    return splits


def _numbered(cell: str) -> int:
    if (number := as_integer(cell)) not in (TRAIN, VALIDATION, TEST):
        raise NesyError(f"a split is 0 for train, 1 for val or 2 for test, not {shown(cell)}")
    return number


def _is_train(cell: str) -> int:
    if (number := as_integer(cell)) not in (0, 1):
        raise NesyError(f"is_train is 1 or 0, or true or false, not {shown(cell)}")
    return TRAIN if number else TEST
