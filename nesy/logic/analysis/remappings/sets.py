"""What can be asked of a set of remappings, however it is held."""

from __future__ import annotations

import math
import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from numbers import Real
from typing import NamedTuple

from nesy.errors import LimitError, NesyError, check_whole
from nesy.logic import limits
from nesy.logic.analysis.clock import Clock, OutOfBudgetError
from nesy.logic.analysis.remappings.maps import Remapping
from nesy.logic.concepts import check_world
from nesy.logic.diagrams.diagram import World
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.layout import blocks_and_kinds
from nesy.logic.program import Program


class Pin(NamedTuple):
    """A concept value to label. It holds for every concept that shares its map.

    With no concept, it is that value wherever it occurs.
    """

    concept: int | None
    value: int


class RemappingSet(ABC):
    """The remappings of a program. Iterate for a lazy listing, which starts with the identity."""

    count: int
    """How many there are, or a lower bound where `exact` is false."""
    exact: bool = True
    has_identity: bool = True

    def __init__(self, program: Program, family: str, clock: Clock) -> None:
        self.program, self.family, self.clock = program, family, clock
        self.seen = SeenValues(program.support)
        self._images = lru_cache(maxsize=64)(self._tally_images)

    @abstractmethod
    def at(self, rank: int) -> Remapping:
        """A different remapping for each rank below `count`."""

    def __iter__(self) -> Iterator[Remapping]:
        return map(self.at, range(self.count))

    def shortcuts(self) -> Iterator[Remapping]:
        """Every remapping but the identity, lazily."""
        return (remapping for remapping in self if not remapping.is_identity)

    def sample(self, count: int = 1, *, seed: int = 0) -> list[Remapping]:
        """Independent uniform draws. The identity can be among them."""
        check_whole("the number of samples", count, 0)
        self.require_exact()
        rng = random.Random(seed)
        return [self.at(rng.randrange(self.count)) for _ in range(count)]

    def confusion_set(self, world: Sequence[int]) -> list[World]:
        """Definition 4.5: the worlds to which some remapping sends this seen world."""
        return list(self.mixture(world))

    def mixture(
        self, world: Sequence[int], weights: Sequence[float | Fraction] | None = None
    ) -> dict[World, Fraction]:
        """Definition 4.1: what a model believes about a seen world, if it mixes the remappings.

        `weights` follow the listing and are scaled to sum to 1. Without them, all weigh the same.
        """
        self.require_exact()
        true_world = check_world(self.program.concepts, world)
        if not self.program.support(true_world):
            raise NesyError(f"the world {self.program.spell(true_world)} is not in the support")
        with self.clock.allow():
            shares = (
                self.images(true_world) if weights is None else self._weigh(true_world, weights)
            )
        total = sum(shares.values())
        return {image: Fraction(shares[image], total) for image in sorted(shares) if shares[image]}

    def images(self, world: World) -> dict[World, int]:
        """Each image of `world`, in proportion to the remappings that send it there."""
        self.clock.tick()
        return self._images(world)

    def movable(self) -> set[tuple[int, int]]:
        """Each (concept, value) that some shortcut changes."""
        return {pair for remapping in self.listing for pair in remapping.moved}

    def pin(self, concept: int, value: int) -> Pin:
        """What a label of this value fixes: it in the first of the concepts that share a map."""
        return Pin(self._ties[concept], value)

    def pins_moved_by(self, remapping: Remapping) -> frozenset[Pin]:
        """The labels that would expose `remapping`."""
        return frozenset(self.pin(*pair) for pair in remapping.moved)

    def pins(self, labelled: Iterable[tuple[str, int]]) -> set[Pin]:
        """The pins of values that are given by their concept's name."""
        return {self.pin(self.program.names.index(name), value) for name, value in labelled}

    @cached_property
    def _ties(self) -> dict[int, int | None]:
        firsts: dict[Hashable, tuple[int, ...]] = {}
        ties: dict[int, int | None] = {}
        for block, kind in blocks_and_kinds(self.program, self.family).items():
            ties |= zip(block, firsts.setdefault(kind, block), strict=True)
        return dict.fromkeys(ties) if self.family == "shared" else ties

    def shortcut_keeping(self, pins: Collection[Pin]) -> Remapping | None:
        """A shortcut that leaves all of `pins` in place, if there is one."""
        self.clock.tick()
        return next((r for moved, r in self._by_moved.items() if moved.isdisjoint(pins)), None)

    def keeping(self, pins: Collection[Pin]) -> tuple[int, Callable[[int], Remapping]]:
        """How many remappings leave all of `pins` in place, and the one of each rank."""
        kept = [r for r in self.listing if self.pins_moved_by(r).isdisjoint(pins)]
        return len(kept), kept.__getitem__

    @property
    def determined(self) -> bool:
        """Does what a remapping does on the support settle what it does everywhere else?"""
        return not self.program.partial

    @property
    def maps(self) -> int | None:
        """The count where maps that differ only on unseen values count apart, if it is known."""
        return None

    @property
    def concepts_are_unrelated(self) -> bool:
        """True where it is known that any map for one concept goes with any map for another."""
        return False

    @cached_property
    def listing(self) -> list[Remapping]:
        """All the remappings at once."""
        if self.count > limits.LISTED_REMAPPINGS:
            raise LimitError(
                f"the remappings are past the limit of {limits.LISTED_REMAPPINGS:,} for a list: "
                "iterate or sample them"
            )
        return list(self)

    def require_exact(self) -> None:
        if not self.exact:
            raise OutOfBudgetError("this needs every remapping, but the count stopped at its limit")

    @cached_property
    def _by_moved(self) -> dict[frozenset[Pin], Remapping]:
        found = {self.pins_moved_by(r): r for r in reversed(self.listing) if not r.is_identity}
        return {moved: found[moved] for moved in sorted(found, key=len)}

    def _tally_images(self, world: World) -> dict[World, int]:
        return Counter([remapping.apply(world) for remapping in self.listing])

    def _weigh(self, world: World, weights: Sequence[float | Fraction]) -> dict[World, Fraction]:
        weights = list(weights)
        if len(weights) != self.count:
            raise NesyError(f"{len(weights)} weights do not match {self.count:,} remappings")
        if not (all(isinstance(w, Real) and 0 <= w < math.inf for w in weights) and any(weights)):
            raise NesyError("weights must be finite numbers, not negative and not all zero")
        shares: dict[World, Fraction] = {}
        for remapping, weight in zip(self, weights, strict=True):
            image = remapping.apply(world)
            exact = weight if isinstance(weight, Fraction) else Fraction(str(float(weight)))
            shares[image] = shares.get(image, 0) + exact
        return shares

    def __repr__(self) -> str:
        bound = "" if self.exact else "at least "
        return f"<{bound}{self.count:,} remappings of {self.program.name}, family {self.family}>"
