"""The families that act through maps of values: `shared`, `separate` and `permuted`."""

import math
import random
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import final

from nesy.logic import limits
from nesy.logic.bits import mask_of, members
from nesy.logic.clock import Clock, OutOfBudgetError
from nesy.logic.diagram import World
from nesy.logic.program import Program
from nesy.logic.remappings.maps import Remapping, ValueRemapping
from nesy.logic.remappings.sets import Pin, RemappingSet
from nesy.logic.search.encoding import Encoding, InPlace, Maps
from nesy.logic.search.formulas import Formula, Formulas
from nesy.logic.search.permuted import Permuted
from nesy.logic.search.solver import Solutions, Solver
from nesy.logic.support import SeenValues

FEW = 1_000
"""Up to this many remappings, going through them answers a question sooner than a search."""

LARGE_SUPPORT = 2_000
"""Nodes in the support's diagram, past which a sample of it is tried first."""

_SAMPLE = 100


@final
class Searched(RemappingSet):
    """Held as the solver's trace, which can be far smaller than the list."""

    def __init__(self, program: Program, family: str, clock: Clock) -> None:
        super().__init__(program, family, clock)
        unchanged = [range(size) for size in program.sizes]
        self._identity = ValueRemapping(program, self.seen, range(len(unchanged)), unchanged)
        self._solutions: Solutions | None = None
        self.count, self.exact = 1, False
        if family == "shared" and sum(program.support.widths) > LARGE_SUPPORT:
            with suppress(OutOfBudgetError), clock.allow(0.5):
                self._sift()
        if not self.exact:
            self._count(family, share=0.9 if family == "permuted" else 1)
        if family == "permuted" and not self.exact:
            # Those that reorder nothing are far easier to count, and may be a better bound.
            self._count("separate", share=0.1)

    def _sift(self) -> None:
        """A sample of a large support often leaves few maps, which can be tried on all of it."""
        program, rng = self.program, random.Random(0)
        completions = program.support.completions(bool)
        ranks = (rng.randrange(program.support_size) for _ in range(_SAMPLE))
        worlds = [program.support.world_at(rank, completions) for rank in ranks]
        if len(set(program.sizes)) > 1 or set().union(*worlds) != set().union(*self.seen.values):
            return
        encoding, solver = self._encode(program.with_support(worlds), "shared", pooled=False)
        candidates = solver.solve(solver.problem.formula, 0)
        if candidates.total > FEW:
            return
        kept = []
        for rank in range(candidates.total):
            values = [0] * len(encoding.domains)
            candidates.fill(rank, values)
            if self._keeps_labels(encoding.decode(values)[1]):
                kept.append(values)
        self._encoding, self._solutions = encoding, Solutions.of(kept)
        self.count, self.exact = len(kept), True

    def _keeps_labels(self, maps: Maps) -> bool:
        truths, images = self.program.seen_diagram, self.program.diagram
        pairs = {(0, 0)}
        for true_layer, layer, values in zip(truths.layers, images.layers, maps, strict=True):
            self.clock.tick()
            pairs = {
                (child, layer[other][values[value]])
                for true, other in pairs
                for value, child in enumerate(true_layer[true])
            }
        return all(truths.leaves[true] in (None, images.leaves[other]) for true, other in pairs)

    def _count(self, family: str, share: float) -> None:
        with suppress(OutOfBudgetError), self.clock.allow(share):
            encoding, solver = self._encode(self.program, family, pooled=True)
            solutions, exact = solver.count()
            if solutions.total >= self.count:
                self._encoding, self._solver, self._solutions = encoding, solver, solutions
                self.count, self.exact = solutions.total, exact and family == self.family

    def at(self, rank: int) -> Remapping:
        if self._solutions is None:
            return self._identity
        with self.clock.allow():
            return self._decode(self._encoding, self._solutions, rank)

    def __iter__(self) -> Iterator[Remapping]:
        yield self._identity
        for rank in range(self.count):
            if not (remapping := self.at(rank)).is_identity:
                yield remapping

    def images(self, world: World) -> dict[World, int]:
        # This is asked once for each world, so a longer list still pays for itself.
        if self.count <= 10 * FEW:
            return super().images(world)
        encoding, solver = self._asked
        found: dict[World, int] = {}
        stack: list[tuple[World, Formula]] = [((), solver.problem.formula)]
        while stack:
            start, formula = stack.pop()
            for result in range(self.program.sizes[len(start)]):
                image = (*start, result)
                condition = encoding.gives(len(start), lambda source: [world[source]], result)
                narrower = solver.formulas.conjoin([formula, condition])
                if not (total := solver.solve(narrower, mask_of(image)).total):
                    continue
                if len(image) < len(world):
                    stack.append((image, narrower))
                else:
                    found[image] = total
            if len(found) > limits.LISTED_WORLDS:
                raise OutOfBudgetError(
                    f"the confusion set is past the limit of {limits.LISTED_WORLDS:,} worlds"
                )
        return found

    def movable(self) -> set[tuple[int, int]]:
        if self.count <= FEW:
            return super().movable()
        pairs = ((concept, v) for concept, values in enumerate(self.seen.values) for v in values)
        return {pair for pair in pairs if self._keeping([Pin(*pair)]).total < self.count}

    def shortcut_keeping(self, pins: Collection[Pin]) -> Remapping | None:
        if self.count <= FEW:
            return super().shortcut_keeping(pins)
        solutions = self._keeping(pins, enough=2)
        found = (self._decode(self._asked[0], solutions, rank) for rank in range(solutions.total))
        return next((remapping for remapping in found if not remapping.is_identity), None)

    def keeping(self, pins: Collection[Pin]) -> tuple[int, Callable[[int], Remapping]]:
        if self.count <= FEW:
            return super().keeping(pins)
        solutions = self._keeping(pins)
        return solutions.total, partial(self._decode, self._asked[0], solutions)

    def _keeping(self, pins: Collection[Pin], enough: float = math.inf) -> Solutions:
        (encoding, solver), concepts = self._asked, range(len(self.program.sizes))
        conditions = [solver.problem.formula]
        for pinned, value in pins:
            for concept in concepts if pinned is None else [pinned]:
                if value in self.seen.values[concept]:
                    beside = partial(self.seen.beside, concept, value)
                    conditions.append(encoding.gives(concept, beside, value))
        return solver.solve(
            solver.formulas.conjoin(conditions), mask_of(pin.value for pin in pins), enough
        )

    @property
    def concepts_are_unrelated(self) -> bool:
        if self.family != "separate" or self._solutions is None or not self.exact:
            return False
        layers = self._encoding.layers
        return all(len({layers[v] for v in members(p.scope)}) == 1 for p in self._solutions.parts)

    @cached_property
    def _asked(self) -> tuple[Encoding, Solver]:
        """An encoding that can be asked about particular concepts."""
        if isinstance(self._encoding, Permuted) and self._encoding.pooled:
            return self._encode(self.program, self.family, pooled=False)
        return self._encoding, self._solver

    def _encode(self, program: Program, family: str, pooled: bool) -> tuple[Encoding, Solver]:
        formulas = Formulas(self.clock)
        seen = self.seen if program is self.program else SeenValues(program.support)
        encoding = (
            Permuted(program, seen, formulas, pooled)
            if family == "permuted"
            else InPlace(program, seen, formulas, shared=family == "shared")
        )
        return encoding, Solver(formulas, encoding.problem())

    def _decode(self, encoding: Encoding, solutions: Solutions, rank: int) -> Remapping:
        values = [0] * len(encoding.domains)
        solutions.fill(rank, values)
        return ValueRemapping(self.program, self.seen, *encoding.decode(values))
