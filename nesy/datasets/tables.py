"""A table with a label in each row, and each input as an image's path, a text or features."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nesy.datasets.checks import answers_of
from nesy.datasets.holding_out import own_examples, ties_of
from nesy.datasets.images import SIDE
from nesy.datasets.splits import Splits
from nesy.datasets.table_inputs import inputs_digest, read_inputs
from nesy.datasets.tuples import ImageTuples
from nesy.distributions.circuit import circuit
from nesy.logic import Program
from nesy.tables.names import TEXT_NAMES
from nesy.tables.origins import split_for
from nesy.tables.reading import TableSource
from nesy.tables.schema import Choices, Schema
from nesy.tables.sides import TEST
from nesy.tables.table import Array
from nesy.tables.values import impossible_label, read_labels, read_worlds


def image_table(
    program: Program,
    file: TableSource,
    *,
    size: int = SIDE,
    seed: int = 0,
    progress: bool = False,
    features: str | None = None,
    label: str | None = None,
    split: str | None = None,
    unit: str | None = None,
) -> Splits:
    """The rows of a file or a DataFrame, in their own splits or with about a fifth held out.

    A column such as `a_true` gives the true values of `a`, and may have blanks. An input's column
    may hold paths or words, and `features` picks columns of numbers, as in `"f*"`. `label` names
    the label's column, or one for each part, with commas. `split` and `unit` name those columns.
    """
    choices = Choices(label=label, features=features, split=split, unit=unit)
    return table_splits(*with_inputs(file, program, choices), seed, progress, size=size)


def with_inputs(source: TableSource, program: Program, choices: Choices) -> tuple[Program, Schema]:
    """The schema of a table to train on, and the program with the inputs that it has there."""
    schema = Schema.infer(source, program, choices)
    schema.require_label(program)
    program, inputs = schema.finder.of_program(program, choices.features)
    return program, schema.with_inputs(inputs)


def table_splits(
    program: Program, schema: Schema, seed: int, progress: bool, packed: bool = False, **how: Any
) -> Splits:
    """`image_table`, for a schema. Images alone can be `packed` too. `how` is for reading them."""
    table = schema.table
    indices, noise = read_labels(table, schema.label, program)
    if (indices < 0).all():
        raise table.fault(0, impossible_label(program, ""))
    labels = torch.from_numpy(indices)
    worlds = torch.from_numpy(read_worlds(table, schema.truths, program.concepts))
    answers = answers_of(program, labels, worlds)
    pooled, places = read_inputs(
        table, schema.inputs, packed=packed, answers=answers, progress=progress, **how
    )
    examples = ImageTuples(pooled.pixels, places, labels, worlds)
    rows = split_for(program, schema, indices, seed, ties_of(examples))
    splits = own_examples(program, examples, f"{Path(table.name).name}, {len(table):,} rows", rows)

    notes = [*splits.notes, *noise, *pooled.notes]
    wrong = _contradictions(program, examples)
    notes += table.counted(wrong, "Rows whose true concepts give another label")
    if texts := [column for column in schema.unread if column.casefold() in TEXT_NAMES]:
        notes.append(
            f"It does not train on {texts[0]}. To read it, declare an input for it in the rules."
        )
    features = tuple(columns if kind == "features" else () for kind, columns in schema.inputs)
    if not schema.split:
        tested = np.flatnonzero(rows.sides == TEST).tolist()
        splits = replace(splits, held_out=(inputs_digest(pooled.pixels, places), tuple(tested)))
    return replace(splits, notes=(*notes, *schema.notes), scales=pooled.scales, features=features)


def _contradictions(program: Program, examples: ImageTuples) -> Array:
    """The rows whose true concepts cannot give their label."""
    checked = (examples.labels >= 0) & (examples.worlds >= 0).all(1)
    wrong = np.zeros(len(examples), bool)
    if checked.any():
        labels = examples.labels[checked]
        worlds = examples.worlds[checked]
        outcomes = circuit(program.outcomes, worlds).labels_of(worlds)
        if program.noisy:
            wrong[checked] = torch.tensor(program.chances)[outcomes, labels] == 0
        else:
            wrong[checked] = outcomes != labels
    return wrong
