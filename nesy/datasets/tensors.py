"""Examples that a user already has in Python."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, IterableDataset

from nesy.datasets.checks import check_indices, check_labels
from nesy.datasets.holding_out import own_examples, ties_of
from nesy.datasets.layouts import EITHER_AXIS, for_shape, is_ambiguous, with_inputs_axis
from nesy.datasets.splits import Splits
from nesy.datasets.streamed import Pool, Streamed, as_rows, digests, first_copies
from nesy.datasets.tuples import ImageTuples
from nesy.distributions import Factorised
from nesy.errors import NesyError
from nesy.logic import Program, limits
from nesy.logic.labels import IMPOSSIBLE, UNKNOWN
from nesy.tables.schema import Schema
from nesy.tables.sides import TRAIN
from nesy.tables.splitting import divide, split
from nesy.tables.values import NOISE, label_finder

Tensors = tuple[Tensor, ...] | Dataset[Any]


def tensor_splits(program: Program, data: Any, *, seed: int = 0) -> Splits:
    """Hold out about a fifth of (inputs, labels) or (inputs, labels, worlds).

    `data` is such a tuple of tensors, or a `Dataset` of such examples. Inputs have shape
    (examples, inputs, ...), or (examples, ...) where one carries every concept. Labels are indices
    into `program.labels`, or have a column for the value of each part. A true value of -1 is
    unknown.
    """
    return split_tensors(program, as_tensors(data), seed)


def split_tensors(
    program: Program, data: Tensors, seed: int, schema: Schema | None = None
) -> Splits:
    """`tensor_splits`. A `schema` gives each example's split and unit."""
    given = example_shape(data)
    program = for_shape(program, given)
    shape = with_inputs_axis(program, given)
    if isinstance(data, Dataset):
        pool, answers = _streamed(data, shape)
    else:
        pool, answers = _checked(data[0]).reshape(-1, *shape[1:]), list(data[1:])
    labels, *truth = answers
    count, width = len(pool) // shape[0], len(program.sizes)
    worlds = truth[0] if truth else torch.full((count, width), UNKNOWN)
    by_parts = bool(program.relation) or (
        labels.ndim == 2 and isinstance(program.labels[-1], tuple)
    )
    if labels.shape[: 1 if by_parts else None] != (count,) or worlds.shape != (count, width):
        raise NesyError(
            f"labels must have shape ({count},), and worlds ({count}, {width}), "
            f"not {tuple(labels.shape)} and {tuple(worlds.shape)}"
        )
    labels = _by_parts(program, labels) if by_parts else _by_index(program, labels)
    worlds = check_indices("true value", worlds, program.sizes, UNKNOWN, "")
    examples = ImageTuples(pool, first_copies(pool).view(count, -1), labels, worlds)
    name = tensors_name(data)
    ties = ties_of(examples)
    rows = split(schema, seed, ties) if schema else divide(ties, np.full(count, TRAIN), seed, name)
    splits = own_examples(program, examples, name, rows)
    if is_ambiguous(program, given):
        note = f"{EITHER_AXIS} It was read as an image for each concept."
        return replace(splits, notes=(*splits.notes, note))
    return splits


def as_tensors(data: Any) -> Tensors:
    """A tuple of arrays or a `Dataset`, as tensors on the CPU. A large `Dataset` stays as it is."""
    if isinstance(data, Dataset):
        count = (
            len(data) if isinstance(data, Sized) and not isinstance(data, IterableDataset) else 0
        )
        if count and count * next(_batches(data, 1))[0].nbytes > limits.HELD_BYTES:
            return data
        data = [torch.cat(part) for part in zip(*_batches(data), strict=True)]
    if not isinstance(data, tuple | list) or len(data) not in (2, 3):
        raise NesyError(
            "data must be a table's path, a DataFrame, a Dataset, or a tuple of tensors: "
            "(inputs, labels) or (inputs, labels, worlds)"
        )
    try:
        return tuple(torch.as_tensor(part).detach().cpu() for part in data)
    except (TypeError, ValueError, RuntimeError) as error:
        raise NesyError(f"the data must be tensors or arrays of numbers ({error})") from None


def example_shape(data: Tensors) -> tuple[int, ...]:
    """Of one example's inputs."""
    inputs = next(_batches(data, 1))[0] if isinstance(data, Dataset) else data[0]
    if not inputs.ndim or not inputs.numel():
        raise NesyError(f"the inputs hold no examples: their shape is {tuple(inputs.shape)}")
    return tuple(inputs.shape[1:])


def tensors_name(data: Any) -> str:
    count = len(data[0]) if isinstance(data, tuple) else len(data)
    return f"{count:,} examples in Python"


def _checked(inputs: Tensor, start: int = 0) -> Tensor:
    if not inputs.is_floating_point():
        return inputs
    inputs = inputs.float()
    if len(broken := (~inputs.isfinite()).flatten(1).any(1).nonzero()):
        raise NesyError(
            f"example {start + int(broken[0])} has an input that is not a finite number"
        )
    return inputs


def _by_index(program: Program, labels: Tensor) -> Tensor:
    """Where each label is its own index, a few past the last are noise, and no mix-up."""
    beyond = labels >= len(program.labels)
    if program.labels != (*range(len(program.labels)),) or beyond.double().mean() >= NOISE:
        return check_labels(program, labels)
    return check_labels(program, labels.masked_fill(beyond, 0)).masked_fill(beyond, IMPOSSIBLE)


def _by_parts(program: Program, parts: Tensor) -> Tensor:
    if program.relation:
        parts = parts.long() if parts.equal(parts.round()) else parts
        evenly = Factorised(
            torch.zeros(len(parts), len(program.sizes), max(program.sizes)), program.sizes
        )
        if len(rows := evenly.label_log_prob(program, parts).isneginf().nonzero()):
            raise NesyError(f"{program.name} cannot give the label of example {int(rows[0])}")
        return parts.long()
    distinct, places = parts.double().unique(dim=0, return_inverse=True)
    spelled = [f"({', '.join(f'{x:.15g}' for x in row)})" for row in distinct.tolist()]
    labels = torch.tensor(list(map(label_finder(program), spelled)))[places]
    if (impossible := labels < 0).double().mean() >= NOISE:
        row = int(impossible.nonzero()[0])
        raise NesyError(
            f"{program.name} cannot give {int(impossible.sum()):,} of the labels, such as "
            f"{spelled[places[row]]} of example {row}. One that it gives is {program.labels[-1]}."
        )
    return labels


@dataclass(frozen=True)
class _Inputs:
    """Reads a `Dataset`'s inputs by their place among those of all the examples."""

    dataset: Dataset[Any]
    shape: tuple[int, ...]

    def __call__(self, indices: list[int]) -> Tensor:
        places = [divmod(index, self.shape[0]) for index in indices]
        read = {row: self._example(row) for row in dict.fromkeys(row for row, _ in places)}
        return _checked(torch.stack([read[row][place] for row, place in places]))

    def _example(self, row: int) -> Tensor:
        inputs = self.dataset[row][0]
        if isinstance(inputs, tuple | list):
            inputs = torch.stack([torch.as_tensor(part) for part in inputs])
        return torch.as_tensor(inputs).reshape(self.shape)


def _streamed(dataset: Dataset[Any], shape: tuple[int, ...]) -> tuple[Pool, list[Tensor]]:
    """One pass, which keeps the labels and only a digest of each input."""
    found, rest = list[bytes](), []
    for inputs, *others in _batches(dataset, 32):
        found += digests(_checked(inputs, len(found) // shape[0]).reshape(-1, *shape[1:]))
        rest.append(others)
    pool = Streamed(_Inputs(dataset, shape), torch.Size((len(found), *shape[1:])), as_rows(found))
    return pool, [torch.cat(part) for part in zip(*rest, strict=True)]


def _batches(dataset: Dataset[Any], size: int = 256) -> Iterator[list[Tensor]]:
    try:
        for batch in DataLoader(dataset, size, generator=torch.Generator()):
            if not isinstance(batch, tuple | list) or len(batch) not in (2, 3):
                raise TypeError(f"this one gives a {type(batch).__name__} of {len(batch)}")
            # An example's images may be a tuple, which the loader keeps apart.
            yield [torch.stack(part, 1) if isinstance(part, list) else part for part in batch]
    except (TypeError, RuntimeError) as error:
        raise NesyError(
            "each example must be (inputs, label) or (inputs, label, world), in tensors of one "
            f"shape ({error})"
        ) from error
