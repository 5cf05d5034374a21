"""Which examples share a copy of an input, and so must stay on one side of a split."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from nesy.datasets.packed import Packed
from nesy.datasets.streamed import Pool, first_copies
from nesy.datasets.tuples import ImageTuples
from nesy.tables.copies import FEW_VALUES, repeat_by_chance
from nesy.tables.table import Array

_SAMPLE = 2000


def ties_of(examples: ImageTuples) -> Array:
    return copies_in(examples.pool, examples.indices)


def copies_in(pool: Pool, indices: Tensor) -> Array:
    """Ties, as `splitting` takes them. Equal inputs must have one index in the pool."""
    parts: list[Any] = [pool] * indices.shape[1]
    starts = torch.zeros(indices.shape[1], dtype=torch.long)
    if isinstance(pool, Packed):
        parts = [pool.parts[part] for part in pool.part_of]
        starts = pool.starts
    ties = []
    answers = []
    for part, start, column in zip(parts, starts, indices.T, strict=True):
        is_features = isinstance(part, Tensor) and part.ndim == 2
        is_text = isinstance(part, tuple)
        # Beside other inputs, one with a few values is a category, and not a measurement.
        is_category = (
            (is_features or is_text) and len(parts) > 1 and len(column.unique()) <= FEW_VALUES
        )
        if is_features and (is_category or _by_chance(part, column - start)):
            answers.append(part[column - start])
        elif is_text and not is_category:
            firsts: dict[str, int] = {}
            alike = [firsts.setdefault(text.casefold(), index) for index, text in enumerate(part)]
            ties.append(torch.tensor(alike)[column - start] + start)
        elif not is_category:
            ties.append(column)
    if len(answers) > 1:
        rows = torch.cat(answers, 1)
        if not _by_chance(rows, whole := first_copies(rows)):
            ties.append(whole + len(pool))
    return torch.stack(ties, 1).numpy() if ties else np.arange(len(indices))[:, None]


def _by_chance(features: Tensor, indices: Tensor) -> bool:
    distinct = indices.unique()
    if len(distinct) == len(indices):
        return False
    sample = features[distinct[:: -(-len(distinct) // _SAMPLE)]]
    return repeat_by_chance(sample.numpy(), len(distinct))
