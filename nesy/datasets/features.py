"""Columns of numbers in a table, as the inputs of a network."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesy.logic import NesyError, Program
from nesy.logic.concepts import natural_order
from nesy.logic.readers.cells import GROUPED, as_integer, as_number, shown
from nesy.logic.readers.sheets import Sheet

Features = tuple[tuple[str, ...], ...]
"""For each input, the names of its columns."""

_CHANCE = 20
"""Rows from which a column that equals an answer is no accident."""


def pick(
    program: Program, patterns: str, header: Sequence[str], taken: Collection[str]
) -> Features:
    """The columns that `patterns` match. In a pattern, `{}` is the name of each input in turn.

    None may be among the `taken` names, which are those of the labels and the true concepts.
    """
    if len(program.inputs) > 1 and "{}" not in patterns:
        raise NesyError(
            f"{program.name} has the inputs {', '.join(program.inputs)}, and each needs features "
            "of its own. Put {} for an input's name in the pattern, as in '{}_*'."
        )
    found = tuple(matching(patterns.replace("{}", name), header, taken) for name in program.inputs)
    if len(counts := {len(names) for names in found}) > 1:
        raise NesyError(
            f"every input needs the same number of features, and not from {min(counts)} to "
            f"{max(counts)}"
        )
    return found


def read_features(sheet: Sheet, features: Features) -> Tensor:
    """Shape (rows, inputs, features)."""
    exact = {sheet.name(column): column for column in sheet.columns}
    if len(exact) < len(sheet.columns):
        exact = {}  # Some name is there twice, which `place` reports if it is a feature's.
    numbers = np.empty((len(sheet), len(features), len(features[0])), np.float32)
    for i, names in enumerate(features):
        for j, name in enumerate(names):
            numbers[:, i, j] = _numbers(sheet, exact[name] if name in exact else sheet.place(name))
    return torch.from_numpy(numbers)


def check_no_answers(inputs: Tensor, names: Features, answers: Mapping[str, Tensor]) -> None:
    """Refuse a feature that equals one of the `answers`, in which NaN is unknown."""
    columns, listed = inputs.flatten(1), [name for some in names for name in some]
    for words, values in answers.items():
        known = ~values.isnan()
        if known.sum() >= _CHANCE and len(values[known].unique()) > 1:
            same = ((columns == values[:, None]) | ~known[:, None]).all(0).nonzero()
            if len(same):
                raise NesyError(
                    f"the feature {listed[int(same[0])]} equals {words} in every example, so the "
                    "network would be given the answer. Leave it out."
                )


def answers_of(program: Program, labels: Tensor, worlds: Tensor) -> dict[str, Tensor]:
    """The label, or each of its parts, and each true concept, as numbers."""
    found, parts = {}, list[tuple[Any, ...]]()
    if program.relation:
        found = {f"part {i} of the label": part.float() for i, part in enumerate(labels.T, 1)}
    else:
        parts = [label if isinstance(label, tuple) else (label,) for label in program.labels]
    for i in range(min(map(len, parts), default=0)):
        values = [p[i] if isinstance(p[i], int | float) else n for n, p in enumerate(parts)]
        column = torch.tensor(values, dtype=torch.float32)[labels.clamp_min(0)]
        words = f"part {i + 1} of the label" if len(parts[0]) > 1 else "the label"
        found[words] = column.masked_fill(labels < 0, math.nan)
    for name, column in zip(program.names, worlds.T, strict=True):
        found[f"the true value of {name}"] = column.float().masked_fill(column < 0, math.nan)
    return found


def matching(patterns: str, header: Sequence[str], taken: Collection[str]) -> tuple[str, ...]:
    """One input's columns, in an order that does not depend on the table's."""
    found: list[str] = []
    for pattern in filter(None, map(str.strip, patterns.split(","))):
        wanted = pattern.casefold()
        names = [n for n in header if n.casefold() == wanted] or [
            n for n in header if n and fnmatchcase(n.casefold(), wanted)
        ]
        if not names:
            listed = ", ".join(repr(name[:30]) for name in header[:30])
            raise NesyError(
                f"no column matches the feature {pattern!r}. The columns are: {listed}."
            )
        found += natural_order(names)
    if not found:
        raise NesyError("the features name no column. Give names or patterns, as in 'f*'.")
    check_not_taken(found, taken, patterns)
    return (*dict.fromkeys(found),)


def check_not_taken(features: Iterable[str], taken: Collection[str], patterns: str) -> None:
    answers = {name.casefold() for name in taken}
    if leaks := [name for name in features if name.casefold() in answers]:
        raise NesyError(
            f"the column {leaks[0]!r} holds a label, a true concept or the split, and cannot be a "
            f"feature too. Narrow the pattern {patterns!r}."
        )


def _numbers(sheet: Sheet, column: int) -> np.ndarray:
    try:
        numbers = np.fromiter(map(float, sheet.columns[column]), np.float64)
        if (np.abs(numbers) < 1e38).all():
            return numbers
    except ValueError:
        pass
    # A cell such as 0,25 shows how to read 1,500 in the same column.
    commas = any("," in cell and not GROUPED.fullmatch(cell) for cell in sheet.columns[column])
    return np.array(sheet.read(column, partial(_number, sheet.name(column), commas)))


def _number(name: str, decimal_commas: bool, cell: str) -> float:
    number = as_number(cell.replace(",", ".") if decimal_commas else cell)
    number = as_integer(cell) if number is None else number
    if GROUPED.fullmatch(cell) and not decimal_commas:
        raise NesyError(f"in the feature {name}, the comma of {cell!r} may mark thousands or not")
    if number is None or abs(number) >= 1e38:
        raise NesyError(f"the feature {name} must be a number, not {shown(cell)}")
    return number
