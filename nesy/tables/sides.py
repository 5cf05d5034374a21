"""The columns that say which rows are for training, and which rows belong together."""

import re
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from nesy.errors import NesyError
from nesy.logic.spelling import as_integer, folded, shown, unquoted
from nesy.tables.names import SPLIT_NAMES
from nesy.tables.table import Array, Table
from nesy.tables.values import is_blank

TRAIN, VALIDATION, TEST = 0, 1, 2
"""Waterbirds and CelebA number their splits so."""

LEFT_OUT = -1
SIDE_NAMES = {TRAIN: "train", VALIDATION: "val", TEST: "test", LEFT_OUT: "id_test"}

NONE = "none"
"""In place of a column's name, it says that the table has no split, or no unit."""

_WORDS = r"(?:(train(?:ing)?)|(val|valid|validation|dev|eval)|(test(?:ing)?|hold_?out|held_?out))"
_SIDE = re.compile(rf"(?:(?:id|ood|public|private)_)?{_WORDS}(?:_(?:[a-z]|id|ood|set|.*matched))?")
_FLAG = re.compile(
    rf"(?=(?:is|in|for)|.*(?:flag|set|mask)$)(?:(?:is|in|for)_?)?{_WORDS}(?:_?[a-z]+)?"
)
_MAY_BE_SPLITS = ("set", "subset", "dataset", "fold", "phase", "stage", "usage")
_FEW_WORDS = 12
_PERSON = (
    "patient|subject|speaker|participant|person|user|author|writer|customer|student|respondent"
)
_UNIT = re.compile(
    rf"(?:.*_)?(?:(?:{_PERSON})_?(?:id|no|nb?r|num|number|name)?|u?u?id|(?:p|pat|u?subj)id|mrn)"
)
_FEW_UNITS = 10
_BLANK_UNITS = 0.05


def side_named(word: str, pattern: re.Pattern[str] = _SIDE) -> int | None:
    match = pattern.fullmatch(_snake_case(unquoted(word)))
    return match.lastindex - 1 if match and match.lastindex else None


def split_columns(table: Table, named: str | None = None, taken: Collection[str] = ()) -> list[str]:
    """The column that is `named`, or else each that holds names of splits or is a flag for one."""
    if named is not None:
        return [] if named.casefold() == NONE else [table.column(named)]
    if not (columns := plain_splits(table, taken)):
        _refuse_bare_flag(table, taken)
    return columns


def plain_splits(table: Table, taken: Collection[str] = ()) -> list[str]:
    """The columns that can only be splits."""
    columns = []
    for column, dtype in table.frame.dtypes.items():
        name = _snake_case(column := str(column))
        if column in taken:
            continue
        has_split_word = not set(SPLIT_NAMES).isdisjoint(name.split("_"))
        if name in SPLIT_NAMES:
            is_split = any(table.spellings(column))
        elif _FLAG.fullmatch(name):
            is_split = _numbers(table, column) in ({0, 1}, {0}, {1})
        elif has_split_word and _numbers(table, column) <= {TRAIN, VALIDATION, TEST}:
            is_split = len(table.spellings(column)) > 1
        else:
            is_split = dtype.kind == "O" and _names_sides(table, column)
        if is_split:
            columns.append(column)
    return columns


def _refuse_bare_flag(table: Table, taken: Collection[str]) -> None:
    """A column `test` of 0 and 1 may mark test rows, or hold the result of a medical test."""
    for column in table.columns:
        is_bare = column not in taken and side_named(column) in (TRAIN, TEST)
        if is_bare and _numbers(table, column) == {0, 1}:
            raise table.header_fault(
                f"the column {column} may mark a split, or be data. Say --split {column}, or "
                "--split none."
            )


def read_sides(table: Table, columns: Sequence[str]) -> Array:
    """Each row's split. With no column, every row is for training."""
    allowed = np.ones((len(table), 3), bool)
    for column in columns:
        allowed &= _allowed(table, column)
    if not (agreed := allowed.any(1)).all():
        raise table.fault(
            int(agreed.argmin()),
            f"the columns {' and '.join(columns)} disagree on this row's split. "
            "Name the one to follow with --split.",
        )
    # A row that a flag only keeps out of training is for testing.
    preferred = [TRAIN, TEST, VALIDATION]
    sides = np.asarray(np.take(preferred, allowed[:, preferred].argmax(1)), np.int8)
    # WILDS scores out of distribution. Pooled with those rows, the others would hide a failure.
    for column in columns:
        within = table.read(column, lambda cell: _snake_case(cell) in ("id_test", "test_id"), bool)
        if (sides[~within] == TEST).any():
            sides[within] = LEFT_OUT
    return sides


def unit_column(
    table: Table, named: str | None, taken: Collection[str], sides: Array
) -> str | None:
    """The column that is `named`, or else an id that repeats. Of nested ids, it is the widest."""
    if named is not None:
        return None if named.casefold() == NONE else _filled(table, table.column(named))
    candidates = {}
    for column in table.columns:
        name = _snake_case(column)
        if column in taken or not _UNIT.fullmatch(name):
            continue
        units = read_units(table, column)
        if re.search(_PERSON, name):
            is_unit = 1 < len(np.unique(units)) < len(table) or _lacks_ids(table, column)
        else:
            # Tables that were joined may each count their rows from 0.
            repeats = len(np.unique(np.c_[units, sides], axis=0)) < len(table)
            codes = (table.coded(other)[0] for other in taken)
            is_code = any(_decides(units, other) and _decides(other, units) for other in codes)
            is_unit = repeats and not is_code and len(table.spellings(column)) >= _FEW_UNITS
        if is_unit:
            candidates[column] = units
    widest = min(candidates, key=lambda column: len(np.unique(candidates[column])), default=None)
    for column, units in candidates.items():
        if widest and not _decides(units, candidates[widest]):
            raise table.header_fault(
                f"both {widest} and {column} repeat, and either may be what must stay on one side "
                "of the split. Name it with --unit, or say --unit none."
            )
    return widest and _filled(table, widest)


def _filled(table: Table, column: str) -> str:
    if _lacks_ids(table, column):
        raise table.header_fault(
            f"{column} is blank in many rows, which may belong with others. Fill it in or, if the "
            "rows are independent, say --unit none."
        )
    return column


def read_units(table: Table, column: str) -> Array:
    """A number for each row's unit. A row with a blank is a unit of its own."""
    numbers: dict[object, int] = {}

    def number(cell: str) -> int:
        key = cell.casefold().removesuffix(".0")
        return -1 if is_blank(cell) else numbers.setdefault(key, len(numbers))

    units = table.read(column, number)
    return np.where(units < 0, len(numbers) + np.arange(len(table)), units)


def _snake_case(name: str) -> str:
    return re.sub(r"[\s.-]+|(?<=[a-z])(?=[A-Z])", "_", name.strip()).casefold()


def _numbers(table: Table, column: str) -> set[int | None]:
    return {as_integer(cell) for cell in table.spellings(column) if cell}


def _names_sides(table: Table, column: str) -> bool:
    """Some rows may name none. Those are then refused, and the split is not passed over."""
    sample = set(table.sample(column))
    if len(sample) > _FEW_WORDS:
        return False
    words = table.spellings(column)
    sides = set(map(side_named, words)) - {None}
    if _snake_case(column) in _MAY_BE_SPLITS:
        return bool(sides)
    return len(sides) > 1 and len(set(map(folded, words))) <= _FEW_WORDS


def _allowed(table: Table, column: str) -> Array:
    """The splits that each row may be in, going by one column: (rows, 3)."""
    numbers = _numbers(table, column)
    name = _snake_case(column)
    flagged = side_named(name, _FLAG) if _FLAG.fullmatch(name) else side_named(name)
    if flagged is not None and numbers <= {0, 1}:
        return table.read(column, partial(_flag, column, flagged), bool)
    is_numbered = None not in numbers
    sides = table.read(column, partial(_side, column, is_numbered))
    if is_numbered and len(numbers) == 2:
        raise table.header_fault(
            f"the column {column} has only {sides.min()} and {sides.max()}, which does not say "
            "which rows are for training. Write train, val and test there, or 0, 1 and 2."
        )
    return np.eye(3, dtype=bool)[sides]


def _flag(column: str, side: int, cell: str) -> list[bool]:
    if as_integer(cell) is None:
        raise NesyError(f"{column} is 1 or 0, or true or false, not {shown(cell)}")
    if not as_integer(cell):
        return [other != side for other in range(3)]
    # Validation rows may have been cut from the training set.
    return [side == TRAIN, side != TEST, side == TEST]


def _side(column: str, is_numbered: bool, cell: str) -> int:
    side = as_integer(cell) if is_numbered else side_named(cell)
    if side is None or side not in (TRAIN, VALIDATION, TEST):
        raise NesyError(
            f"a split is train, val or test, or 0, 1 or 2, not {shown(cell)}. If the column "
            f"{column} is no split, name another with --split, or say --split none."
        )
    return side


def _lacks_ids(table: Table, column: str) -> bool:
    return bool(_BLANK_UNITS < table.read(column, is_blank, bool).mean() < 1)


def _decides(first: Array, second: Array) -> bool:
    """Do rows that agree in `first` always agree in `second`?"""
    _, rows, indices = np.unique(first, return_index=True, return_inverse=True)
    return bool((second[rows][indices] == second).all())
