"""Counting the partitions of values in which some sets of pairs are never all merged.

A pair of values is a bit, and a set of pairs a mask. A clause is a set that may not all be merged.
"""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from nesy.logic.analysis.clock import Clock


@cache
def bell(count: int) -> int:
    """The number of partitions of `count` things."""
    row = [1]
    for _ in range(count - 1):
        row = list(accumulate(row, initial=row[-1]))
    return row[-1]


class Partitions:
    """Picks one value's block at a time. What is left falls into parts, which often recur."""

    def __init__(self, pairs: Sequence[tuple[Hashable, Hashable]], clock: Clock) -> None:
        touching: dict[Hashable, int] = {}
        for bit, pair in enumerate(pairs):
            touching |= {value: touching.get(value, 0) | 1 << bit for value in pair}
        self._touching, self._clock = list(touching.values()), clock
        self._connected = cache(self._count_connected)

    def count(self, allowed: int, clauses: Collection[int]) -> int:
        """Of the partitions that merge only `allowed` pairs."""
        for clause in clauses:
            if clause.bit_count() == 1:
                allowed &= ~clause
        live = [clause for clause in clauses if clause & allowed == clause]
        parts: list[int] = []
        for linked in filter(None, (*(pairs & allowed for pairs in self._touching), *live)):
            joined = linked | sum(part for part in parts if part & linked)
            parts = [*(part for part in parts if not part & linked), joined]
        return math.prod(self._connected(p, frozenset(c for c in live if c & p)) for p in parts)

    def _count_connected(self, allowed: int, clauses: frozenset[int]) -> int:
        first, *others = (pairs & allowed for pairs in self._touching if pairs & allowed)
        if not clauses and allowed.bit_count() == math.comb(1 + len(others), 2):
            return bell(1 + len(others))
        total = 0
        for inside, touched in self._blocks(1, 0, first, others, clauses):
            left = {clause & ~inside for clause in clauses if not clause & touched & ~inside}
            total += self.count(allowed & ~touched, left)
        return total

    def _blocks(
        self, size: int, inside: int, touched: int, others: list[int], clauses: frozenset[int]
    ) -> Iterator[tuple[int, int]]:
        """A block and each way to grow it, as the pairs inside it and those that touch it."""
        self._clock.tick()
        yield inside, touched
        fitting = [pairs for pairs in others if (pairs & touched).bit_count() == size]
        for place, pairs in enumerate(fitting, 1):
            grown = inside | pairs & touched
            if all(clause & ~grown for clause in clauses):
                yield from self._blocks(size + 1, grown, touched | pairs, fitting[place:], clauses)
