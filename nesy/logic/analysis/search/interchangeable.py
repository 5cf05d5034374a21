"""Remappings that only rename values which β treats alike. They are counted with no search.

With every world seen, a map cannot merge values that β tells apart, so it permutes them, and it can
send a value only to one that gives each label as often. Where all such values can swap, the
remappings are exactly the permutations within each class of them.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, reduce

from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.layout import Layout
from nesy.logic.analysis.search.base import Condition, Found, Search, Solution
from nesy.logic.diagrams.bits import mask_of
from nesy.logic.diagrams.cofactors import Cofactors
from nesy.logic.diagrams.diagram import World

Pending = frozenset[tuple[World, World]]
"""What is left of a block's map once some of its concepts are read: the rest, and its image."""

Cell = tuple[int, list[int], list[int]]
"""A kind of block, values of it, and the values that they go to, one to one."""


class Interchangeable(Search):
    """Where it is not exact, these are still some of the remappings."""

    def __init__(self, layout: Layout, clock: Clock) -> None:
        self.layout, self.clock, self.members = layout, clock, layout.members()
        self._steps = cache(_steps)
        self.classes = [self._classes(places) for places in self.members]
        whole = not layout.program.partial
        self.exact = whole and all(map(self._are_all, self.members, self.classes))
        self.found = self.where([])

    def where(self, conditions: Sequence[Condition], enough: float = math.inf) -> Found:
        """Each condition must send as many values as it allows, as pins and images do."""
        cells: list[Cell] = []
        for kind, (places, classes) in enumerate(zip(self.members, self.classes, strict=True)):
            sent: dict[int, int] = defaultdict(int)
            for block, values, results in conditions:
                if block in places:
                    sent[results] |= mask_of(values(block))
            for alike in classes:
                sides: dict[tuple[int, ...], tuple[list[int], list[int]]] = {}
                for value in alike:
                    for side, masks in enumerate((list(sent.values()), list(sent))):
                        signature = tuple(mask >> value & 1 for mask in masks)
                        sides.setdefault(signature, ([], []))[side].append(value)
                if any(len(values) != len(results) for values, results in sides.values()):
                    return Found(0, [].__getitem__)
                cells += [(kind, *pair) for pair in sides.values()]
        return self._permuting(cells)

    def _permuting(self, cells: list[Cell]) -> Found:
        """Permutations that agree on the seen values are one remapping."""
        seen = [self.layout.seen_in(places) for places in self.members]

        def at(rank: int) -> Solution:
            maps = [list(range(self.layout.sizes[places[0]])) for places in self.members]
            for kind, values, results in cells:
                left = list(results)
                for value in (value for value in values if value in seen[kind]):
                    rank, place = divmod(rank, len(left))
                    maps[kind][value] = left.pop(place)
            by_block = {p: tuple(maps[k]) for k, places in enumerate(self.members) for p in places}
            return tuple(range(len(by_block))), tuple(by_block[p] for p in sorted(by_block))

        counts = (math.perm(len(values), len(seen[kind] & {*values})) for kind, values, _ in cells)
        return Found(math.prod(counts), at)

    def _classes(self, places: list[int]) -> list[list[int]]:
        """The values of one kind of block, in classes within which any two can swap."""
        sizes = {self.layout.sizes[place] for place in places}
        values = range(size := max(sizes))
        if len(sizes) > 1:
            return [[value] for value in values]
        # One swap and one rotation generate every permutation.
        rotation = {value: (value + 1) % size for value in values}
        if self._keeps_labels(places, {0: 1, 1: 0}) and self._keeps_labels(places, rotation):
            return [list(values)]
        classes: list[list[int]] = []
        for v in values:
            alike = (c for c in classes if self._keeps_labels(places, {c[0]: v, v: c[0]}))
            if (found := next(alike, None)) is None:
                classes.append([v])
            else:
                found.append(v)
        return classes

    def _keeps_labels(self, places: list[int], moves: Mapping[int, int]) -> bool:
        """Walk a world and its image through the diagram, where a block's layers may lie apart."""
        layout, diagram = self.layout, self.layout.diagram
        slots: dict[int, int] = {}
        start = []
        for slot, place in enumerate(places):
            block, values = layout.blocks[place], layout.values[place]
            parts = sorted(range(len(block)), key=lambda part: layout.order.index(block[part]))
            read = [tuple(value[part] for part in parts) for value in values]
            start.append(frozenset((world, read[moves.get(v, v)]) for v, world in enumerate(read)))
            slots |= {layout.order.index(concept): slot for concept in block}
        stack = [(0, 0, 0, tuple(start))]
        met = set(stack)
        while stack:
            self.clock.tick()
            depth, true, image, pending = stack.pop()
            if depth == len(diagram.layers):
                if true != image:
                    return False
                continue
            trues, images = diagram.layers[depth][true], diagram.layers[depth][image]
            if (at := slots.get(depth)) is None:
                below = {(depth + 1, *pair, pending) for pair in zip(trues, images, strict=True)}
            else:
                before, after = pending[:at], pending[at + 1 :]
                below = {
                    (depth + 1, trues[value], images[result], (*before, rest, *after))
                    for value, result, rest in self._steps(pending[at])
                }
            stack += below - met
            met |= below
        return True

    def _are_all(self, places: list[int], classes: list[list[int]]) -> bool:
        """Does β tell all values apart, and all classes by how often they give each label?"""
        if len({self.layout.sizes[place] for place in places}) > 1:
            return False
        functions, beta = self._functions

        def given(value: int) -> list[int]:
            found = []
            for place in places:
                layers = map(self.layout.order.index, self.layout.blocks[place])
                pairs = zip(layers, self.layout.values[place][value], strict=True)
                found.append(
                    reduce(lambda function, pair: functions.fix(function, *pair), pairs, beta)
                )
            return found

        if any(given(alike[0]) == given(alike[1]) for alike in classes if alike[1:]):
            return False
        frequencies = functions.frequencies([range(size) for size in functions.sizes])
        return len({tuple(map(frequencies, given(alike[0]))) for alike in classes}) == len(classes)

    @cached_property
    def _functions(self) -> tuple[Cofactors, int]:
        diagram, program = self.layout.diagram, self.layout.program
        functions = Cofactors(diagram.sizes, len(program.labels), lambda _: self.clock.tick())
        return functions, functions.add(diagram, program.index)


def _steps(pending: Pending) -> list[tuple[int, int, Pending]]:
    """Each value of the next concept with each image of it, and what is then left."""
    rests = defaultdict(set)
    for world, image in pending:
        rests[world[0], image[0]].add((world[1:], image[1:]))
    return [(*pair, frozenset(rest)) for pair, rest in rests.items()]
