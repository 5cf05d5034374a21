"""The general search: the family's formula, counted by the solver."""

import math
import random
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import islice
from operator import or_

from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.layout import Layout
from nesy.logic.analysis.search.base import Condition, Found, Maps, Search, Solution
from nesy.logic.analysis.search.encoding import Encoding, InPlace
from nesy.logic.analysis.search.formulas import Formulas
from nesy.logic.analysis.search.permuted import Permuted
from nesy.logic.analysis.search.solver import Solutions, Solver
from nesy.logic.diagrams.bits import members
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.program import Program

_SAMPLE = 100
_CANDIDATES = 1_000


class Solved(Search):
    """Held as the solver's trace, which can be far smaller than the list."""

    def __init__(self, layout: Layout, clock: Clock) -> None:
        self.layout, self.clock = layout, clock
        self._encoding, self._solver = self._encode(layout.regrouped, pooled=True)
        self._solutions, self.exact = self._solver.count()
        self.found = _decoded(self._encoding, self._solutions)

    def where(self, conditions: Sequence[Condition], enough: float = math.inf) -> Found:
        encoding, solver = self._asked
        parts = [solver.problem.formula, *(encoding.gives(*each) for each in conditions)]
        named = reduce(or_, (condition.results for condition in conditions), 0)
        return _decoded(encoding, solver.solve(solver.formulas.conjoin(parts), named, enough))

    @property
    def blocks_are_unrelated(self) -> bool:
        if self.layout.family != "separate":
            return False
        layers = self._encoding.layers
        return all(len({layers[v] for v in members(p.scope)}) == 1 for p in self._solutions.parts)

    def arrangements(self) -> int:
        program, formulas = self.layout.regrouped, Formulas(self.clock)
        if not program.partial and all(len(values) > 1 for values in self._encoding.distinct):
            return self.found.total
        problem = Permuted(program, self.layout.seen, formulas, pooled=True, literal=True).problem()
        return Solver(formulas, problem).solve(problem.formula, 0).total

    @cached_property
    def _asked(self) -> tuple[Encoding, Solver]:
        """An encoding that can be asked about particular concepts."""
        if isinstance(self._encoding, Permuted) and self._encoding.pooled:
            return self._encode(self.layout.regrouped, pooled=False)
        return self._encoding, self._solver

    def _encode(self, program: Program, pooled: bool) -> tuple[Encoding, Solver]:
        layout, formulas = self.layout, Formulas(self.clock)
        seen = layout.seen if program is layout.regrouped else SeenValues(program.support)
        encoding = (
            Permuted(program, seen, formulas, pooled)
            if layout.family == "permuted"
            else InPlace(program, seen, formulas, layout.members())
        )
        return encoding, Solver(formulas, encoding.problem())


class Sifted(Solved):
    """A sample of a large support often leaves few maps, which can be tried on all of it."""

    def __init__(self, layout: Layout, clock: Clock) -> None:
        self.layout, self.clock = layout, clock
        self.found, self.exact = Found(0, [].__getitem__), False
        program = layout.regrouped
        worlds = list(islice(program.support.draws(random.Random(0)), _SAMPLE))
        for places in layout.members():
            sampled = {world[place] for world in worlds for place in places}
            sizes = {layout.sizes[place] for place in places}
            if sampled != layout.seen_in(places) or len(sizes) > 1:
                return
        encoding, solver = self._encode(program.seen_only_on(worlds), pooled=False)
        total, at = _decoded(encoding, solver.solve(solver.problem.formula, 0))
        if total <= _CANDIDATES:
            kept = [found for found in map(at, range(total)) if self._keeps_labels(found[1])]
            self.found, self.exact = Found(len(kept), kept.__getitem__), True

    def _keeps_labels(self, maps: Maps) -> bool:
        truths, images = self.layout.regrouped.seen_diagram, self.layout.regrouped.diagram
        pairs = {(0, 0)}
        for true_layer, layer, values in zip(truths.layers, images.layers, maps, strict=True):
            self.clock.tick()
            pairs = {
                (child, layer[other][values[value]])
                for true, other in pairs
                for value, child in enumerate(true_layer[true])
            }
        return all(truths.leaves[true] in (None, images.leaves[other]) for true, other in pairs)


def _decoded(encoding: Encoding, solutions: Solutions) -> Found:
    def at(rank: int) -> Solution:
        values = [0] * len(encoding.domains)
        solutions.fill(rank, values)
        return encoding.decode(values)

    return Found(solutions.total, at)
