"""Examples for a trained model, from a table or typed out, as the schema of a table."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from torch import Tensor

from nesy.datasets.depth import Scales
from nesy.datasets.splits import HeldOut
from nesy.datasets.streamed import Pool
from nesy.datasets.table_inputs import inputs_digest
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.models.pretrained import interpolation_for
from nesy.tables.inputs import Input, column_names_of
from nesy.tables.reading import from_frame, read_table
from nesy.tables.schema import Choices, Schema
from nesy.tables.sides import SIDE_NAMES


def new_examples(
    source: Any,
    program: Program | None,
    trained_on: Sequence[Input],
    choices: Choices,
    earlier: Choices | None = None,
) -> Schema:
    """`trained_on` has each input's kind, with its columns if the model must have those.

    The split and the unit that were named `earlier`, in training, hold if this table has them.
    """
    if isinstance(source, Schema):
        return source
    usual = column_names_of(program)
    wanted = [
        Input(kind, own or (names[0],))
        for (kind, own), names in zip(trained_on, usual, strict=True)
    ]
    if isinstance(source, list | tuple):
        table = from_frame(_typed(source, wanted), "the examples")
        return Schema.infer(table, None, Choices(split="none", unit="none")).with_inputs(wanted)
    choices = replace(choices, features=",".join(chain(*(own for _, own in trained_on))))
    table = read_table(source, choices.expected(program), as_text=program is None)
    if earlier:
        kept = earlier.within(table)
        choices = replace(
            choices, split=choices.split or kept.split, unit=choices.unit or kept.unit
        )
    schema = Schema.infer(table, program, choices)
    inputs = []
    for (kind, own), names in zip(trained_on, usual, strict=True):
        inputs.append(schema.finder.like([*own, *names], kind, own))
    return schema.with_inputs(inputs)


def as_in_training(
    shape: Sequence[int], scales: Scales | None, encoders: Iterable[Any]
) -> dict[str, Any]:
    """How to load image files for a model whose inputs have this shape."""
    channels, *size = shape if len(shape) == 3 else (1, 1, 1)
    resizing = {"size": tuple(size), "interpolation": interpolation_for(encoders)}
    return {"channels": channels, "scales": scales, **resizing}


def carried(
    schema: Schema, pool: Pool, indices: Tensor, held_out: HeldOut | None
) -> dict[str, list[str]]:
    """The split and the unit, which go along with predictions so that an audit can keep to them.

    Where the inputs are those of the table that was trained on, the split is that run's.
    """
    columns = {}
    if schema.split:
        columns["split"] = [SIDE_NAMES[side] for side in schema.sides]
    elif held_out and held_out[0] == inputs_digest(pool, indices):
        is_test = np.isin(np.arange(len(schema.table)), held_out[1])
        columns["split"] = np.where(is_test, "test", "train").tolist()
    if schema.unit:
        columns["unit_id"] = schema.table.cells(schema.unit)
    return columns


def _typed(examples: Sequence[Any], inputs: Sequence[Input]) -> Any:
    import pandas as pd

    if any(isinstance(first, str | os.PathLike) for first in examples):
        examples = [examples] if inputs[1:] else [[example] for example in examples]
    rows = []
    for example in examples or [None]:
        if not isinstance(example, list | tuple) or len(example) != len(inputs):
            wanted = ", ".join(f"{columns[0]} ({kind})" for kind, columns in inputs)
            raise NesyError(
                f"each example needs one path, text or list of features for each of {wanted}"
            )
        rows.append(list(chain(*map(_cells, example, inputs))))
    return pd.DataFrame(rows, columns=[name for _, columns in inputs for name in columns])


def _cells(given: Any, wanted: Input) -> list[Any]:
    kind, columns = wanted
    if kind != "features":
        if not isinstance(given, str | os.PathLike):
            raise NesyError(f"{columns[0]} takes {kind}, and not {given!r}")
        return [os.fspath(given)]
    numbers = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
    if len(numbers) != len(columns):
        raise NesyError(f"expected a number for each of the features {', '.join(columns[:12])}")
    return numbers
