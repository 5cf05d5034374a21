"""The condition that every seen world keeps its label, as a formula over the value maps.

It walks two copies of β together, one concept of the remapped world at a time: the true side,
restricted to the support, and the remapped side. Each entry of a value map is a variable.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from nesy.logic.analysis.search.base import Solution
from nesy.logic.analysis.search.formulas import TRUE, Formula, Formulas
from nesy.logic.analysis.search.solver import Problem
from nesy.logic.diagrams.cofactors import UNSEEN, Cofactors
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.program import Program

Taken = tuple[int, ...]


class Step(NamedTuple):
    """One way to read a concept: the source to fix, and the variable for each of its values."""

    source: int
    variables: dict[int, int]
    forget: bool = True


class Encoding(ABC):
    """The variables and the formula of one family of remappings."""

    def __init__(self, program: Program, seen: SeenValues, formulas: Formulas) -> None:
        self.program, self.seen, self.formulas = program, seen, formulas
        self.domains: list[int] = []
        self.identity: list[int] = []
        self.layers: list[int] = []
        self.functions = functions = Cofactors(program.sizes, len(program.labels), formulas.hold)
        self.beta = self.seen_beta = functions.add(program.diagram, program.index)
        self.all_seen = program.support_size == program.world_count
        if self.all_seen:
            self.distinct = functions.distinct_values(self.beta)
            self.frequencies = functions.frequencies(self.distinct)
        else:
            self.seen_beta = functions.add(program.seen_diagram, program.index)
        self._done: dict[tuple[int, int, int, Taken], Formula] = {}

    @abstractmethod
    def problem(self) -> Problem:
        """What the solver needs."""

    @abstractmethod
    def decode(self, values: Sequence[int]) -> Solution:
        """A solution as each concept's source, and the map of that source's values."""

    @abstractmethod
    def gives(self, concept: int, values: Callable[[int], Iterable[int]], results: int) -> Formula:
        """A `Condition`, as a formula."""

    @abstractmethod
    def read(self, concept: int, true: int, remapped: int, taken: Taken) -> Formula:
        """`keeps`, by going through the ways in which `concept` may be read."""

    def variable(self, size: int, identity: int, layer: int) -> int:
        self.domains.append((1 << size) - 1)
        self.identity.append(identity)
        self.layers.append(layer)
        return len(self.domains) - 1

    def twins(self) -> list[int]:
        """For each value, the first that β lets it swap with, in all concepts at once."""
        sizes = set(self.program.sizes)
        if len(sizes) > 1 or sizes == {2}:
            return []
        twins: list[int] = []
        for value in range(max(sizes)):
            self.formulas.clock.tick()
            alike = (t for t in set(twins) if self.functions.survives_swap(self.beta, t, value))
            twins.append(next(alike, value))
        return twins

    def keeps(self, concept: int, true: int, remapped: int, taken: Taken = ()) -> Formula:
        """From `concept` on, the remapped side ends in the label of each true world."""
        functions = self.functions
        if true == UNSEEN:
            return TRUE
        if self.all_seen:
            # With every world seen, a remapping cannot merge values that β tells apart. So it
            # permutes them, and the two sides must give each label equally often.
            if self.frequencies(true) != self.frequencies(remapped):
                return None
            if functions.is_constant(remapped):
                return TRUE if true == remapped else None
        elif functions.labels(true) & ~functions.labels(remapped):
            return None
        elif functions.is_constant(remapped):
            return TRUE
        key = (concept, true, remapped, taken)
        if key not in self._done:
            self.formulas.hold(3)
            self._done[key] = self.read(concept, true, remapped, taken)
        return self._done[key]

    def step(self, concept: int, true: int, remapped: int, step: Step, taken: Taken) -> Formula:
        """`keeps`, where `concept` is read by `step`."""
        fix, size = self.functions.fix, self.program.sizes[concept]
        results: dict[int, int] = {}
        for result in range(size):
            rest = fix(remapped, concept, result)
            results[rest] = results.get(rest, 0) | 1 << result

        def given(value: int, variable: int) -> Formula:
            below, domain = fix(true, step.source, value, step.forget), self.domains[variable]
            if below == UNSEEN:
                return TRUE
            arms = [
                (self.keeps(concept + 1, below, rest, taken), mask & domain)
                for rest, mask in results.items()
                if mask & domain
            ]
            return self.formulas.branch(variable, arms, domain)

        parts = []
        for value, variable in step.variables.items():
            parts.append(given(value, variable))
            if parts[-1] is None:
                return None
        return self.formulas.conjoin(parts)


class InPlace(Encoding):
    """Each concept reads itself. Those of one of the `kinds` share their map of values."""

    def __init__(
        self, program: Program, seen: SeenValues, formulas: Formulas, kinds: list[list[int]]
    ) -> None:
        super().__init__(program, seen, formulas)
        sizes = program.sizes
        known: dict[int, dict[int, int]] = {}
        for layer, concepts in enumerate(kinds):
            entries = {
                v: self.variable(min(sizes[c] for c in concepts if v in seen.values[c]), v, layer)
                for v in sorted({v for concept in concepts for v in seen.values[concept]})
            }
            # A value's entry also holds in concepts that never showed it.
            known |= dict.fromkeys(concepts, entries)
        self._known = [known[concept] for concept in range(len(sizes))]
        self.entries = [{v: known[c][v] for v in values} for c, values in enumerate(seen.values)]

    def problem(self) -> Problem:
        formula = self.keeps(0, self.seen_beta, self.beta)
        return Problem(formula, self.domains, self.identity, self.layers, self.twins())

    def read(self, concept: int, true: int, remapped: int, taken: Taken) -> Formula:
        return self.step(concept, true, remapped, Step(concept, self.entries[concept]), taken)

    def decode(self, values: Sequence[int]) -> Solution:
        maps = tuple(
            tuple(min(values[known[v]], size - 1) if v in known else v for v in range(size))
            for known, size in zip(self._known, self.program.sizes, strict=True)
        )
        return tuple(range(len(maps))), maps

    def gives(self, concept: int, values: Callable[[int], Iterable[int]], results: int) -> Formula:
        entries = self.entries[concept]
        return frozenset(self.formulas.within(entries[v], results) for v in values(concept))
