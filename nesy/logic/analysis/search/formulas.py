"""Constraints over variables with finite domains, as shared graphs of decisions.

A `Formula` is a set of `Branch`es that must all hold, or None where it cannot hold. Equal branches
are one object, so equal subproblems are found by a lookup. Sets of values are bit masks.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from nesy.logic import limits
from nesy.logic.analysis.clock import Clock, OutOfBudgetError


class Branch:
    """The variable's value is in one of the arms' masks, and that arm's formula holds."""

    __slots__ = ("allowed", "arms", "scope", "variable")

    def __init__(self, variable: int, arms: Iterable[tuple[Conjunction, int]]) -> None:
        self.variable, self.arms = variable, tuple(arms)
        self.allowed: int = 0
        self.scope: int = 1 << variable
        for formula, mask in self.arms:
            self.allowed |= mask
            for branch in formula:
                self.scope |= branch.scope


Conjunction = frozenset[Branch]
Formula = Conjunction | None
TRUE: Conjunction = frozenset()


class Formulas:
    """Makes and simplifies the formulas of one problem."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._branches: dict[object, Branch] = {}
        self._compatible: dict[tuple[Branch, Branch], bool] = {}
        self._held = 0

    def hold(self, items: int) -> None:
        """Account for memory that the search keeps, and check the time."""
        self._held += items
        if self._held > limits.SEARCH_ITEMS:
            raise OutOfBudgetError("the search reached its limit of memory")
        self.clock.tick()

    def masks(self) -> Iterable[tuple[int, int]]:
        """Each variable with each set of its values that some branch has told from the rest."""
        return {(b.variable, mask) for b in self._branches.values() for _, mask in b.arms}

    def within(self, variable: int, mask: int) -> Branch:
        """The variable's value is in `mask`."""
        key = (variable, mask)
        if key not in self._branches:
            self._branches[key] = Branch(variable, [(TRUE, mask)])
        return self._branches[key]

    def branch(self, variable: int, arms: Iterable[tuple[Formula, int]], domain: int) -> Formula:
        """Decide on `variable`, whose values are `domain`. What every arm needs is pulled out."""
        merged: dict[Conjunction, int] = {}
        for formula, mask in arms:
            if formula is not None:
                merged[formula] = merged.get(formula, 0) | mask
        if not merged:
            return None
        if len(merged) == 1:
            ((formula, mask),) = merged.items()
            if mask == domain:
                return formula
            return self.conjoin([formula, frozenset([self.within(variable, mask)])])
        if common := frozenset.intersection(*merged):
            merged = {formula - common: mask for formula, mask in merged.items()}
        key = (variable, frozenset(merged.items()))
        found = self._branches.get(key)
        if found is None:
            self.hold(8 + sum(3 + len(formula) // 2 for formula in merged))
            found = self._branches[key] = Branch(variable, merged.items())
        return common | {found}

    def conjoin(self, formulas: Iterable[Formula]) -> Formula:
        """All of `formulas`, which are not read past the first that cannot hold."""
        branches: set[Branch] = set()
        narrowed: dict[int, int] = {}
        for formula in formulas:
            if formula is None:
                return None
            for branch in formula:
                if len(branch.arms) > 1:
                    branches.add(branch)
                elif mask := narrowed.get(branch.variable, -1) & branch.allowed:
                    narrowed[branch.variable] = mask
                else:
                    return None
        branches.update(map(self.within, narrowed, narrowed.values()))
        return frozenset(branches)

    def propagate(self, formula: Formula, domains: list[int], changed: int) -> Formula:
        """Simplify `formula` now that the `changed` variables have narrower `domains`.

        Values that it rules out are taken from `domains` in turn, until there are no more.
        """
        while formula is not None:
            self.clock.tick()
            if changed:
                formula = self._restrict(formula, domains, changed, {})
            changed = 0
            for branch in formula or ():
                if domains[branch.variable] & ~branch.allowed:
                    domains[branch.variable] &= branch.allowed
                    if not domains[branch.variable]:
                        return None
                    changed |= 1 << branch.variable
            if not changed:
                break
        return formula if formula is not None and self._agree(formula) else None

    def _restrict(
        self,
        formula: Conjunction,
        domains: Sequence[int],
        changed: int,
        done: dict[Branch, Formula],
    ) -> Formula:
        parts, kept = [], []
        for branch in formula:
            if not branch.scope & changed:
                kept.append(branch)
                continue
            if branch not in done:
                domain = domains[branch.variable]
                arms = [
                    (inner and self._restrict(inner, domains, changed, done), mask & domain)
                    for inner, mask in branch.arms
                    if mask & domain
                ]
                done[branch] = self.branch(branch.variable, arms, domain)
            if done[branch] is None:
                return None
            parts.append(done[branch])
        return self.conjoin([*parts, frozenset(kept)]) if parts else formula

    def _agree(self, formula: Conjunction) -> bool:
        """Look ahead for a clash between branches on one variable, however deep it lies.

        In a checksum, say, any value can be made up for later, but not in two ways at once.
        """
        first: dict[int, Branch] = {}
        return all(self._may_both_hold(first.setdefault(b.variable, b), b) for b in formula)

    def _may_both_hold(self, left: Branch, right: Branch) -> bool:
        if left is right:
            return True
        if (left, right) not in self._compatible:
            self.hold(1)
            found = False
            for one, mask in left.arms:
                heads = {branch.variable: branch for branch in one}
                for other, other_mask in right.arms:
                    if mask & other_mask and not found:
                        found = True
                        for branch in other:
                            found = found and self._may_both_hold(
                                heads.get(branch.variable, branch), branch
                            )
                if found:
                    break
            self._compatible[left, right] = found
        return self._compatible[left, right]
