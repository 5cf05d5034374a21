"""Which unseen worlds to collect, so that their labels remove shortcuts."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from nesy.logic.analysis.clock import OutOfBudgetError
from nesy.logic.analysis.hitting import greedy_hitting_set, smallest_hitting_set
from nesy.logic.analysis.remappings import RemappingSet, find_remappings
from nesy.logic.analysis.remappings.anywhere import Anywhere
from nesy.logic.analysis.remappings.searched import FEW
from nesy.logic.diagrams.bits import mask_of, members
from nesy.logic.diagrams.diagram import Builder, World
from nesy.logic.program import Program

_CANDIDATES = 1_024
_RECOUNTED = 64
_SAMPLES = 24


@dataclass(frozen=True)
class CollectionPlan:
    """Unseen worlds that together remove every shortcut that data can remove."""

    worlds: tuple[World, ...]
    shortcuts_left: tuple[int, ...]
    """What an analysis would count after each of them is added to the support, in turn."""
    smallest: bool
    """Whether it is proved that no worlds remove more, and that no fewer remove as many."""
    best_alone: tuple[tuple[World, int], ...] = ()
    """The single worlds that remove most shortcuts, and how many. Given where they are few."""


def plan_collection(remappings: RemappingSet) -> CollectionPlan | None:
    """None where the search does not reach a plan."""
    program = remappings.program
    full = program.support_size == program.world_count
    # Under `any`, each world is remapped on its own, so a new one constrains no other.
    if full or isinstance(remappings, Anywhere) or (remappings.exact and remappings.count == 1):
        return CollectionPlan((), (), True)
    with suppress(OutOfBudgetError), remappings.clock.allow():
        remappings.require_exact()
        return _Planner(remappings).plan()
    return None


class _Planner:
    def __init__(self, remappings: RemappingSet) -> None:
        self.start, self.program, self.clock = remappings, remappings.program, remappings.clock
        self.candidates = _unseen(self.program)
        self.labels = [self.program.leaf(world) for world in self.candidates]
        self.known: dict[int, RemappingSet] = {0: remappings}

    def plan(self) -> CollectionPlan:
        first = exposures = self._exposures(self.start)
        met, chosen, proved = list[int](), 0, True
        while exposures:
            met += exposures
            try:
                with self.clock.allow(0.05):
                    chosen = smallest_hitting_set(met, self.clock)
            except OutOfBudgetError:
                chosen |= mask_of(greedy_hitting_set(exposures))
                proved = False
            exposures = self._exposures(self._with(chosen))
        order = greedy_hitting_set([exposure & chosen for exposure in met])
        counts = [self._with(mask_of(order[:n])).count for n in range(len(order) + 1)]
        # A world with a new value brings new freedom, so the count need not fall at every step.
        useful, determined = counts.index(min(counts)), self.start.determined
        if not determined and len(self.candidates) <= _RECOUNTED:
            order = self._extended(order[:useful])
            counts = [self._with(mask_of(order[:n])).count for n in range(len(order) + 1)]
            useful = len(order)
        tally = Counter(index for exposure in first for index in members(exposure))
        ranked = sorted(tally, key=lambda index: (-tally[index], index))[:5]
        listed = determined and self.start.count <= FEW
        if determined:
            whole = self._find(self.program.with_support(None))
            proved = proved and counts[useful] == whole.count
            everywhere = (
                len(self.candidates) + self.program.support_size == self.program.world_count
            )
            proved = proved and (everywhere or useful <= 1)
        else:
            proved = useful == 1 and counts[1] == 1
        return CollectionPlan(
            tuple(self.candidates[index] for index in order[:useful]),
            tuple(count - 1 for count in counts[1 : useful + 1]),
            proved,
            tuple((self.candidates[index], tally[index]) for index in ranked if listed),
        )

    def _exposures(self, remappings: RemappingSet) -> list[int]:
        """For shortcuts that some candidates expose, the mask of those candidates."""
        leaf, found = self.program.leaf, []
        few = remappings.count <= FEW
        for remapping in remappings.listing if few else remappings.sample(_SAMPLES):
            self.clock.tick()
            images = map(leaf, map(remapping.apply, self.candidates))
            found.append(mask_of(i for i, label in enumerate(images) if label != self.labels[i]))
        return [exposure for exposure in found if exposure]

    def _extended(self, order: list[int]) -> list[int]:
        """Add the best world, by counting again for each, for as long as one helps.

        A world with an unseen value or pairing can remove shortcuts that say nothing about it.
        """
        order = list(order)
        with suppress(OutOfBudgetError), self.clock.allow(0.15):
            while (count := self._with(chosen := mask_of(order)).count) > 1:
                counts = [self._with(chosen | 1 << i).count for i in range(len(self.candidates))]
                if min(counts) >= count:
                    break
                order.append(counts.index(min(counts)))
        return order

    def _with(self, chosen: int) -> RemappingSet:
        if chosen not in self.known:
            added = [self.candidates[index] for index in members(chosen)]
            more = Builder(self.program.sizes).indicator(added)
            self.known[chosen] = self._find(self.program.with_more_support(more))
        return self.known[chosen]

    def _find(self, program: Program) -> RemappingSet:
        found = find_remappings(program, self.start.family, self.clock)
        found.require_exact()
        return found


def _unseen(program: Program) -> list[World]:
    """Every unseen world, or a sample of them where they are many."""
    unseen = program.on_unseen_worlds().support
    if program.world_count - program.support_size <= _CANDIDATES:
        return list(unseen.worlds())
    return sorted(set(islice(unseen.draws(random.Random(0)), _CANDIDATES)))
