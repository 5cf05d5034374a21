"""A set of remappings that the user gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, final

from nesy.errors import NesyError
from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.remappings.maps import Remapping, WorldRemapping
from nesy.logic.analysis.remappings.sets import RemappingSet
from nesy.logic.concepts import check_world
from nesy.logic.diagrams.diagram import World
from nesy.logic.language.functions import on_worlds
from nesy.logic.program import Program, check_listable

Given = Callable[..., Sequence[int]] | Mapping[World, Sequence[int]]
"""A function with one argument per concept, or a dict of the worlds that move."""


@final
class Listed(RemappingSet):
    """Exactly the remappings given, in their order. Two that agree on the support count once."""

    def __init__(self, program: Program, given: Iterable[Given], clock: Clock) -> None:
        super().__init__(program, "given", clock)
        if isinstance(given, Mapping) or not isinstance(given, Iterable):
            raise NesyError("remappings must be a list, such as [{}, lambda a, b: (a, 1 - b)]")
        check_listable([program.support_size], "a given remapping")
        worlds = list(program.support.worlds())
        tables = dict.fromkeys(
            tuple(_images(program, worlds, remapping, place))
            for place, remapping in enumerate(given, 1)
        )
        if not tables:
            raise NesyError("the set of remappings is empty")
        self._all = [WorldRemapping(program, dict(zip(worlds, t, strict=True))) for t in tables]
        self.count, self.has_identity = len(tables), tuple(worlds) in tables

    def at(self, rank: int) -> Remapping:
        return self._all[rank]


def _images(program: Program, worlds: list[World], remapping: Any, place: int) -> Iterator[World]:
    world: Any = None
    try:
        for world in remapping if isinstance(remapping, Mapping) else ():
            check_world(program.concepts, world)
        call = on_worlds(remapping, program.concepts) if callable(remapping) else None
        for world in worlds:
            found = call(world) if call else remapping.get(world, world)
            image = check_world(program.concepts, found)
            if program(*image) != program(*world):
                raise NesyError(
                    f"it gives {program.spell(image)}, whose label is {program(*image)!r} "
                    f"and not {program(*world)!r}"
                )
            yield image
    except Exception as error:
        raise NesyError(f"remapping {place} fails on the world {world}: {error}") from error
