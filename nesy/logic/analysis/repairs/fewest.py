"""The fewest of some further labels that leave the fewest shortcuts."""

import random
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from nesy.errors import LimitError
from nesy.logic.analysis.clock import Clock, OutOfBudgetError
from nesy.logic.analysis.hitting import greedy_hitting_set, smallest_hitting_set
from nesy.logic.analysis.remappings import Remapping, RemappingSet, WorldRemapping, find_remappings
from nesy.logic.analysis.repairs.candidates import ExtraLabel
from nesy.logic.diagrams.bits import mask_of, members
from nesy.logic.diagrams.diagram import Builder, World
from nesy.logic.program import Program

_WORLDS = 5_000
"""Seen worlds on which a shortcut is tried. Of a larger support, a sample is."""

_SHORTCUTS = 16
"""Shortcuts that are looked at in one round."""


class RepairSearch:
    """A set of candidates is a bit mask. A repair needs one that exposes each shortcut.

    So it alternates between the smallest set that exposes the shortcuts met so far, and those that
    the exact counter still finds with that set.
    """

    def __init__(self, program: Program, family: str, clock: Clock) -> None:
        self.program = program
        self.family = family
        self.clock = clock
        self.candidates: Sequence[ExtraLabel] = ()
        self.counted: dict[int, RemappingSet] = {}
        self.at_least = 0
        """Labels that any best repair is proved to need."""
        self.is_best = False
        """Whether no candidates are proved to leave fewer shortcuts than `chosen`."""
        self._worlds = _seen_worlds(program)

    @property
    def chosen(self) -> int:
        """The best set so far, among those whose count is exact."""
        exact = [mask for mask, found in self.counted.items() if found.exact]
        return min(exact, key=lambda mask: (self.counted[mask].count, mask.bit_count()), default=0)

    def run(self, candidates: Sequence[ExtraLabel]) -> None:
        self.candidates = candidates
        needs: list[int] = []
        is_bound = self.family == "any" or len(self._worlds) == self.program.support_size
        with suppress(LimitError):
            while True:
                chosen = smallest_hitting_set(needs, self.clock)
                # A sample of worlds may miss a candidate that exposes a shortcut.
                self.at_least = chosen.bit_count() if is_bound else min(1, chosen.bit_count())
                if self.is_best and chosen.bit_count() >= self.chosen.bit_count():
                    return
                while more := self._needs(chosen):
                    needs += more
                    chosen |= mask_of(greedy_hitting_set(more))
                self.is_best = True

    def found(self, chosen: int) -> RemappingSet:
        """The remappings that keep the label, and the `chosen` ones."""
        if chosen not in self.counted:
            program = self.program.outcomes
            if chosen:
                self.clock.tick()
                extra = [self.candidates[index].diagram for index in members(chosen)]
                whole = Builder(program.sizes).combine(lambda *ys: ys, program.diagram, *extra)
                program = program.with_beta(whole)
            with self.clock.allow(0.4):
                self.counted[chosen] = find_remappings(program, self.family, self.clock)
        return self.counted[chosen]

    def _needs(self, chosen: int) -> list[int]:
        """Sets of which a better repair needs a member each. Empty if none is better."""
        found = self.found(chosen)
        shortcuts = list(islice(found.shortcuts(), _SHORTCUTS))
        if needs := list(filter(None, map(self._exposing, shortcuts))):
            return needs
        if not found.exact:
            raise OutOfBudgetError("the count stopped at its limit")
        if not shortcuts:
            return []
        # No candidate exposes those, but one may expose another.
        better = []
        for index in range(len(self.candidates)):
            if not (more := self.found(chosen | 1 << index)).exact:
                raise OutOfBudgetError("the count stopped at its limit")
            if more.count < found.count:
                better.append(index)
        return [mask_of(better)] if better else []

    def _exposing(self, shortcut: Remapping) -> int:
        """The candidates whose label it changes in some seen world."""
        worlds = shortcut.moves if isinstance(shortcut, WorldRemapping) else self._worlds
        images = [shortcut.apply(world) for world in worlds]
        trues, reads = list(zip(*worlds, strict=True)), list(zip(*images, strict=True))
        moves: dict[tuple[int, ...], set[tuple[World, World]]] = {}
        for scope in {candidate.scope for candidate in self.candidates}:
            self.clock.tick()
            sides = (zip(*(side[i] for i in scope), strict=True) for side in (trues, reads))
            moves[scope] = {(true, read) for true, read in zip(*sides, strict=True) if true != read}
        return mask_of(
            index
            for index, label in enumerate(self.candidates)
            if any(label.leaf(true) != label.leaf(read) for true, read in moves[label.scope])
        )


def _seen_worlds(program: Program) -> list[World]:
    if program.support_size <= _WORLDS:
        return list(program.support.worlds())
    return list(islice(program.support.draws(random.Random(0)), _WORLDS // 5))
