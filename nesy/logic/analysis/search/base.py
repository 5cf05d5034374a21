"""What every way of counting remappings offers. All of it is in terms of a `Layout`'s blocks."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Maps = tuple[tuple[int, ...], ...]

Solution = tuple[tuple[int, ...], Maps]
"""Each block's source, and the map of that source's values."""


class Found(NamedTuple):
    total: int
    at: Callable[[int], Solution]
    """A different solution for each rank below `total`."""


class Condition(NamedTuple):
    """The remapped `block` is in the mask `results`, wherever a source has one of its `values`."""

    block: int
    values: Callable[[int], Iterable[int]]
    results: int


class Search(ABC):
    """It counts as it is made."""

    found: Found
    exact: bool = True
    """False where `found` holds only some of the remappings."""

    @abstractmethod
    def where(self, conditions: Sequence[Condition], enough: float = math.inf) -> Found:
        """Those that meet the conditions. It may stop once it has `enough`."""

    @property
    def blocks_are_unrelated(self) -> bool:
        """True where it is known that any map for one block goes with any map for another."""
        return False

    def arrangements(self) -> int:
        """Under `permuted`: the ways to write them all as a reordering and whole maps."""
        raise NotImplementedError
