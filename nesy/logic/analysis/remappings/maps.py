"""One remapping: a function from seen worlds to worlds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, islice
from typing import Self, final

from nesy.errors import first_few
from nesy.logic.analysis.layout import Layout
from nesy.logic.analysis.search.base import Solution
from nesy.logic.concepts import check_world
from nesy.logic.diagrams.diagram import World
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.program import Program

_SHOWN = 12


class Remapping(ABC):
    """Call it with one value per concept. Outside the support its answer means nothing."""

    program: Program

    @abstractmethod
    def apply(self, world: World) -> World:
        """The image of `world`, which is not checked."""

    @property
    @abstractmethod
    def moved(self) -> frozenset[tuple[int, int]]:
        """Each (concept, value) that it changes in some seen world."""

    @abstractmethod
    def _changes(self) -> list[str]: ...

    @property
    def is_identity(self) -> bool:
        return not self.moved

    def __call__(self, *world: int | str) -> World:
        return self.apply(check_world(self.program.concepts, world))

    def __str__(self) -> str:
        return first_few(self._changes(), "; ", _SHOWN) if self.moved else "identity"

    def __repr__(self) -> str:
        return f"<Remapping {self}>"


class MapRemapping(Remapping):
    """One that is made of maps, and so says what becomes of unseen worlds too."""

    _seen: SeenValues

    def on(self, program: Program, seen: SeenValues) -> Self:
        """The same maps, on another support."""
        twin = copy(self)
        twin.program, twin._seen = program, seen
        vars(twin).pop("moved", None)
        return twin


@final
class ValueRemapping(MapRemapping):
    """Concept i of the result is `maps[i][world[sources[i]]]`."""

    def __init__(
        self,
        program: Program,
        seen: SeenValues,
        sources: Sequence[int],
        maps: Sequence[Sequence[int]],
    ) -> None:
        self.program, self._seen = program, seen
        self.sources, self.maps = tuple(sources), tuple(map(tuple, maps))
        self._rules = list(zip(self.maps, self.sources, strict=True))

    def apply(self, world: World) -> World:
        return tuple([values[world[source]] for values, source in self._rules])

    @cached_property
    def moved(self) -> frozenset[tuple[int, int]]:
        each = map(self._seen.moved, range(len(self.maps)), self.sources, self.maps)
        return frozenset(chain.from_iterable(each))

    def _changes(self) -> list[str]:
        concepts, names, by_rule = self.program.concepts, self.program.names, dict[str, list[str]]()
        for concept in sorted({concept for concept, _ in self.moved}):
            values, source = self._rules[concept]
            inputs = self._seen.values[source]
            was, now = concepts[source].spell, concepts[concept].spell
            moved = (v for v in inputs if was(v) != now(values[v]))
            moves = ", ".join(f"{was(v)}→{now(values[v])}" for v in moved)
            if len(inputs) > 1 and len({values[v] for v in inputs}) == 1:
                rule = f"always {now(values[inputs[0]])}"
            elif source == concept:
                rule = moves
            else:
                rule = f"read from {names[source]}" + (f", with {moves}" if moves else "")
            by_rule.setdefault(rule, []).append(names[concept])
        return [f"{', '.join(alike)}: {rule}" for rule, alike in by_rule.items()]


@final
class InputRemapping(MapRemapping):
    """The concepts of each input change together: `moves[concepts][their values]`."""

    def __init__(
        self,
        program: Program,
        seen: SeenValues,
        moves: Mapping[tuple[int, ...], Mapping[World, World]],
    ) -> None:
        self.program, self._seen, self.moves = program, seen, moves

    def apply(self, world: World) -> World:
        image = list(world)
        for block, moves in self.moves.items():
            for concept, value in zip(block, moves[tuple([world[c] for c in block])], strict=True):
                image[concept] = value
        return tuple(image)

    @cached_property
    def moved(self) -> frozenset[tuple[int, int]]:
        return frozenset(
            (concept, value)
            for block, moves in self.moves.items()
            for values in self._seen.together(block)
            for concept, value, result in zip(block, values, moves[values], strict=True)
            if result != value
        )

    def _changes(self) -> list[str]:
        by_rule = dict[str, list[str]]()
        for name, carried in self.program.inputs.items():
            block = next(block for block in self.moves if carried[0] in block)
            moves = self.moves[block]

            def words(values: World, block: World = block, carried: World = carried) -> str:
                parts = [self.program.concepts[i].spell(values[block.index(i)]) for i in carried]
                return f"({','.join(parts)})" if parts[1:] else parts[0]

            changes = [
                f"{words(v)}→{words(moves[v])}" for v in self._seen.together(block) if moves[v] != v
            ]
            if changes:
                by_rule.setdefault(first_few(changes), []).append(name)
        return [f"{', '.join(alike)}: {rule}" for rule, alike in by_rule.items()]


def from_blocks(layout: Layout, seen: SeenValues, solution: Solution) -> MapRemapping:
    """The remapping of concepts that a search has written for the blocks of `layout`."""
    sources, maps = solution
    if len(layout.blocks) < len(layout.program.sizes):
        moves = {
            block: dict(zip(values, map(values.__getitem__, results), strict=True))
            for block, values, results in zip(layout.blocks, layout.values, maps, strict=True)
        }
        return InputRemapping(layout.program, seen, moves)
    places = sorted(range(len(maps)), key=layout.blocks.__getitem__)
    read_from = [layout.blocks[sources[place]][0] for place in places]
    return ValueRemapping(layout.program, seen, read_from, [maps[place] for place in places])


@final
class WorldRemapping(Remapping):
    """Each world goes where `moves` says, and stays if it is not there."""

    def __init__(self, program: Program, moves: Mapping[World, World]) -> None:
        self.program = program
        self.moves = {world: image for world, image in moves.items() if world != image}

    def apply(self, world: World) -> World:
        return self.moves.get(world, world)

    @cached_property
    def moved(self) -> frozenset[tuple[int, int]]:
        return frozenset(
            (concept, value)
            for world, image in self.moves.items()
            for concept, value in enumerate(world)
            if image[concept] != value
        )

    def _changes(self) -> list[str]:
        spell = self.program.spell
        return [f"{spell(a)}→{spell(b)}" for a, b in islice(self.moves.items(), _SHOWN + 1)]
