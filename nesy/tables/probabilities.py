"""A truth table that has a column of probabilities for each label."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from nesy.errors import NesyError
from nesy.logic.diagrams.chances import Chances
from nesy.logic.labels import Label
from nesy.logic.spelling import as_integer, as_number, label_key
from nesy.tables.categories import as_labels
from nesy.tables.names import LABEL_NAMES
from nesy.tables.table import Array, Table
from nesy.tables.values import read_numbers

_HEADING = re.compile(
    r"(?:p|pr|prob|probability) ?\((?:(?:label|y) ?= ?)?(.+?)(?: ?\| ?c)?\)"
    r"|(?:(?:p|pr|prob|probability)[_ ])(?:(?:label|y)[_=])?(.+)|(?:label|y) ?[_=] ?(.+)|p(\d+)",
    re.IGNORECASE,
)
_OF_ONE = ("p", "pr", "prob", "probability")


def heading(label: Label) -> str:
    """The name of the column with a label's probability."""
    return f"p({str(label).replace(' ', '') if isinstance(label, tuple) else label})"


def probability_columns(table: Table, concepts: Collection[str]) -> dict[str, str]:
    """Each such column, and its label as it is written. Concepts may be named `p1` and `p2` too."""
    free = [column for column in table.columns if column not in concepts]
    graded = [column for column in free if any(map(_is_fraction, table.spellings(column)))]
    matches = {column: _HEADING.fullmatch(column) for column in free}
    named = {column: match[match.lastindex or 0] for column, match in matches.items() if match}
    is_outright = all("(" in column for column in named) and len(named) > 1
    if is_outright or named.keys() & graded:
        return named
    if table.find(*LABEL_NAMES) in free or table.header_line is None:
        return {}
    if len(graded) == 1 and graded[0].casefold() in _OF_ONE:
        return {graded[0]: "1"}
    # Under bare labels, only their sums show that they are probabilities.
    last = free[free.index(graded[0]) :] if graded[1:] else []
    with suppress(NesyError):
        if last and (np.abs(_shares(table, last).sum(1) - 1) < 0.03).mean() >= 0.5:
            return {column: column for column in last}
    return {}


def read_chances(table: Table, headings: dict[str, str]) -> tuple[Array, list[str]]:
    """Each row's `Chances`, and a note. A column of labels beside them must give the likeliest."""
    words = list(headings.values())
    shares = _shares(table, list(headings))
    if len(words) == 1:
        is_bit = as_integer(words[0]) in (0, 1)
        words = [str(as_integer(words[0]))] if is_bit else words
        words.append(str(1 - int(words[0])) if is_bit else f"not {words[0]}")
        shares = np.c_[shares, 1 - shares]
    labels = _labels(words)
    if len(set(labels)) < len(labels):
        raise table.header_fault("two columns give the probability of the same label")
    rows = np.empty(len(table), object)
    for row, own in enumerate(shares.tolist()):
        try:
            rows[row] = Chances.checked(dict(zip(labels, own, strict=True)))
        except NesyError as error:
            raise table.fault(row, str(error)) from None
    if column := table.find(*LABEL_NAMES):
        for row, cell in enumerate(table.cells(column)):
            likeliest = np.flatnonzero(shares[row] == shares[row].max())
            if label_key(cell) not in [label_key(words[index]) for index in likeliest]:
                raise table.fault(
                    row,
                    f"{column} is {cell!r}, which is not the likeliest by the probabilities. "
                    "Keep the labels or the probabilities, and not both.",
                )
    listed = ", ".join(map(str, labels[:12]))
    return rows, [f"Each row gives the probabilities of the labels {listed}."]


def _shares(table: Table, columns: Sequence[str]) -> Array:
    return np.stack([read_numbers(table, column, "probability") for column in columns], 1)


def _is_fraction(cell: str) -> bool:
    number = as_number(cell.removesuffix("%").strip())
    return number is not None and 0 < number < (100 if cell.endswith("%") else 1)


def _labels(words: Sequence[str]) -> list[Label]:
    if all(re.fullmatch(r"\(.*,.*\)", word) for word in words):
        rows = ([part.strip(" '") for part in word[1:-1].split(",") if part] for word in words)
        return [
            tuple(part if as_number(part) is None else as_labels([part])[0] for part in row)
            for row in rows
        ]
    return as_labels(words)
