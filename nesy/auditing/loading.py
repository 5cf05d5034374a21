"""The arguments of an audit, whether tables, numpy's files or arrays, as one body of evidence."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesy.auditing.columns import Reader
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
from nesy.auditing.rsbench import read_rsbench
from nesy.datasets.arrays import read_arrays
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.logic.paths import is_frame
from nesy.metrics import Readings
from nesy.metrics.model_outputs import input_column
from nesy.tables.categories import labels_in
from nesy.tables.reading import TableSource, read_table
from nesy.tables.schema import Choices, Schema
from nesy.tables.sides import read_units
from nesy.tables.splitting import scored_rows

_ARRAYS: dict[str, Role] = {
    "predictions": "predictions",
    "worlds": "true concepts",
    "labels": "labels",
    "predicted_labels": "predictions",
}


def gather(
    naming: Naming,
    choices: Choices,
    predictions: Any,
    truth: TableSource | None,
    arrays: dict[str, Any],
) -> tuple[Program, Evidence]:
    """The program, which has the data's labels if it gives none itself, and the evidence.

    `arrays` has whichever of `worlds`, `labels` and `predicted_labels` were given apart.
    """
    program = naming.program
    expected = [*choices.expected(program), *naming.expected()]
    columns: tuple[Column, ...] = ()
    if _is_path(predictions) and Path(predictions).suffix.lower() in (".npy", ".npz"):
        stored = _stored_arrays(Path(predictions).expanduser())
        columns = tuple(Column(name, _ARRAYS[name], _ARRAYS[name]) for name in stored)
        predictions = stored.pop("predictions")
        arrays = stored | arrays
    apart = None
    # Read alone, a table's predictions would be taken for true values.
    if truth is not None and not _is_same(truth, predictions):
        table = read_table(truth, expected)
        apart = Schema.infer(table, program, choices.within(table))
        choices = Choices(split=choices.split, unit=choices.unit).beyond(table)
    own = None
    if _is_path(predictions) or is_frame(predictions):
        own = Schema.infer(
            read_table(predictions, expected), program, choices, beside_predictions=True
        )
    elif naming.predicted or naming.answer or choices.true or choices.label:
        raise NesyError("only a table has columns to name")
    schemas = [schema for schema in (own, apart) if schema]
    if not program.has_rule:
        program = _with_labels(naming, predictions, schemas, arrays)
        naming = replace(naming, program=program)

    if own:
        has_worlds = "worlds" in arrays or bool(apart and any(apart.truths))
        evidence = _from_table(own, naming, has_worlds)
    else:
        evidence = replace(from_arrays(program, predictions), columns=columns)
    if apart:
        evidence = _joined(evidence, apart, naming)
    evidence = with_truth(evidence, program, arrays.get("worlds"), arrays.get("labels"))
    if "predicted_labels" in arrays:
        evidence = with_answers(evidence, program, arrays["predicted_labels"])
    if isinstance(predictions, Readings) and predictions.carried:
        from pandas import DataFrame

        schemas.insert(0, Schema.infer(DataFrame(predictions.carried), None, choices))
    elif not schemas and (choices.split or choices.unit):
        raise NesyError("only a table has a split or a unit to name")
    if shown := _shown_inputs(program, predictions, own):
        evidence = replace(evidence, inputs=torch.stack([_numbered(cells) for cells in shown], 1))
    return program, _scored(evidence, schemas[::-1])


def _shown_inputs(program: Program, predictions: Any, own: Schema | None) -> list[Sequence[str]]:
    """The paths or texts of each input, with blanks where the predictions do not show them."""
    if isinstance(predictions, Readings):
        return list(zip(*predictions.images, strict=True))
    if own is None:
        return []
    columns = [
        own.table.find_all(input_column(program, name, kind) for kind in ("image", "text"))
        for name in program.inputs
    ]
    if not any(columns):
        return []
    return [own.table.cells(found[0]) if found else [""] * len(own.table) for found in columns]


def _numbered(cells: Sequence[str]) -> Tensor:
    """Equal cells share a number, and each blank has its own."""
    firsts: dict[str, int] = {}
    return torch.tensor(
        [firsts.setdefault(cell, row) if cell else row for row, cell in enumerate(cells)]
    )


def _scored(evidence: Evidence, schemas: list[Schema]) -> Evidence:
    """Only the test rows, each with its unit. Tables that both have such columns must agree."""
    units = [read_units(schema.table, schema.unit) for schema in schemas if schema.unit]
    sides = [schema.sides for schema in schemas if schema.split]
    for what, columns in (("unit", units), ("split", sides)):
        if columns[1:] and (differ := columns[0] != columns[1]).any():
            message = f"the two tables differ in this row's {what}, but are matched row by row"
            raise schemas[0].table.fault(int(differ.argmax()), message)
    if not schemas:
        return evidence
    rows, which = scored_rows(sides[0] if sides else schemas[0].sides)
    evidence = replace(evidence, units=torch.from_numpy(units[0]) if units else None)
    evidence = replace(evidence, notes=(*evidence.notes, which))
    return evidence if rows.all() else evidence.take(torch.from_numpy(rows))


def _from_table(schema: Schema, naming: Naming, has_worlds: bool) -> Evidence:
    """`has_worlds` says that the true concepts are given apart from the table."""
    if schema.table.header_line is None:
        return read_rsbench(schema, naming)
    reader = Reader(schema, naming)
    evidence = Evidence(reader.predictions(), *reader.truth())
    marginals = evidence.probabilities
    if marginals.ndim == 2:
        marginals = evidence.distribution(naming.program, slice(None)).marginals
    reader.check_leftovers(marginals, (evidence.worlds >= 0).any(0) | has_worlds)
    learned = reader.is_learned() or naming.learned
    evidence = replace(
        evidence, answers=reader.answers(learned), learned=learned, family=reader.stated_family()
    )
    return replace(evidence, columns=reader.columns, notes=tuple(reader.notes.values()))


def _joined(evidence: Evidence, schema: Schema, naming: Naming) -> Evidence:
    """Predictions with the truth from a table of its own, which goes before theirs."""
    table = schema.table
    reader = Reader(schema, naming)
    usual = Naming(naming.program)
    for column, concept in zip(schema.truths, naming.program.concepts, strict=True):
        is_doubtful = not naming.true and column in table.find_all(usual.doubtful(concept.name))
        if is_doubtful and reader.free([*usual.value(concept.name, 1), *usual.single(concept)]):
            raise table.header_fault(
                f"this table has predictions too, so {column!r} may be the model's own choice. "
                "Name the true values with --true."
            )
    worlds, labels = reader.truth()
    if labels is None and (worlds < 0).all():
        raise table.lacks("true values or labels. Name them with --true or --label")
    if len(table) != len(evidence.worlds):
        raise NesyError(
            f"{table.name} has {len(table):,} rows, and there are {len(evidence.worlds):,} "
            "predictions. They are matched row by row."
        )
    if (worlds >= 0).any():
        evidence = replace(without(evidence, "true concepts"), worlds=worlds)
    if labels is not None:
        evidence = replace(without(evidence, "labels"), labels=labels)
    # What the predictions say of their model goes before a guess from the truth's columns.
    family = evidence.family or reader.stated_family()
    names = {column.name for column in evidence.columns}
    where = f" in {Path(table.name).name}"
    more = (c._replace(name=c.name + where * (c.name in names)) for c in reader.columns)
    notes = (*evidence.notes, *reader.notes.values())
    return replace(evidence, family=family, columns=(*evidence.columns, *more), notes=notes)


def _with_labels(
    naming: Naming, predictions: Any, schemas: list[Schema], arrays: dict[str, Any]
) -> Program:
    """Where the rules give no label, the labels are the true and the predicted ones."""
    if isinstance(predictions, Readings):
        return naming.program.with_labels(predictions.program.labels)
    labels: list[Any] = []
    for schema in schemas:
        columns = [*schema.label, *schema.table.find_all(naming.answers())]
        labels += labels_in(schema.table, columns)
    for name in ("labels", "predicted_labels") if not labels else ():
        if name in arrays:
            array = arrays[name]
            array = np.asarray(array.detach().cpu() if isinstance(array, Tensor) else array)
            labels += range(array.shape[1] if array.ndim == 2 else int(np.nanmax(array)) + 1)
    return naming.program.with_labels([*dict.fromkeys(labels)]) if labels else naming.program


def _stored_arrays(path: Path) -> dict[str, Any]:
    arrays = read_arrays(path, lone="predictions")
    if "predictions" not in arrays or arrays.keys() - _ARRAYS:
        raise NesyError(
            f"{path} must hold 'predictions', and may hold 'worlds', 'labels' and "
            f"'predicted_labels'. It holds: {', '.join(arrays)}."
        )
    return arrays


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_same(one: Any, other: Any) -> bool:
    if _is_path(one) and _is_path(other):
        return Path(one).expanduser().resolve() == Path(other).expanduser().resolve()
    return one is other
