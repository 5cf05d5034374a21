"""Counting over a list of seen worlds, for supports that are too scattered for a small formula.

It gives each concept its source and its map in turn, and follows every seen world through the
diagram at once, as sets of bits. Choices that leave the worlds at the same nodes are counted
together. That merges all the ways to write one part of β, as soon as that part has been read.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from nesy.logic import limits
from nesy.logic.analysis.clock import Clock, OutOfBudgetError
from nesy.logic.analysis.layout import Layout
from nesy.logic.analysis.search.base import Condition, Found, Search, Solution
from nesy.logic.analysis.search.lookahead import Lookahead
from nesy.logic.analysis.search.partitions import match
from nesy.logic.diagrams.bits import mask_of
from nesy.logic.diagrams.diagram import Diagram

MOST_WORLDS = 20_000
MOST_VALUES = 4

Nodes = tuple[tuple[int, int], ...]
"""The worlds at each node whose label is still open."""

State = tuple[Nodes, int]
"""With the sources that are in use."""

Graph = list[list[list[tuple[int, int]]]]
"""For each layer and state: each choice that no seen world rules out, and the state after it."""


class Choice(NamedTuple):
    source: int | None
    """None for a constant, which takes whichever source is left over."""
    results: tuple[int, ...]
    worlds: list[tuple[int, int]]
    """Each result, with the seen worlds that get it."""


class Sweep(Search):
    """For `separate` and `permuted`, where no two choices agree on every seen world."""

    def __init__(self, layout: Layout, clock: Clock) -> None:
        self.layout, self.clock = layout, clock
        program, diagram = layout.regrouped, layout.regrouped.diagram
        worlds, self.reorders = list(program.support.worlds()), layout.family == "permuted"
        self.everyone = (1 << len(worlds)) - 1
        self.having = [
            [mask_of(w for w, world in enumerate(worlds) if world[place] == v) for v in range(size)]
            for place, size in enumerate(layout.sizes)
        ]
        self.ahead, self.open = Lookahead(diagram, worlds, not self.reorders, clock), _open(diagram)
        self.choices = [list(self._choices(place)) for place in range(len(layout.sizes))]
        self._build((((0, self.everyone),), 0))
        self.found = self.where([])

    def where(self, conditions: Sequence[Condition], enough: float = math.inf) -> Found:
        allowed = [
            [all(_meets(choice, c) for c in conditions if c.block == place) for choice in choices]
            for place, choices in enumerate(self.choices)
        ]
        graph = [
            [[edge for edge in edges if fits[edge[0]]] for edges in layer]
            for layer, fits in zip(self.graph, allowed, strict=True)
        ]
        ways = self._ways(graph, [1] * len(self.used))

        def at(rank: int) -> Solution:
            state, chosen = 0, []
            for layer, choices, below in zip(graph, self.choices, ways[1:], strict=True):
                for choice, state in layer[state]:  # noqa: B020
                    if rank < below[state]:
                        chosen.append(choices[choice])
                        break
                    rank -= below[state]
            return self._solution(chosen)

        return Found(ways[0][0], at)

    def arrangements(self) -> int:
        """The constants may take the sources that are left over in any order."""
        spare = (len(self.choices) - used.bit_count() for used in self.used)
        return self._ways(self.graph, list(map(math.factorial, spare)))[0][0]

    def _choices(self, place: int) -> Iterator[Choice]:
        size = self.layout.sizes[place]
        yield from (Choice(None, (result,), [(result, self.everyone)]) for result in range(size))
        for source in range(len(self.having)) if self.reorders else [place]:
            having = self.having[source]
            for results in product(range(size), repeat=len(having)):
                if len(set(results)) > 1:
                    pairs = list(zip(results, having, strict=True))
                    worlds = [(r, sum(w for each, w in pairs if each == r)) for r in set(results)]
                    yield Choice(source, results, worlds)

    def _build(self, start: State) -> None:
        self.graph: Graph = []
        states, held = [start], 0
        cost = 1 + self.everyone.bit_length() // 640
        for place, choices in enumerate(self.choices):
            following: dict[State, int] = {}
            # Many states differ only in the sources that are in use.
            moves = cache(partial(self._moves, place))
            self.graph.append([])
            for nodes, used in states:
                self.clock.tick()
                edges, known = [], len(following)
                for choice, below in moves(nodes):
                    source = choices[choice].source
                    taken = 1 << source if self.reorders and source is not None else 0
                    if not used & taken:
                        edges.append(
                            (choice, following.setdefault((below, used | taken), len(following)))
                        )
                self.graph[-1].append(edges)
                held += len(edges) + (len(following) - known) * (3 + len(nodes) * cost)
                if held > limits.SEARCH_ITEMS // 2:
                    raise OutOfBudgetError("the search reached its limit of memory")
            states = list(following)
        self.used = [used for _, used in states]

    def _moves(self, place: int, nodes: Nodes) -> list[tuple[int, Nodes]]:
        layer = self.layout.regrouped.diagram.layers[place]
        barred, is_open = self.ahead.barred[place + 1], self.open[place + 1]
        conflicts = self.ahead.conflicts[place + 1]
        # The worlds that must not get each result.
        refused = [
            sum(worlds & barred[layer[node][r]] for node, worlds in nodes)
            for r in range(self.layout.sizes[place])
        ]
        found = []
        for index, choice in enumerate(self.choices[place]):
            if not any(getting & refused[result] for result, getting in choice.worlds):
                below: dict[int, int] = {}
                for node, worlds in nodes:
                    for result, getting in choice.worlds:
                        if (child := layer[node][result]) in is_open and (
                            moved := worlds & getting
                        ):
                            below[child] = below.get(child, 0) | moved
                if not any(
                    w & one and w & other for one, other in conflicts for w in below.values()
                ):
                    found.append((index, tuple(sorted(below.items()))))
        return found

    def _ways(self, graph: Graph, last: list[int]) -> list[list[int]]:
        ways = [last]
        for layer in reversed(graph):
            self.clock.tick()
            below = ways[0]
            ways.insert(0, [sum([below[state] for _, state in edges]) for edges in layer])
        return ways

    def _solution(self, chosen: list[Choice]) -> Solution:
        sizes = self.layout.sizes
        anything = (1 << len(sizes)) - 1
        sources = (
            match(tuple(anything if c.source is None else 1 << c.source for c in chosen)) or ()
        )
        maps = (
            c.results * sizes[s] if c.source is None else c.results
            for c, s in zip(chosen, sources, strict=True)
        )
        return sources, tuple(maps)


def _open(diagram: Diagram) -> list[set[int]]:
    """For each layer, the nodes that lead to more than one label."""
    settled: list[int | None] = list(range(len(diagram.leaves)))
    found = [set[int]()]
    for layer in reversed(diagram.layers):
        labels = [{settled[child] for child in node} for node in layer]
        settled = [each.pop() if len(each) == 1 else None for each in labels]
        found.append({node for node, label in enumerate(settled) if label is None})
    return found[::-1]


def _meets(choice: Choice, condition: Condition) -> bool:
    values = [0] if choice.source is None else condition.values(choice.source)
    return all(condition.results >> choice.results[value] & 1 for value in values)
