"""Where each concept of a remapped world gets its value from.

Under `permuted`, two descriptions can be one function on the support: a constant has no source,
and concepts that always agree can stand in for each other. To count each function once, a concept
is given the set of *all* sources from which its new value could be computed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from nesy.logic.diagrams.bits import mask_of
from nesy.logic.diagrams.support import SeenValues

Blocks = dict[int, int]
"""Each seen value of a source, and the block that it falls in."""


@dataclass(frozen=True, eq=False)
class Partition:
    """A split of the seen worlds into blocks. A remapping picks one new value for each block."""

    blocks: dict[int, Blocks]
    """For every concept whose value tells the block, how it does."""
    coarser: tuple[tuple[tuple[int, ...], ...], ...] = ()
    """Groupings of blocks. A map that is constant on each group belongs to another partition."""

    @property
    def sources(self) -> int:
        return mask_of(self.blocks)

    @property
    def size(self) -> int:
        return 1 + max(next(iter(self.blocks.values())).values())


def all_partitions(seen: SeenValues, tick: Callable[[], None]) -> list[Partition]:
    """Every set of sources that some function has, those of single concepts first and in order."""
    concepts = range(len(seen.values))
    pending = [(i, {value: n for n, value in enumerate(seen.values[i])}) for i in concepts]
    partitions: dict[int, Partition] = {}
    for source, blocks in pending:
        tick()
        told: dict[int, Blocks] = {}
        groupings = set()
        for other in concepts:
            beside = {
                value: {blocks[v] for v in seen.beside(other, value, source)}
                for value in seen.values[other]
            }
            if all(len(met) == 1 for met in beside.values()):
                told[other] = {value: min(met) for value, met in beside.items()}
            else:
                groupings.add(_joined(list(beside.values())))
        if mask_of(told) not in partitions:
            partitions[mask_of(told)] = Partition(told, tuple(sorted(groupings)))
            for groups in sorted(groupings):
                group_of = {block: n for n, group in enumerate(groups) for block in group}
                pending.append((source, {v: group_of[block] for v, block in blocks.items()}))
    return list(partitions.values())


@lru_cache(maxsize=4096)
def match(wishes: tuple[int, ...]) -> tuple[int, ...] | None:
    """A different source for each mask of `wishes`, its own place where it can, or else None."""
    taken: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        wish = wishes[index]
        options = [source for source in range(wish.bit_length()) if wish >> source & 1]
        for source in sorted(options, key=lambda s: (s in taken, s != index)):
            if source not in tried:
                tried.add(source)
                if source not in taken or place(taken[source], tried):
                    taken[source] = index
                    return True
        return False

    if not all(place(index, set()) for index in range(len(wishes))):
        return None
    return tuple(sorted(taken, key=taken.__getitem__))


def _joined(sets: list[set[int]]) -> tuple[tuple[int, ...], ...]:
    groups: list[set[int]] = []
    for one in sets:
        touching = [group for group in groups if group & one]
        groups = [group for group in groups if not group & one] + [one.union(*touching)]
    return tuple(sorted(tuple(sorted(group)) for group in groups))
