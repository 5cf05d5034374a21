"""A program as a search sees it: with a concept for each block of its family."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import product

from nesy.logic.diagrams.diagram import World
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.layout import blocks_and_kinds
from nesy.logic.program import Program


class Layout:
    """The blocks of a family, in the order that keeps the diagram smallest."""

    def __init__(self, program: Program, family: str) -> None:
        self.program = program
        self.family = family
        self.order, self.diagram = program.smallest
        kinds = blocks_and_kinds(program, family)
        self.blocks = sorted(kinds, key=lambda block: min(map(self.order.index, block)))
        self.kinds = [kinds[block] for block in self.blocks]
        self.sizes = [math.prod(program.sizes[i] for i in block) for block in self.blocks]

    @cached_property
    def values(self) -> list[list[World]]:
        """For each block, the concepts' values in each of its own."""
        ranges = [range(size) for size in self.program.sizes]
        return [list(product(*(ranges[concept] for concept in block))) for block in self.blocks]

    @cached_property
    def regrouped(self) -> Program:
        """The program with a concept for each block, which is what a search sees."""
        return self.program.regrouped(self.blocks)

    @cached_property
    def seen(self) -> SeenValues:
        """Of the blocks."""
        return SeenValues(self.program.support_of(self.blocks))

    def members(self) -> list[list[int]]:
        """The places of the blocks of each kind."""
        places = range(len(self.blocks))
        return [[p for p in places if self.kinds[p] == kind] for kind in dict.fromkeys(self.kinds)]

    def seen_in(self, places: Sequence[int]) -> set[int]:
        """The values that any of these blocks shows."""
        return {value for place in places for value in self.seen.values[place]}

    def pack(self, world: World) -> World:
        """A world as the value of each block."""
        parts = (tuple(world[concept] for concept in block) for block in self.blocks)
        return tuple(map(list.index, self.values, parts))

    def unpack(self, packed: World) -> World:
        world = [0] * len(self.order)
        for block, values, value in zip(self.blocks, self.values, packed, strict=True):
            for concept, part in zip(block, values[value], strict=True):
                world[concept] = part
        return tuple(world)
