"""Predictions and truths in tables, or in numpy's files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesy.auditing import columns
from nesy.auditing.evidence import (
    Column,
    Evidence,
    Role,
    from_arrays,
    with_answers,
    with_truth,
    without,
)
from nesy.auditing.naming import Naming
from nesy.auditing.reader import Reader
from nesy.auditing.rsbench import read_rsbench
from nesy.datasets.arrays import read_arrays
from nesy.datasets.tables import labels_in
from nesy.logic import Concept, NesyError, Program
from nesy.logic.labels import Label
from nesy.logic.readers.cells import as_integer, by_name
from nesy.logic.readers.sheets import column_names, read_named

_ARRAYS: dict[str, Role] = {
    "predictions": "predictions",
    "worlds": "true concepts",
    "labels": "labels",
    "predicted_labels": "predictions",
}


def read_evidence(naming: Naming, path: Path, has_worlds: bool = False) -> Evidence:
    """A `.npy` array of predictions, a `.npz` that may add `worlds` and `labels`, or a table.

    `has_worlds` says that the true concepts are given apart from the file.
    """
    program = naming.program
    named = any((naming.predicted, naming.true, naming.label, naming.answer))
    if _holds_arrays(path):
        if named:
            raise NesyError(f"{path} holds arrays, and has no columns to name")
        return _arrays(program, path)
    sheet = read_named(path, naming.required(), naming.everything(), headerless=not named)
    reader = Reader(sheet, program)
    if sheet.header is None:
        return read_rsbench(reader)
    worlds = reader.worlds(columns.true_columns(reader, naming))
    labels = columns.true_labels(reader, naming, alone=False)
    evidence = Evidence(columns.predictions(reader, naming), worlds, labels)
    marginals = evidence.distribution(program, slice(None)).marginals
    columns.check_leftovers(reader, naming, marginals, (worlds >= 0).any(0) | has_worlds)
    learned = columns.is_learned(reader) or naming.learned
    evidence = replace(evidence, answers=columns.answers(reader, naming, learned), learned=learned)
    family, notes = columns.stated_family(reader), (*reader.notes.values(),)
    return replace(evidence, columns=reader.columns, notes=notes, family=family)


def labels_shown(naming: Naming, paths: Sequence[Path]) -> list[Label]:
    """The true and the predicted labels in some files, for rules that give none."""
    found: list[Label] = []
    for path in paths:
        if _holds_arrays(path):
            arrays = read_arrays(path, lone="predictions")
            found += indices_in(arrays.get("labels"), arrays.get("predicted_labels"))
            continue
        wanted = [*naming.labels(), *naming.answers()]
        header = {name.casefold() for name in column_names(path, naming.everything())}
        for name in (name for name in wanted if name.casefold() in header):
            found += labels_in(path, {name: [name]})
    return found


def indices_in(*arrays: Any) -> range:
    """Every label that arrays of indices, or of each label's probability, can stand for."""
    given = [
        np.asarray(a.detach().cpu() if isinstance(a, Tensor) else a)
        for a in arrays
        if a is not None
    ]
    return range(
        max((a.shape[1] if a.ndim == 2 else int(np.nanmax(a)) + 1 for a in given), default=0)
    )


def _holds_arrays(path: Path) -> bool:
    return path.suffix.lower() in (".npy", ".npz")


def read_truth(naming: Naming, path: Path) -> Evidence:
    """The true worlds and labels in a table of their own, such as the one that was predicted.

    It holds no predictions, so a column `a` of values is the true value of `a`.
    """
    program = naming.program
    sheet = read_named(path, {"any truth": naming.truths()}, naming.everything())
    reader = Reader(sheet, program)
    found = columns.true_columns(reader, naming)
    for i, concept in enumerate(program.concepts):
        if found[i] is None and naming.true is None:
            found[i] = _plain_truth(reader, naming, concept)
    worlds, labels = reader.worlds(found), columns.true_labels(reader, naming, alone=True)
    if labels is None and (worlds < 0).all():
        raise NesyError(f"{path} has no true values or labels. Name them with --true or --label.")
    family, notes = columns.stated_family(reader), (*reader.notes.values(),)
    return Evidence(torch.empty(0), worlds, labels, None, reader.columns, notes, family)


def joined(evidence: Evidence, truth: Evidence, path: Path) -> Evidence:
    """Predictions with the `truth` that was read from `path`, which goes before their own."""
    if len(truth.worlds) != len(evidence.worlds):
        raise NesyError(
            f"{path} has {len(truth.worlds):,} rows, and there are {len(evidence.worlds):,} "
            "predictions. They are matched row by row."
        )
    if (truth.worlds >= 0).any():
        evidence = replace(without(evidence, "true concepts"), worlds=truth.worlds)
    if truth.labels is not None:
        evidence = replace(without(evidence, "labels"), labels=truth.labels)
    # What the predictions say of their model goes before a guess from the truth's columns.
    notes = (note for note in truth.notes if not evidence.family or note != columns.ONE_PICTURE)
    family = evidence.family or truth.family
    evidence = replace(evidence, family=family, notes=(*evidence.notes, *notes))
    names = {column.name for column in evidence.columns}
    more = (
        c._replace(name=f"{c.name} in {path.name}") if c.name in names else c for c in truth.columns
    )
    return replace(evidence, columns=(*evidence.columns, *more))


def _plain_truth(reader: Reader, naming: Naming, concept: Concept) -> int | None:
    """A column such as `a`, unless it holds no value at all, as a column of paths does."""

    def is_value(cell: str) -> bool:
        return as_integer(cell) is not None or by_name(cell, concept) is not None

    sheet, usual = reader.sheet, Naming(naming.program)
    names = [
        sheet.name(column)
        for column in reader.free(naming.doubtful(concept.name))
        if any(map(is_value, sheet.columns[column]))
    ]
    predicting = [*usual.value(concept.name, 1), *usual.single(concept)[:-1]]
    if names and reader.free(predicting):
        raise sheet.header_fault(
            f"this table has predictions too, so {names[0]!r} may be the model's own choice. "
            "Name the true values with --true."
        )
    return reader.only(names, f"the true value of {concept.name}", "--true")


def _arrays(program: Program, path: Path) -> Evidence:
    arrays = read_arrays(path, lone="predictions")
    if "predictions" not in arrays or arrays.keys() - _ARRAYS:
        raise NesyError(
            f"{path} must hold 'predictions', and may hold 'worlds', 'labels' and "
            f"'predicted_labels'. It holds: {', '.join(arrays)}."
        )
    evidence = from_arrays(program, arrays["predictions"])
    evidence = with_truth(evidence, program, arrays.get("worlds"), arrays.get("labels"))
    if "predicted_labels" in arrays:
        evidence = with_answers(evidence, program, arrays["predicted_labels"])
    return replace(evidence, columns=tuple(Column(n, _ARRAYS[n], _ARRAYS[n]) for n in arrays))
