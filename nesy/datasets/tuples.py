"""Examples: an image or a vector for each input of a program, and a label."""

from __future__ import annotations

import operator
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import Dataset

from nesy.datasets.mnist import DIGITS, mnist
from nesy.datasets.streamed import Pool, Streamed, select
from nesy.distributions.placement import upload
from nesy.errors import LimitError, NesyError, check_whole
from nesy.logic import Program, limits
from nesy.logic.diagrams.diagram import World

SIDE = 28
"""Of an MNIST digit, and what image files are resized to by default."""


class Example(NamedTuple):
    """One example, or a batch of them with a leading dimension."""

    images: Tensor
    """Shape (inputs, channels, height, width), with pixels from 0 to 1, or (inputs, features)."""
    labels: Tensor
    """An index into `program.labels` or, where those are never listed, each part's value."""
    worlds: Tensor
    """The true concept values, shape (concepts,), or -1 for unknown."""


@dataclass(frozen=True, eq=False)
class ImageTuples(Dataset[Example]):
    """A data set for a `DataLoader`. A slice or a tensor of indices gives a whole batch at once."""

    pool: Pool
    """Every input. Bytes are scaled to run from 0 to 1, and other types are passed as they are."""
    indices: Tensor
    """Each example's inputs in the pool, shape (examples, inputs)."""
    labels: Tensor
    worlds: Tensor

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: int | slice | Tensor) -> Example:
        images = scaled(select(self.pool, self.indices[index]))
        return Example(images, self.labels[index], self.worlds[index])

    @property
    def device(self) -> torch.device:
        return self.labels.device

    def batches(self, rows: Sequence[Tensor]) -> Iterator[Tensor]:
        """The inputs of each batch of examples in turn. `rows` are on the CPU."""
        if isinstance(self.pool, Streamed):
            indices = self.indices.cpu()
            return map(scaled, self.pool.batches([indices[some] for some in rows]))
        return (self[upload(some, self.device)].images for some in rows)

    def head(self, count: int) -> ImageTuples:
        """The first `count` examples."""
        return self.take(slice(count))

    def take(self, kept: slice | Tensor) -> ImageTuples:
        """The examples that a slice, a mask or a tensor of indices picks."""
        return replace(
            self, indices=self.indices[kept], labels=self.labels[kept], worlds=self.worlds[kept]
        )

    def to(self, device: torch.device) -> ImageTuples:
        """The same examples, held on `device`."""
        parts = (self.indices, self.labels, self.worlds)
        return ImageTuples(self.pool.to(device), *(part.to(device) for part in parts))


def scaled(images: Tensor) -> Tensor:
    """`images` as a network reads them."""
    return images.float().div_(255) if images.dtype == torch.uint8 else images


def digit_tuples(
    program: Program, split: str = "train", *, seed: int = 0, balance: bool = False
) -> ImageTuples:
    """MNIST digits that show the values of `program`'s concepts. No image is used twice.

    Where any digit may stand anywhere, this is the paper's pairing: one permutation, cut into
    tuples. Otherwise worlds are drawn uniformly from the support until some digit runs out. With
    `balance` a label is drawn first, and then one of its worlds.
    """
    check_whole("the seed", seed, 0)
    check_digits(program)
    pool, digits = mnist(split)
    rng = random.Random(f"{split} {seed}")
    usable = (digits < max(program.sizes)).nonzero().flatten().tolist()
    rng.shuffle(usable)
    width = len(program.sizes)
    if balance:
        indices = deal(balanced_worlds(program, rng), usable, digits)
    elif len(set(program.sizes)) == 1 and not program.partial:
        indices = torch.tensor(usable[: len(usable) // width * width]).view(-1, width)
    else:
        indices = deal(program.support.draws(rng), usable, digits)
    return labelled(program, pool, indices, digits[indices])


def labelled(program: Program, pool: Pool, indices: Tensor, worlds: Tensor) -> ImageTuples:
    """Examples whose labels β gives."""
    labels = torch.tensor(list(map(program.relation or program.leaf, worlds.tolist())))
    return ImageTuples(pool, indices, labels, worlds)


def with_drawn_labels(program: Program, examples: ImageTuples, seed: int) -> ImageTuples:
    """For a noisy β, each label is drawn from p(y|c), in place of the likeliest."""
    if not program.noisy:
        return examples
    rng, labels = random.Random(f"labels of {seed}"), range(len(program.labels))
    rows = (program.chances[program.outcomes.leaf(world)] for world in examples.worlds.tolist())
    return replace(examples, labels=torch.tensor([rng.choices(labels, row)[0] for row in rows]))


def check_digits(program: Program) -> None:
    """Refuse a program whose values MNIST cannot show."""
    for name, size in program.concepts:
        if size > DIGITS:
            raise NesyError(f"{name} has {size} values, but MNIST has only {DIGITS} digits")


def balanced_worlds(program: Program, rng: random.Random) -> Iterator[World]:
    """Draws of a seen label, and then of one of its worlds, without end."""
    diagram = program.seen_diagram if program.partial else program.compact
    order = sorted(program.order) if program.partial else program.order
    if len(program.seen_labels) * diagram.edges > limits.BALANCED_EDGES:
        raise LimitError(f"{program.name} is past the limit of labels and edges for balancing")
    ways = [diagram.draws(rng, partial(operator.eq, label)) for label in program.seen_labels]
    while True:
        values = next(rng.choice(ways))
        yield tuple(value for _, value in sorted(zip(order, values, strict=True)))


def deal(worlds: Iterator[World], shuffled: list[int], digits: Tensor) -> Tensor:
    """Unused images for each of `worlds`, until some digit runs out: (examples, concepts)."""
    piles: list[list[int]] = [[] for _ in range(DIGITS)]
    for index, digit in zip(shuffled, digits[shuffled].tolist(), strict=True):
        piles[digit].append(index)
    examples = []
    for world in worlds:
        if any(len(piles[value]) < world.count(value) for value in set(world)):
            break
        examples.append([piles[value].pop() for value in world])
    return torch.tensor(examples)
