"""A table of predictions as tensors, with an account of what each column was taken for."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from nesy.auditing.evidence import Column, Role, first_unnormalised
from nesy.datasets import cells
from nesy.logic import Concept, NesyError, Program
from nesy.logic.readers.cells import as_integer, as_value, by_name, label_key, shown
from nesy.logic.readers.sheets import Sheet


class Reader:
    """Reads one sheet. No column can be taken twice."""

    def __init__(self, sheet: Sheet, program: Program) -> None:
        self.sheet, self.program = sheet, program
        self._taken: dict[int, tuple[Role, str]] = {}
        self.notes: dict[str, str] = {}
        """One for each subject."""

    @property
    def columns(self) -> tuple[Column, ...]:
        """Every column, in the order of the file."""
        places = range(len(self.sheet.header)) if self.sheet.header else self.sheet.columns
        unused: tuple[Role, str] = ("not used", "not used")
        return tuple(Column(self.sheet.name(p), *self._taken.get(p, unused)) for p in places)

    def take(self, column: int, role: Role, meaning: str) -> None:
        if column in self._taken:
            raise self.sheet.header_fault(
                f"the column {self.sheet.name(column)!r} cannot be both the "
                f"{self._taken[column][1]} and the {meaning}"
            )
        self._taken[column] = role, meaning

    def free(self, names: Sequence[str]) -> list[int]:
        """The columns with any of these names that are not yet taken."""
        found = dict.fromkeys(map(self.sheet.column, names))
        return [column for column in found if column is not None and column not in self._taken]

    def only(self, names: Sequence[str], what: str, flag: str) -> int | None:
        """The column with one of these names. If there are several, they must agree."""
        found = self.free(names)
        for other in found[1:]:
            if self.sheet.read(other, label_key) != self.sheet.read(found[0], label_key):
                raise self.sheet.header_fault(
                    f"both {self.sheet.name(found[0])!r} and {self.sheet.name(other)!r} could be "
                    f"{what}, and they differ. Say which with {flag}."
                )
        return found[0] if found else None

    def numbers(self, column: int) -> Tensor:
        """Probabilities, also as `0,25`, `25%` or `TRUE`."""
        try:
            found = np.fromiter(map(float, self.sheet.columns[column]), np.float64)
        except ValueError:
            found = np.array(self.sheet.read(column, partial(_number, self.sheet.name(column))))
        if len(rows := np.flatnonzero(~np.isfinite(found))):
            cell = self.sheet.columns[column][rows[0]]
            raise self.sheet.fault(rows[0], _no_probability(self.sheet.name(column), cell))
        return torch.from_numpy(found)

    def shares(self, columns: Sequence[int], what: str, outcomes: Sequence[str]) -> Tensor:
        """A distribution in each row. A lone column is one of two outcomes, and comes second."""
        for column, outcome in zip(columns, outcomes, strict=True):
            self.take(column, "predictions", f"predicted probability of {outcome}")
        return self.checked([self.numbers(column) for column in columns], what)

    def checked(self, parts: list[Tensor], what: str) -> Tensor:
        shares = torch.stack(parts if parts[1:] else [1 - parts[0], parts[0]], 1)
        if (row := first_unnormalised(shares)) is not None:
            message = f"the probabilities of {what} must each be from 0 to 1, and sum to 1"
            hint = "Convert logits first. If a concept has more values, set --values."
            raise self.sheet.fault(row, f"{message}. {hint}")
        return shares

    def single(self, column: int, concept: Concept) -> Tensor:
        """One column as a distribution: predicted values or, for a bit, the probability of 1."""
        named = any(by_name(cell, concept) is not None for cell in set(self.sheet.columns[column]))
        if concept.values == 2 and (not named or concept.numerals == (1, 0)):
            one = place_of_one(concept)
            return self.checked([self.numbers(column)], concept.name)[:, [1 - one, one]]
        values = self.sheet.read(column, partial(as_value, concept=concept))
        return torch.eye(concept.values, dtype=torch.float64)[torch.tensor(values)]

    def worlds(self, columns: Sequence[int | None]) -> Tensor:
        """True values, from a column for each concept that has one."""
        for column, name in zip(columns, self.program.names, strict=True):
            if column is not None:
                self.take(column, "true concepts", f"true value of {name}")
        return cells.read_worlds(self.sheet, columns, self.program)

    def labels(self, columns: Sequence[int]) -> Tensor:
        """True labels, from one column or one for each part. Some may be blank or impossible."""
        for part, column in enumerate(columns, 1):
            self.take(column, "labels", "true label" + f", part {part}" * (len(columns) > 1))
        labels, note = cells.read_noisy_labels(self.sheet, columns, self.program)
        if note:
            self.notes["impossible"] = note
        return labels


def place_of_one(bit: Concept) -> int:
    """The value whose probability a lone column holds. A network may list 1 before 0."""
    return 0 if bit.numerals == (1, 0) else 1


def _number(name: str, cell: str) -> float:
    try:
        return float(cell.replace(",", ".").removesuffix("%")) / (100 if cell[-1:] == "%" else 1)
    except ValueError:
        if (whole := as_integer(cell)) is None:
            raise NesyError(_no_probability(name, cell)) from None
        return float(whole)


def _no_probability(name: str, cell: str) -> str:
    return f"{name} takes a probability, not {shown(cell)}"
