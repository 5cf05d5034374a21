"""A conjunction of clauses as a formula."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nesy.logic.bits import mask_of, members
from nesy.logic.concepts import Concept
from nesy.logic.diagram import Builder, Diagram
from nesy.logic.ordering import Order, by_closeness

Clause = tuple[int, int]
"""The variables that satisfy it by being 0, and those that do by being 1, as masks."""

Literals = tuple[tuple[int, ...], ...]
"""As in DIMACS: n is the nth concept, and -n its negation."""


@dataclass(frozen=True)
class Clauses:
    clauses: Literals
    parities: Literals
    concepts: tuple[Concept, ...]

    def compile(self, order: Order, budget: int) -> Diagram:
        builder = Builder([2] * len(order), budget)
        moved = {sign * (i + 1): sign * n for n, i in enumerate(order, 1) for sign in (-1, 1)}
        diagram = _conjunction(builder, [[moved[n] for n in clause] for clause in self.clauses])
        for literals in self.parities:
            odd = _parity(builder, [moved[n] for n in literals])
            diagram = builder.combine(operator.and_, diagram, odd)
        return diagram

    def orders(self) -> list[Order]:
        groups = ([abs(n) - 1 for n in literals] for literals in self.clauses + self.parities)
        return [by_closeness(len(self.concepts), groups)]

    def to_dict(self) -> dict[str, Any]:
        return {"clauses": self.clauses, "parities": self.parities}


def _conjunction(builder: Builder, clauses: Sequence[Sequence[int]]) -> Diagram:
    """Read the variables in order. The state is the clauses left, or None once one has failed."""

    def step(depth: int, left: frozenset[Clause] | None) -> Iterator[frozenset[Clause] | None]:
        for zeros, ones in ((1 << depth, 0), (0, 1 << depth)):
            yield None if left is None else _assume(builder, left, zeros, ones, 1 << depth)

    masks = [
        (mask_of(-n - 1 for n in clause if n < 0), mask_of(n - 1 for n in clause if n > 0))
        for clause in clauses
    ]
    start = frozenset((zeros, ones) for zeros, ones in masks if not zeros & ones)
    return builder.unfold(start, step, lambda left: int(left is not None))


def _assume(
    builder: Builder, clauses: frozenset[Clause], zeros: int, ones: int, read: int
) -> frozenset[Clause] | None:
    """The clauses left by an assumption. Values that it forces cut dead ends off early."""
    left = list(clauses)
    while True:
        builder.spend(len(left) // 2)
        known = zeros | ones
        left = [(z & ~known, o & ~known) for z, o in left if not (z & zeros or o & ones)]
        for z, o in left:
            if not z | o:
                return None
            if (z | o).bit_count() == 1:
                zeros, ones = zeros | z, ones | o
        if zeros & ones:
            return None
        if zeros | ones == known:
            forced = [(1 << i, 0) for i in members(zeros & ~read)]
            return frozenset(left + forced + [(0, 1 << i) for i in members(ones & ~read)])


def _parity(builder: Builder, literals: Sequence[int]) -> Diagram:
    """CryptoMiniSat's "x" line: an odd number of its literals hold."""

    def step(depth: int, odd: int) -> list[int]:
        return [(odd + literals.count(sign * (depth + 1))) % 2 for sign in (-1, 1)]

    return builder.unfold(0, step, int)
