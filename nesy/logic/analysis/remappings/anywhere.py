"""`any`, and `inputs` with one input: each seen world may go to any world with its label."""

import math
import operator
import random
from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import final

from nesy.errors import check_whole
from nesy.logic import limits
from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.remappings.maps import Remapping, WorldRemapping
from nesy.logic.analysis.remappings.sets import Pin, RemappingSet
from nesy.logic.diagrams.diagram import World
from nesy.logic.labels import Label
from nesy.logic.program import Program, check_listable


@final
class Anywhere(RemappingSet):
    """There are Π_y |C_y|^(seen worlds of y) of these, and every confusion set is a whole C_y."""

    def __init__(self, program: Program, family: str, clock: Clock) -> None:
        super().__init__(program, family, clock)
        self._seen_labels = program.seen_diagram
        tallies = zip(self._seen_labels.leaves, self._seen_labels.counts, strict=True)
        self.powers = [(self._size(label), seen) for label, seen in tallies if label is not None]
        """The count as (base, exponent) pairs, which stay exact however large it is."""
        digits = sum(math.log10(base) * exponent for base, exponent in self.powers)
        self.exact = digits < limits.COUNT_DIGITS
        powers = (base**exponent for base, exponent in self.powers)
        self.count = math.prod(powers) if self.exact else 10 ** (limits.COUNT_DIGITS - 1)
        self._completions = cache(lambda y: program.diagram.completions(lambda leaf: leaf == y))

    @property
    def maps(self) -> int | None:
        worlds = self.program.world_count
        unseen = worlds - self.program.support_size
        digits = math.log10(self.count) + unseen * math.log10(worlds)
        return self.count * worlds**unseen if self.exact and digits < limits.COUNT_DIGITS else None

    def at(self, rank: int) -> Remapping:
        moves = {}
        for world in self._seen_labels.worlds(lambda y: y is not None and self._size(y) > 1):
            if not rank:
                break
            label = self.program.diagram(world)
            rank, place = divmod(rank, self._size(label))
            if place:
                # Place 0 keeps the world, so the world's own place stands for the first of C_y.
                image = self._world(label, place)
                moves[world] = self._world(label, 0) if image == world else image
        return WorldRemapping(self.program, moves)

    def sample(self, count: int = 1, *, seed: int = 0) -> list[Remapping]:
        check_whole("the number of samples", count, 0)
        check_listable([self.program.support_size], "a remapping of this family")
        rng = random.Random(seed)
        labels = {world: self.program(*world) for world in self.program.support.worlds()}
        return [
            WorldRemapping(
                self.program,
                {w: self._world(y, rng.randrange(self._size(y))) for w, y in labels.items()},
            )
            for _ in range(count)
        ]

    def require_exact(self) -> None:
        """Only the count can be inexact here. The set itself is always known."""

    def images(self, world: World) -> dict[World, int]:
        label = self.program.diagram(world)
        check_listable([self._size(label)], "a confusion set")
        return dict.fromkeys(self.program.worlds(label), 1)

    def representatives(self) -> Iterator[World]:
        """One seen world of each label."""
        for label in self.program.seen_labels:
            if self._size(label) > 1:
                yield next(self._seen_labels.worlds(partial(operator.eq, label)))

    def movable(self) -> set[tuple[int, int]]:
        pairs = set()
        for label in self.program.seen_labels:
            self.clock.tick()
            diagrams = (self._seen_labels, self.program.diagram)
            seen, possible = (d.values_towards(partial(operator.eq, label)) for d in diagrams)
            pairs |= {(i, v) for i, row in enumerate(seen) if len(possible[i]) > 1 for v in row}
        return pairs

    def shortcut_keeping(self, pins: Collection[Pin]) -> Remapping | None:
        """Search for two worlds of one label, the first seen, that agree where it is pinned."""
        truths, images = self._seen_labels, self.program.diagram
        dead: set[tuple[int, int, int, bool]] = set()

        def extend(world: World, image: World, true: int, other: int) -> Remapping | None:
            depth, moved = len(world), world != image
            if depth == len(images.layers):
                fits = moved and truths.leaves[true] == images.leaves[other]
                return WorldRemapping(self.program, {world: image}) if fits else None
            if (depth, true, other, moved) not in dead:
                self.clock.tick()
                for value, child in enumerate(truths.layers[depth][true]):
                    free = () if Pin(depth, value) in pins else range(images.sizes[depth])
                    for result in dict.fromkeys((value, *free)):
                        below = images.layers[depth][other][result]
                        if found := extend((*world, value), (*image, result), child, below):
                            return found
                dead.add((depth, true, other, moved))
            return None

        return extend((), (), 0, 0)

    def _size(self, label: Label) -> int:
        return self.program.counts[self.program.index(label)]

    def _world(self, label: Label, place: int) -> World:
        return self.program.diagram.world_at(place, self._completions(label))
