"""Digits that are correlated and partly hidden, so that the true posterior is known."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from nesy.datasets.mnist import mnist
from nesy.datasets.splits import Splits
from nesy.datasets.tuples import ImageTuples, check_digits, deal, labelled, with_drawn_labels
from nesy.errors import LimitError, NesyError, check_share, check_whole
from nesy.logic import Program, limits
from nesy.logic.diagrams.diagram import World

_COVER = 128


@dataclass(frozen=True)
class Occlusion:
    """Each image is covered by a grey square with probability `hidden`.

    With probability `correlation` all the concepts have one value. Otherwise the world is drawn
    uniformly from the support.
    """

    program: Program
    hidden: float
    correlation: float

    def __post_init__(self) -> None:
        check_share("the occlusion", self.hidden)
        check_share("the correlation", self.correlation)
        check_digits(self.program)
        if self.program.world_count > limits.OCCLUDED_WORLDS:
            raise LimitError(
                f"the true posterior lists every world, and {self.program.world_count:,} are past "
                f"the limit of {limits.OCCLUDED_WORLDS:,}"
            )
        if self.prior.isnan().any():
            raise NesyError("a correlation needs a seen world whose concepts all have one value")

    @property
    def prior(self) -> Tensor:
        """The probability of each world, shape (worlds,)."""
        worlds = list(self.program.worlds())
        seen = torch.tensor([self.program.support(w) for w in worlds], dtype=torch.float64)
        alike = seen * torch.tensor([len(set(world)) == 1 for world in worlds])
        shares = ((1 - self.correlation, seen), (self.correlation, alike))
        return torch.stack([share * part / part.sum() for share, part in shares if share]).sum(0)

    def posterior(self, shown: Tensor) -> Tensor:
        """p(c|x), given the values `shown`, -1 where hidden: (n, concepts) to (n, worlds).

        It takes a visible digit to be legible.
        """
        worlds, shown = torch.tensor(list(self.program.worlds())), shown[:, None]
        weights = self.prior * ((worlds == shown) | (shown < 0)).all(2)
        return weights / weights.sum(1, keepdim=True)

    def splits(self, *, seed: int = 0) -> Splits:
        """MNIST's two splits, each with the cover as the last image of its pool."""
        check_whole("the seed", seed, 0)
        train, test = (self._tuples(split, seed) for split in ("train", "test"))
        return Splits(with_drawn_labels(self.program, train, seed), test, None, "MNIST, occluded")

    @staticmethod
    def shown(examples: ImageTuples) -> Tensor:
        """The true values of `examples`, with -1 where the image is covered."""
        return examples.worlds.masked_fill(examples.indices == len(examples.pool) - 1, -1)

    def _tuples(self, split: str, seed: int) -> ImageTuples:
        (pool, digits), rng = mnist(split), random.Random(f"occluded {split} {seed}")
        indices = deal(self._worlds(rng), rng.sample(range(len(pool)), len(pool)), digits)
        covered = torch.tensor([rng.random() < self.hidden for _ in range(indices.numel())])
        shown = indices.masked_fill(covered.view_as(indices), len(pool))
        pool = torch.cat([pool, torch.full_like(pool[:1], _COVER)])
        return labelled(self.program, pool, shown, digits[indices])

    def _worlds(self, rng: random.Random) -> Iterator[World]:
        worlds, weights = list(self.program.worlds()), self.prior.tolist()
        while True:
            yield rng.choices(worlds, weights)[0]
