"""The programs of the peer benchmark, described without any library."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

Loss = Callable[[Tensor], Tensor]
"""Logits of shape (batch, concepts, values) to each example's -log p(label)."""


@dataclass(frozen=True)
class Case:
    """Addition of two numbers of `digits` digits, or else parity, or else `clauses`."""

    concepts: int
    digits: int = 0
    clauses: tuple[tuple[int, ...], ...] = ()

    @property
    def values(self) -> int:
        return 10 if self.digits else 2

    def label(self, world: Sequence[int]) -> int:
        if self.digits:
            halves = (world[: self.digits], world[self.digits :])
            return sum(int("".join(map(str, half))) for half in halves)
        if self.clauses:
            return int(all(any(world[abs(n) - 1] == (n > 0) for n in c) for c in self.clauses))
        return sum(world) % 2

    def labels(self, count: int) -> list[int]:
        """Those of random worlds. A formula that few worlds satisfy gets both labels in turn."""
        rng = random.Random(0)
        worlds = (rng.choices(range(self.values), k=self.concepts) for _ in range(count))
        return [turn % 2 if self.clauses else self.label(w) for turn, w in enumerate(worlds)]


def _random_cnf(bits: int, count: int) -> Case:
    rng = random.Random(0)
    picks = (rng.sample(range(1, bits + 1), 3) for _ in range(count))
    return Case(bits, clauses=tuple(tuple(rng.choice((-n, n)) for n in pick) for pick in picks))


CASES = {
    "addition, 1 digit": Case(2, digits=1),
    "addition, 2 digits": Case(4, digits=2),
    "addition, 4 digits": Case(8, digits=4),
    "parity, 40 bits": Case(40),
    "3-CNF, 30 bits": _random_cnf(30, 60),
}
