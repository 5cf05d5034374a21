"""Splitting a user's own examples, so that no copy or unit is on two sides."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesy.datasets.packed import Packed
from nesy.datasets.splits import Splits
from nesy.datasets.streamed import Pool
from nesy.datasets.tuples import ImageTuples
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.tables.copies import ties_among
from nesy.tables.sides import TEST, TRAIN, VALIDATION
from nesy.tables.splitting import HELD_OUT, LEFT_OUT, Split, divide
from nesy.tables.table import Array


def own_examples(program: Program, examples: ImageTuples, name: str, rows: Split) -> Splits:
    """A user's examples, each in its split. One with a negative label is left out."""
    indices = examples.indices
    alike = indices.shape[1] > 1 and (indices == indices[:, :1]).all()
    # As few inputs as there are values may be codes of the values, which can well be equal.
    if alike and len(indices.unique()) > max(program.sizes):
        raise NesyError(
            f"in {name}, every example has the same picture for {', '.join(program.inputs)}, so "
            "the network could not tell them apart. Give the picture once: as a lone column "
            "named image, or as a tensor of shape (examples, 1, channels, height, width)."
        )
    notes = rows.notes
    if not program.relation:
        unusable = (examples.labels < 0).numpy() & (rows.sides != LEFT_OUT)
        rows = replace(rows, sides=np.where(unusable, LEFT_OUT, rows.sides))
        if count := int(unusable.sum()):
            notes = (
                f"{count:,} examples were left out, as they have no label that β can give.",
                *notes,
            )
    masks = (torch.from_numpy(rows.sides == side) for side in (TRAIN, TEST, VALIDATION))
    train, test, validation = map(examples.take, masks)
    if not (train and test):
        raise NesyError(f"in {name}, no {'test' if train else 'training'} example has a label")
    left_out = int((rows.sides == LEFT_OUT).sum())
    return Splits(
        train,
        test,
        name=name,
        notes=notes,
        left_out=left_out,
        validation=validation or None,
        rows=rows,
    )


def held_out(data: Splits, most: int | None) -> tuple[ImageTuples, ImageTuples, tuple[str, ...]]:
    """The training examples that stay, a fifth or `most` that share no input, and notes."""
    train = data.train
    ties = data.rows.ties[data.rows.sides == TRAIN] if data.rows else ties_of(train)
    share = min(HELD_OUT, (most or len(train)) / len(train))
    rows = divide(ties, np.full(len(train), TRAIN), 0, data.name, share=share)
    kept = train.take(torch.from_numpy(rows.sides == TRAIN))
    held = train.take(torch.from_numpy(rows.sides == TEST))
    return kept, held, rows.notes


def ties_of(examples: ImageTuples) -> Array:
    return copies_in(examples.pool, examples.indices)


def copies_in(pool: Pool, indices: Tensor) -> Array:
    """Ties, as `splitting` takes them. Equal inputs must have one index in the pool."""
    parts: list[Any] = [pool] * indices.shape[1]
    starts = [0] * indices.shape[1]
    if isinstance(pool, Packed):
        parts = [pool.parts[part] for part in pool.part_of]
        starts = pool.starts.tolist()
    return ties_among(list(map(_comparable, parts)), starts, indices.numpy())


def _comparable(part: Any) -> Any:
    if isinstance(part, Tensor) and part.ndim == 2:
        return part.numpy()
    return part if isinstance(part, tuple) else None
