"""#SAT with component caching, over finite domains.

It counts the solutions of a formula, and keeps a trace from which any one can be read.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nesy.logic.analysis.clock import OutOfBudgetError
from nesy.logic.analysis.search.formulas import Branch, Conjunction, Formula, Formulas
from nesy.logic.diagrams.bits import members


class Solutions(NamedTuple):
    """Any value for each free variable, with any solution of each independent part."""

    total: int
    free: tuple[tuple[int, tuple[int, ...]], ...] = ()
    parts: tuple[Cases, ...] = ()

    def fill(self, rank: int, values: list[int]) -> None:
        """Write the solution of this `rank` into `values`."""
        for variable, choices in self.free:
            rank, place = divmod(rank, len(choices))
            values[variable] = choices[place]
        for part in self.parts:
            rank, place = divmod(rank, part.total)
            part.fill(place, values)


class Cases(NamedTuple):
    """The solutions of one component, split by the value of one variable.

    Symmetric values are solved once: such a case holds another's solutions, and a swap of values.
    """

    total: int
    scope: int
    """Its variables that hold values."""
    cases: tuple[tuple[Solutions, dict[int, int]], ...]

    def fill(self, rank: int, values: list[int]) -> None:
        for solutions, swap in self.cases:
            if rank < solutions.total:
                solutions.fill(rank, values)
                for variable in members(self.scope) if swap else ():
                    values[variable] = swap.get(values[variable], values[variable])
                return
            rank -= solutions.total


NONE = Solutions(0)


@dataclass(frozen=True)
class Problem:
    """A formula, and what helps to search it."""

    formula: Formula
    domains: Sequence[int]
    identity: Sequence[int]
    """One solution. It is tried first, so that a search cut short has found something."""
    layers: Sequence[int]
    """Variables of lower layers are decided first, so that equal remainders meet in the cache."""
    twins: Sequence[int]
    """Values v and w with `twins[v] == twins[w]` can swap throughout any solution."""
    selectors: int = 0
    """The variables that hold something other than a value, which a swap leaves alone."""


class Solver:
    """Decides one variable at a time, and solves independent parts apart and only once."""

    def __init__(self, formulas: Formulas, problem: Problem) -> None:
        self.formulas, self.problem = formulas, problem
        self._cache: dict[tuple[Conjunction, tuple[int, ...], float], Cases] = {}
        self._enough = math.inf
        self._cut_short = self._partial_will_do = False
        # Values that no branch tells apart are decided together.
        self._classes = [[domain] for domain in problem.domains]
        for variable, mask in formulas.masks():
            pieces = (piece for c in self._classes[variable] for piece in (c & mask, c & ~mask))
            self._classes[variable] = sorted(filter(None, pieces))

    def count(self) -> tuple[Solutions, bool]:
        """The solutions, and whether they are all of them: out of budget, it gives some."""
        self._partial_will_do = True
        try:
            return self.solve(self.problem.formula, 0), not self._cut_short
        finally:
            self._cut_short = self._partial_will_do = False

    def solve(self, formula: Formula, named: int, enough: float = math.inf) -> Solutions:
        """The solutions of the problem's formula with more conditions, on the `named` values.

        It may stop once it has `enough` of them.
        """
        self._enough, domains = enough, list(self.problem.domains)
        formula = self.formulas.propagate(formula, domains, 0)
        return self._split(formula, domains, (1 << len(domains)) - 1, named, True)

    def _split(
        self, formula: Formula, domains: list[int], scope: int, named: int, on_identity: bool
    ) -> Solutions:
        if formula is None:
            return NONE
        parts = []
        for part_scope, branches in _independent_parts(formula):
            scope &= ~part_scope
            parts.append(self._decide(branches, domains, part_scope, named, on_identity))
            if not parts[-1].total:
                return NONE
        free = tuple((v, tuple(members(domains[v]))) for v in members(scope))
        total = math.prod(p.total for p in parts) * math.prod(len(values) for _, values in free)
        return Solutions(total, free, tuple(parts))

    def _decide(
        self, formula: Conjunction, domains: list[int], scope: int, named: int, on_identity: bool
    ) -> Cases:
        key = (formula, tuple(domains[v] for v in members(scope)), self._enough)
        if key in self._cache:
            return self._cache[key]
        problem = self.problem
        heads = Counter(branch.variable for branch in formula)
        variable = min(heads, key=lambda v: (problem.layers[v], domains[v].bit_count(), v))
        usual, is_selector = 1 << problem.identity[variable], problem.selectors >> variable & 1
        cases: list[tuple[Solutions, dict[int, int]]] = []
        solved: dict[int, tuple[int, Solutions]] = {}
        try:
            self.formulas.hold(10 + len(formula) + len(key[1]))
            for mask in sorted(self._choices(variable, domains), key=lambda m: not m & usual):
                if sum(solutions.total for solutions, _ in cases) >= self._enough:
                    break
                value, values = mask.bit_length() - 1, 0 if is_selector else mask
                swappable = problem.twins and values & ~named == 1 << value == mask
                if swappable and problem.twins[value] in solved:
                    twin, solutions = solved[problem.twins[value]]
                    cases.append((solutions, {twin: value, value: twin}))
                    continue
                narrowed = [*domains[:variable], mask, *domains[variable + 1 :]]
                rest = self.formulas.propagate(formula, narrowed, 1 << variable)
                still = on_identity and bool(mask & usual)
                cases.append((self._split(rest, narrowed, scope, named | values, still), {}))
                if swappable:
                    solved[problem.twins[value]] = (value, cases[-1][0])
        except (OutOfBudgetError, RecursionError):
            if not self._partial_will_do:
                raise
            self._cut_short = True
            if on_identity and not cases:
                cases.append(
                    (Solutions(1, tuple((v, (problem.identity[v],)) for v in members(scope))), {})
                )
        cases = [case for case in cases if case[0].total]
        found = Cases(
            sum(case[0].total for case in cases), scope & ~problem.selectors, tuple(cases)
        )
        if not self._cut_short:
            self._cache[key] = found
        return found

    def _choices(self, variable: int, domains: list[int]) -> list[int]:
        domain = domains[variable]
        masks = [mask & domain for mask in self._classes[variable] if mask & domain]
        return masks if len(masks) > 1 else [1 << value for value in members(domain)]


def _independent_parts(formula: Conjunction) -> list[tuple[int, Conjunction]]:
    parts: dict[int, list[Branch]] = {}
    for branch in formula:
        scope, branches = branch.scope, [branch]
        for other in [other for other in parts if other & branch.scope]:
            scope |= other
            joined = parts.pop(other)
            joined += branches
            branches = joined
        parts[scope] = branches
    return [(scope, frozenset(parts[scope])) for scope in sorted(parts)]
