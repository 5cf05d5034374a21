"""The labels of a truth table, among which equal numbers are one however they are written."""

import re
from collections.abc import Hashable

from nesy.errors import NesyError, first_few
from nesy.logic.labels import Label, label_order
from nesy.logic.spelling import GROUPED, as_integer, as_number, folded, unquoted
from nesy.tables.table import Array, Table
from nesy.tables.values import is_blank


def read_truth_labels(table: Table, column: str) -> tuple[Array, list[str]]:
    """Each row's label, and notes that say what was read.

    Texts that differ only in case and spacing are one label. The labels are numbers if all of them
    are. Otherwise each is text, as it is first spelled.
    """
    numbers = {cell: _number(unquoted(cell)) for cell in table.spellings(column)}
    words = [cell for cell, number in numbers.items() if number is None]
    # TRUE is 1 among numbers. Beside other text, a T or a "no" is just a word.
    numeric = all(cell.isalpha() and as_integer(cell) is not None for cell in words)
    meant: dict[str, Label] = {}
    spellings: dict[Hashable, str] = {}
    for cell, number in numbers.items():
        if numeric:
            meant[cell] = (as_integer(cell) or 0) if number is None else number
        else:
            key = folded(unquoted(cell)) if number is None else number
            meant[cell] = spellings.setdefault(key, unquoted(cell))
    commas = any("," in cell and number is not None for cell, number in numbers.items())

    def label(cell: str) -> Label:
        if is_blank(cell) or (cell.casefold() == "na" and len(words) == 1):
            raise NesyError("the label is missing")
        if GROUPED.fullmatch(grouped := cell.replace(".", ",")):
            whole = int(grouped.replace(",", ""))
            decimal = float(grouped.replace(",", "."))
            if {whole, decimal} & {*numbers.values()} if "," in cell else commas:
                raise NesyError(
                    f"the label {cell!r} may be {whole} or {decimal:g}. Write one of those."
                )
        return meant[cell]

    labels = table.read(column, label, object)
    ordered = sorted(set(meant.values()), key=label_order)
    notes = [f"The labels are {first_few(repr(label)[:40] for label in ordered)}."]
    if merged := [cell for cell in words if not numeric and meant[cell] != unquoted(cell)]:
        same = str(meant[merged[0]])
        notes.append(f"Case and spaces do not count, so {merged[0][:40]!r} is {same[:40]!r}.")
    if not numeric and len(words) < len(numbers):
        line = table.lines[table.cells(column).index(words[0])]
        notes.append(
            f"Some are numbers, but line {line} has {words[0][:40]!r}, which is read as a label of "
            "its own. Check that it is no slip."
        )
    return labels, notes


def _number(cell: str) -> int | float | None:
    # In a string of bits, 01 is not 1.
    return None if re.fullmatch(r"0[0-9]+", cell) else as_number(cell)
