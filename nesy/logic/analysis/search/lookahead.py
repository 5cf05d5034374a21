"""What the seen worlds rule out before a remapping is whole. Sets of worlds are bit masks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import and_

from nesy.logic.analysis.clock import Clock
from nesy.logic.diagrams.bits import mask_of, members
from nesy.logic.diagrams.diagram import Diagram, World

Conflict = tuple[int, int]
"""Two sets of worlds. No world of one may be at the same node as a world of the other."""

_CONFLICTS = 400
"""Kept for each layer."""

_NARROW = 16
"""Nodes in a layer, up to which it is looked at for worlds that must be apart."""


class Lookahead:
    """For each layer: the worlds `barred` from each node, and the `conflicts` between worlds.

    There are conflicts only `in_place`, where each concept is read from itself. Two worlds that are
    at one node, and have the same values in the next layers, then stay together through those. So
    if they must be apart after them, they must be apart already.
    """

    def __init__(
        self, diagram: Diagram, worlds: Sequence[World], in_place: bool, clock: Clock
    ) -> None:
        self.worlds, self.clock, last = worlds, clock, len(diagram.layers)
        labels, leaves = [diagram.leaf(world) for world in worlds], range(len(diagram.leaves))
        others = (mask_of(w for w, label in enumerate(labels) if label != leaf) for leaf in leaves)
        self.barred = {last: list(others)}
        self.conflicts: dict[int, list[Conflict]] = defaultdict(list)
        # For some layers, the nodes that each world may be at.
        self._allowed = {last: [1 << label for label in labels]}
        for depth in reversed(range(last)):
            below = self.barred[depth + 1]
            self.barred[depth] = [
                reduce(and_, (below[c] for c in n)) for n in diagram.layers[depth]
            ]
            if in_place:
                self._look_from(depth)

    def _look_from(self, depth: int) -> None:
        barred, everyone = self.barred[depth], (1 << len(self.worlds)) - 1
        conflicts = [pair for later in self._allowed for pair in self._conflicts(depth, later)]
        if len(barred) <= _NARROW:
            for node in range(len(barred)):
                bound_here = reduce(and_, [*barred[:node], *barred[node + 1 :]], everyone)
                for one, other in conflicts:
                    barred[node] |= (other if one & bound_here else 0) | (
                        one if other & bound_here else 0
                    )
            allowed = self._allowed[depth] = [0] * len(self.worlds)
            for node, worlds in enumerate(barred):
                for world in members(everyone & ~worlds):
                    allowed[world] |= 1 << node
        conflicts.sort(key=lambda pair: -pair[0].bit_count() * pair[1].bit_count())
        self.conflicts[depth] = conflicts[:_CONFLICTS]

    def _conflicts(self, depth: int, later: int) -> Iterator[Conflict]:
        self.clock.tick()
        groups: dict[World, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for place, (world, nodes) in enumerate(zip(self.worlds, self._allowed[later], strict=True)):
            groups[world[depth:later]][nodes].append(place)
        for group in groups.values():
            for one, other in combinations(group, 2):
                if not one & other:
                    self.clock.tick()
                    yield mask_of(group[one]), mask_of(group[other])
