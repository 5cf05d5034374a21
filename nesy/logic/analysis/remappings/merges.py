"""Joint shortcuts: where the label layer is learned, renaming values is harmless, and merging not.

A merge is a partition of each network's seen values that keeps seen worlds of different labels
apart. It is written as the remapping that reads each value as the first of its block.
"""

import math
import operator
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations, islice
from typing import Any, NoReturn, final

from nesy.errors import LimitError, NesyError
from nesy.logic import limits
from nesy.logic.analysis.clock import Clock, OutOfBudgetError
from nesy.logic.analysis.layout import Layout
from nesy.logic.analysis.remappings.maps import Remapping, WorldRemapping, from_blocks
from nesy.logic.analysis.remappings.sets import RemappingSet
from nesy.logic.analysis.search.merging import Partitions, bell
from nesy.logic.diagrams.bits import minimal
from nesy.logic.diagrams.diagram import TooLargeError, World
from nesy.logic.program import Program

Value = tuple[Hashable, Any]
"""What tells a network from the others, and one of its values."""

Merge = Mapping[Value, Value]
"""The first of its block, for each value that is not that itself."""

_LISTED_VALUES = 300
"""A listing varies only this many. They already have more merges than anyone can go through."""

_LARGEST_BELL = 1_500


class Merges(RemappingSet):
    """The listing starts with the identity, and then a merge to which none can be added."""

    mergeable: list[Value]
    """The values that some merge joins with another."""
    one_at_a_time: bool = False
    """Whether each value belongs to one concept, so that `movable` is the least to label."""

    @abstractmethod
    def _keeps_labels(self, merge: Merge) -> bool: ...

    @abstractmethod
    def _remapping(self, merge: Merge) -> Remapping: ...

    def __iter__(self) -> Iterator[Remapping]:
        yield self._remapping({})
        merges = filter(None, self._merges(self.mergeable[:_LISTED_VALUES], [], {}))
        while True:
            with self.clock.allow():
                merge = next(merges, None)
            if merge is None:
                return
            yield self._remapping(merge)

    def at(self, rank: int) -> Remapping:
        if rank >= limits.LISTED_REMAPPINGS:
            raise LimitError("there are too many merges to sample. Iterate over them.")
        return next(islice(self, rank, None))

    def mixture(self, *_: Any, **__: Any) -> NoReturn:
        raise NesyError("with a learned label layer, values have no fixed names to be confused")

    def _merges(self, left: Sequence[Value], firsts: list[Value], merge: Merge) -> Iterator[Merge]:
        """Parting a block keeps every label, so no branch of this search is a dead end."""
        self.clock.tick()
        if not left:
            yield merge
            return
        value, *rest = left
        for first in firsts:
            if first[0] == value[0] and self._keeps_labels(joined := {**merge, value: first}):
                yield from self._merges(rest, firsts, joined)
        yield from self._merges(rest, [*firsts, value], merge)


@final
class ValueMerges(Merges):
    """The families that act through maps of values."""

    def __init__(self, program: Program, family: str, clock: Clock) -> None:
        super().__init__(program, family, clock)
        self.layout = layout = Layout(program, family)
        self.count, self.exact, self.mergeable = 1, False, []
        self._pairs: list[tuple[Value, Value]] | None = None
        self.one_at_a_time = len(layout.blocks) == len(program.sizes)
        if max(layout.sizes) <= limits.INPUT_VALUES:
            with suppress(OutOfBudgetError, TooLargeError), clock.allow(0.9 * clock.left):
                self._search()

    def _search(self) -> None:
        """Each step improves on the last one's lower bound."""
        layout, pairs = self.layout, []
        self._diagram = layout.regrouped.seen_diagram
        self._alive = self._diagram.completions(lambda label: label is not None)
        for places in layout.members():
            seen = sorted(layout.seen_in(places))
            for one, other in combinations([(layout.kinds[places[0]], v) for v in seen], 2):
                if self._keeps_labels({other: one}):
                    pairs.append((one, other))
                    self.mergeable += [v for v in (one, other) if v not in self.mergeable]
                    self.count += 1
        self._pairs = pairs
        self.mergeable.sort(key=lambda value: (layout.kinds.index(value[0]), value[1]))
        blocks = Counter(next(self._merges(self.mergeable, [], {})).values())
        self.count = max(self.count, math.prod(bell(1 + more) for more in blocks.values()))
        every = (1 << len(pairs)) - 1
        self.count = Partitions(pairs, self.clock).count(every, self._clauses(pairs))
        self.exact = True

    def _steps(
        self, depth: int, nodes: tuple[int, int], values: Sequence[tuple[int, int]]
    ) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
        """Two seen worlds go down the diagram together, by each of these pairs of values."""
        left, right = (self._diagram.layers[depth][node] for node in nodes)
        alive = self._alive[depth + 1]
        return (
            ((u, v), (left[u], right[v])) for u, v in values if alive[left[u]] * alive[right[v]]
        )

    def _alike(self, joined: Callable[[Value, Value], object]) -> list[list[tuple[int, int]]]:
        """For each layer, the pairs of values that are read alike. Those that differ come last."""
        return [
            [(v, v) for v in seen]
            + [(u, v) for u in seen for v in seen if u != v and joined((kind, u), (kind, v))]
            for kind, seen in zip(self.layout.kinds, self.layout.seen.values, strict=True)
        ]

    def _keeps_labels(self, merge: Merge) -> bool:
        alike = self._alike(lambda one, other: merge.get(one, one) == merge.get(other, other))
        stack, met = [(0, (0, 0))], set()
        while stack:
            self.clock.tick()
            depth, nodes = stack.pop()
            if depth == len(alike):
                if nodes[0] != nodes[1]:
                    return False
            elif (depth, nodes) not in met:
                met.add((depth, nodes))
                stack += [
                    (depth + 1, below) for _, below in self._steps(depth, nodes, alike[depth])
                ]
        return True

    def _clauses(self, pairs: list[tuple[Value, Value]]) -> Collection[int]:
        """The least sets of pairs whose merging would make two labels' worlds one."""
        bits = {p: 1 << place for place, pair in enumerate(pairs) for p in (pair, pair[::-1])}
        alike = self._alike(lambda *pair: pair in bits)

        @cache
        def below(depth: int, nodes: tuple[int, int]) -> Collection[int]:
            self.clock.tick()
            if depth == len(alike):
                return [0] if nodes[0] != nodes[1] else []
            kind = self.layout.kinds[depth]
            clauses = (
                clause | bits.get(((kind, u), (kind, v)), 0)
                for (u, v), children in self._steps(depth, nodes, alike[depth])
                for clause in below(depth + 1, (min(children), max(children)))
            )
            return minimal(clauses, self.clock.tick)

        return below(0, (0, 0))

    def movable(self) -> set[tuple[int, int]]:
        """Either value of a pair can be read as the other, so both count."""
        layout, seen = self.layout, self.seen.values
        if self._pairs is None:
            return set(self.seen.pairs)
        return {
            (concept, own[part])
            for block, kind, values in zip(layout.blocks, layout.kinds, layout.values, strict=True)
            for pair in self._pairs
            for (network, one), (_, other) in (pair, pair[::-1])
            if network == kind and one < len(values)
            for part, concept in enumerate(block)
            if (own := values[one])[part] in seen[concept]
            and (other >= len(values) or own[part] != values[other][part])
        }

    def _remapping(self, merge: Merge) -> Remapping:
        maps = tuple(
            tuple(merge.get((kind, value), (kind, value))[1] for value in range(size))
            for kind, size in zip(self.layout.kinds, self.layout.sizes, strict=True)
        )
        return from_blocks(self.layout, self.seen, (tuple(range(len(maps))), maps))


@final
class WorldMerges(Merges):
    """One network sees everything, so each label's seen worlds may be merged in any way."""

    def __init__(self, program: Program, family: str, clock: Clock) -> None:
        super().__init__(program, family, clock)
        self._diagram = diagram = program.seen_diagram
        tallies = zip(diagram.leaves, diagram.counts, strict=True)
        self._shared = {label: count for label, count in tallies if label is not None and count > 1}
        self.count, most = 1, 10 ** (limits.COUNT_DIGITS - 1)
        for count in self._shared.values():
            if self.count < most:
                self.count = min(most, self.count * bell(min(count, _LARGEST_BELL)))
        self.exact = self.count < most and max(self._shared.values(), default=0) <= _LARGEST_BELL
        worlds = ((y, w) for y in self._shared for w in diagram.worlds(partial(operator.eq, y)))
        self.mergeable = list(islice(worlds, _LISTED_VALUES))

    def _keeps_labels(self, merge: Merge) -> bool:
        return True

    def movable(self) -> set[tuple[int, int]]:
        shown = (self._diagram.values_towards(partial(operator.eq, y)) for y in self._shared)
        return {(i, v) for rows in shown for i, row in enumerate(rows) if row[1:] for v in row}

    def _remapping(self, merge: Merge) -> Remapping:
        moves: dict[World, World] = {world: first for (_, world), (_, first) in merge.items()}
        return WorldRemapping(self.program, moves)
