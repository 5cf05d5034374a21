"""Predictions in a table, or in numpy's files."""

import tempfile
import zipfile
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesy.auditing.evidence import Evidence, first_unnormalised, from_arrays
from nesy.datasets import cells
from nesy.datasets.columns import Row, read_columns
from nesy.logic import NesyError, Program
from nesy.logic.readers.files import fault
from nesy.logic.readers.sheets import as_integer
from nesy.metrics.predictions import TABLE_WORLDS
from nesy.metrics.readings import world_column

_VALUE_FORMS = ("{}_{}", "{}={}", "{} {}", "p({}={})", "p_{}_{}", "{}_p{}")
_PLAIN_FORMS = ("{}", "{}_pred", "pred_{}", "p_{}", "{}_prob")
_ANSWER = ("the predicted_label", "the label_confidence")


def read_evidence(program: Program, path: Path) -> Evidence:
    """A `.npy` array of predictions, a `.npz` that may add `worlds` and `labels`, or a table."""
    if path.suffix.lower() in (".npy", ".npz"):
        return _arrays(program, path)
    listed = program.world_count <= TABLE_WORLDS
    worlds = [world_column(world) for world in program.worlds()] if listed else []
    optional = {f"the {name}": [name] for name in worlds}
    required = {}
    for name, size in program.concepts:
        plain = [form.format(name) for form in _PLAIN_FORMS]
        each = {f"{name}={v}": [form.format(name, v) for form in _VALUE_FORMS] for v in range(size)}
        optional |= {name: plain, **each}
        last = [*each[f"{name}={size - 1}"], *each[f"{name}=0"]]
        required[f"any {name}"] = [plain[0], last[0], *plain[1:], *last[1:], *worlds[:1]]
    truth = {**cells.truth_columns(program), **cells.label_column(program)}
    rows = read_columns(path, required, {**optional, **truth, **{k: [k[4:]] for k in _ANSWER}})

    if worlds and f"the {worlds[0]}" in rows[0].cells:
        probabilities = _shares(path, rows, [f"the {name}" for name in worlds], "the worlds")
    else:
        parts = [_concept(path, rows, *concept) for concept in program.concepts]
        padded = torch.nn.utils.rnn.pad_sequence([part.T for part in parts], batch_first=True)
        probabilities = padded.permute(2, 0, 1)
    answers = None
    if rows[0].cells.keys() >= set(_ANSWER):
        sure = torch.tensor([_number(path, row, _ANSWER[1]) for row in rows], dtype=torch.float64)
        _checked(path, rows, torch.stack([1 - sure, sure], 1), "the label")
        answers = cells.read_labels(path, rows, program, _ANSWER[0]), sure
    return Evidence(probabilities, *_truth(path, rows, program), answers)


def read_frame(program: Program, frame: Any) -> Evidence:
    """A data frame with a table's columns."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "frame.csv"), index=False)
        try:
            return read_evidence(program, path)
        except NesyError as error:
            raise NesyError(str(error).replace(str(path), "the data frame")) from None


def read_truth(program: Program, path: Path) -> tuple[Tensor | None, Tensor | None]:
    """The true worlds and labels in a table of their own, such as the one that was predicted."""
    columns = {**cells.truth_columns(program), **cells.label_column(program)}
    names = [name for turn in zip_longest(*columns.values()) for name in turn if name]
    rows = read_columns(path, {"any truth": names}, columns)
    worlds, labels = _truth(path, rows, program)
    return worlds if (worlds >= 0).any() else None, labels


def _truth(path: Path, rows: Sequence[Row], program: Program) -> tuple[Tensor, Tensor | None]:
    labels = cells.read_labels(path, rows, program) if cells.LABEL in rows[0].cells else None
    return cells.read_worlds(path, rows, program), labels


def _arrays(program: Program, path: Path) -> Evidence:
    try:
        found = np.load(path, allow_pickle=False)
        arrays = {"predictions": found} if isinstance(found, np.ndarray) else dict(found)
    except FileNotFoundError:
        raise NesyError(f"no such file: {path}") from None
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        raise NesyError(f"{path} is damaged, or is not a numpy file of numbers") from None
    if "predictions" not in arrays or set(arrays) - {"predictions", "worlds", "labels"}:
        raise NesyError(
            f"{path} must hold 'predictions', and may hold 'worlds' and 'labels'. "
            f"It holds: {', '.join(arrays)}."
        )
    return from_arrays(program, *map(arrays.get, ("predictions", "worlds", "labels")))


def _concept(path: Path, rows: Sequence[Row], name: str, size: int) -> Tensor:
    """A column for each value. Else one, with the predicted value or a bit's probability of 1."""
    keys, present = [f"{name}={value}" for value in range(size)], rows[0].cells.keys()
    if size == 2 and keys[0] not in present:
        key = keys[1] if keys[1] in present else name
        ones = torch.tensor([_number(path, row, key) for row in rows], dtype=torch.float64)
        return _checked(path, rows, torch.stack([1 - ones, ones], 1), name)
    if present & set(keys):
        return _shares(path, rows, keys, name)
    values = [cells.concept_value(path, line, row[name], name, size) for line, row in rows]
    return torch.eye(size, dtype=torch.float64)[values]


def _shares(path: Path, rows: Sequence[Row], keys: Sequence[str], what: str) -> Tensor:
    if missing := [key for key in keys if key not in rows[0].cells]:
        column = missing[0].removeprefix("the ").replace("=", "_")
        raise NesyError(f"{path} has some probabilities of {what}, but no column {column!r}")
    numbers = [[_number(path, row, key) for key in keys] for row in rows]
    return _checked(path, rows, torch.tensor(numbers, dtype=torch.float64), what)


def _checked(path: Path, rows: Sequence[Row], shares: Tensor, what: str) -> Tensor:
    if (row := first_unnormalised(shares)) is not None:
        message = f"the probabilities of {what} must each be from 0 to 1, and sum to 1"
        hint = "Convert logits first. If a concept has more values, set --values."
        raise fault(path, rows[row].line, f"{message}. {hint}")
    return shares


def _number(path: Path, row: Row, key: str) -> float:
    """A probability, also as `0,25`, `25%` or `TRUE`."""
    cell = row.cells[key]
    try:
        return float(cell.replace(",", ".").removesuffix("%")) / (100 if cell[-1:] == "%" else 1)
    except ValueError:
        if (whole := as_integer(cell)) is None:
            found = repr(cell[:30]) if cell else "an empty cell"
            raise fault(path, row.line, f"{key} takes a probability, not {found}") from None
        return whole
