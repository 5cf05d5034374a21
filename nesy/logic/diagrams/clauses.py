"""A conjunction of clauses as a formula. It holds where some values of its helpers satisfy it."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, product
from typing import Any

from nesy.logic.concepts import Concept
from nesy.logic.diagrams.bits import mask_of, members
from nesy.logic.diagrams.diagram import Builder, Diagram
from nesy.logic.diagrams.ordering import Order, by_closeness

Clause = tuple[int, int]
"""The variables that satisfy it by being 0, and those that do by being 1, as masks."""

State = frozenset[Clause]

Literals = tuple[tuple[int, ...], ...]
"""As in DIMACS: n is the nth concept, and -n its negation. Those past the last are helpers."""


@dataclass(frozen=True)
class Clauses:
    clauses: Literals
    parities: Literals
    concepts: tuple[Concept, ...]

    def compile(self, order: Order, budget: int) -> Diagram:
        builder = Builder([2] * len(order), budget)
        variables = [*(index + 1 for index in order), *self._helpers]
        moved = {sign * old: sign * n for n, old in enumerate(variables, 1) for sign in (-1, 1)}
        clauses = [[moved[n] for n in clause] for clause in self.clauses]
        fresh, on_concepts = count(len(variables) + 1), []
        for parity in self.parities:
            literals = sorted((moved[n] for n in parity), key=abs)
            if literals and abs(literals[-1]) > len(order):
                clauses += _as_clauses(literals, fresh)
            else:
                on_concepts.append(literals)
        diagram = _conjunction(builder, clauses, helpers=next(fresh) - 1 - len(order))
        for literals in on_concepts:
            diagram = builder.combine(operator.and_, diagram, _parity(builder, literals))
        return diagram

    def orders(self) -> list[Order]:
        groups = [[abs(n) - 1 for n in literals] for literals in self.clauses + self.parities]
        if self._helpers:
            return [_through_helpers(len(self.concepts), groups)]
        return [by_closeness(len(self.concepts), groups)]

    @property
    def _helpers(self) -> list[int]:
        used = {abs(n) for n in chain(*self.clauses, *self.parities)}
        return sorted(n for n in used if n > len(self.concepts))

    def to_dict(self) -> dict[str, Any]:
        return {"clauses": self.clauses, "parities": self.parities}


def _conjunction(builder: Builder, clauses: Sequence[Sequence[int]], helpers: int) -> Diagram:
    """Read the concepts in order. The state is the clauses left, or None once one has failed."""
    # A clause's masks have a bit for each helper, and so take that much more room.
    weight, concepts = 1 + helpers // 500, (1 << len(builder.sizes)) - 1
    builder.spend(len(clauses) * (weight - 1))

    def assume(left: State, zeros: int, ones: int) -> State | None:
        return _assume(left, zeros, ones, concepts, lambda work: builder.spend(work * weight))

    def step(depth: int, left: State | None) -> Iterator[State | None]:
        for zeros, ones in ((1 << depth, 0), (0, 1 << depth)):
            yield None if left is None else assume(left, zeros, ones)

    masks = [
        (mask_of(-n - 1 for n in clause if n < 0), mask_of(n - 1 for n in clause if n > 0))
        for clause in clauses
    ]
    start = frozenset((zeros, ones) for zeros, ones in masks if not zeros & ones)
    return builder.unfold(start, step, lambda left: int(_satisfiable(left, assume)))


def _satisfiable(start: State | None, assume: Callable[[State, int, int], State | None]) -> bool:
    """Search the helpers that no concept has forced, a shortest clause first."""
    stack, tried = [start], set()
    while stack:
        if (left := stack.pop()) is None or left in tried:
            continue
        if not left:
            return True
        tried.add(left)
        shortest = min((zeros | ones for zeros, ones in left), key=int.bit_count)
        helper = shortest & -shortest
        stack += [assume(left, helper, 0), assume(left, 0, helper)]
    return False


def _assume(
    clauses: State, zeros: int, ones: int, concepts: int, spend: Callable[[int], None]
) -> State | None:
    """The clauses left by an assumption. Values that it forces cut dead ends off early.

    A forced concept is remembered until it is read. A forced helper is not, so equal states merge.
    """
    left, unread = list(clauses), concepts & ~(zeros | ones)
    while True:
        spend(len(left) // 2)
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
            forced = [(1 << i, 0) for i in members(zeros & unread)]
            return frozenset(left + forced + [(0, 1 << i) for i in members(ones & unread)])


def _as_clauses(literals: Sequence[int], fresh: Iterator[int]) -> Iterator[list[int]]:
    """An odd parity, with a `fresh` helper for the parity of each prefix."""
    odd = literals[0]
    for literal in literals[1:]:
        before, odd = odd, next(fresh)
        for one, other in product((-1, 1), repeat=2):
            yield [one * before, other * literal, -one * other * odd]
    yield [odd]


def _through_helpers(concepts: int, groups: Sequence[Sequence[int]]) -> Order:
    """The concepts as a depth-first walk meets them, since they may share no clause."""
    around: dict[int, list[int]] = {}
    for index, group in enumerate(groups):
        for variable in group:
            around.setdefault(variable, []).append(index)
    met, walked, stack = dict[int, None](), set[int](), list(range(concepts))[::-1]
    while stack:
        met[variable := stack.pop()] = None
        for index in around.pop(variable, ()):
            if index not in walked:
                walked.add(index)
                met |= dict.fromkeys(groups[index])
                stack += sorted(groups[index])
    return tuple(variable for variable in met if variable < concepts)


def _parity(builder: Builder, literals: Sequence[int]) -> Diagram:
    """CryptoMiniSat's "x" line: an odd number of its literals hold."""

    def step(depth: int, odd: int) -> list[int]:
        return [(odd + literals.count(sign * (depth + 1))) % 2 for sign in (-1, 1)]

    return builder.unfold(0, step, int)
