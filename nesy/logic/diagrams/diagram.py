"""Layered decision diagrams: a layer per concept, results at the leaves, equal parts merged."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from random import Random
from typing import Any

from nesy.errors import LimitError
from nesy.logic import limits
from nesy.logic.garbage_collection import without_collection

World = tuple[int, ...]
Layer = tuple[tuple[int, ...], ...]


class TooLargeError(LimitError):
    """A diagram that is too large in one order of its concepts, and may fit in another."""


@dataclass(frozen=True)
class Diagram:
    """A function of a world. `layers[i][node][value]` is a node of the next layer, or a leaf.

    The root is node 0 of the first layer. No two nodes of a layer compute the same function.
    """

    layers: tuple[Layer, ...]
    leaves: tuple[Any, ...]

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of values of each concept."""
        return tuple(len(layer[0]) for layer in self.layers)

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """The number of worlds that end at each leaf."""
        paths = [1]
        for layer, width in zip(self.layers, self.widths[1:], strict=True):
            below = [0] * width
            for children, count in zip(layer, paths, strict=True):
                for child in children:
                    below[child] += count
            paths = below
        return tuple(paths)

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of nodes in each layer, and last the number of leaves."""
        return (*map(len, self.layers), len(self.leaves))

    @property
    def edges(self) -> int:
        return sum(len(layer) * len(layer[0]) for layer in self.layers)

    @cached_property
    def depth(self) -> int:
        """How many layers must be read before the result is known."""
        for depth in range(len(self.layers), 0, -1):
            if any(len(set(node)) > 1 for node in self.layers[depth - 1]):
                return depth
        return 0

    def leaf(self, world: Sequence[int]) -> int:
        """The index of the leaf at which `world` ends."""
        node = 0
        for layer, value in zip(self.layers, world, strict=True):
            node = layer[node][value]
        return node

    def __call__(self, world: Sequence[int]) -> Any:
        return self.leaves[self.leaf(world)]

    def completions(self, wanted: Callable[[Any], object]) -> list[list[int]]:
        """For every layer and node, the number of ways on from there to a `wanted` leaf."""
        counts = [[int(bool(wanted(leaf))) for leaf in self.leaves]]
        for layer in reversed(self.layers):
            counts.append([sum(map(counts[-1].__getitem__, children)) for children in layer])
        return counts[::-1]

    def edges_to(self, leaf: int) -> int:
        """The number of edges from which the leaf with this index can be reached."""
        ways = self.completions(lambda found: found == self.leaves[leaf])[1:]
        pairs = zip(self.layers, ways, strict=True)
        return sum(below[child] > 0 for layer, below in pairs for node in layer for child in node)

    def worlds(self, wanted: Callable[[Any], object] = bool) -> Iterator[World]:
        """The worlds whose leaf is `wanted`, lazily and in order."""
        alive = self.completions(wanted)
        stack: list[tuple[World, int]] = [((), 0)] if alive[0][0] else []
        while stack:
            prefix, node = stack.pop()
            depth = len(prefix)
            if depth == len(self.layers):
                yield prefix
                continue
            for value, child in reversed(list(enumerate(self.layers[depth][node]))):
                if alive[depth + 1][child]:
                    stack.append(((*prefix, value), child))

    def values_towards(self, wanted: Callable[[Any], object]) -> list[list[int]]:
        """For each concept, the values that it has in some world whose leaf is `wanted`."""
        return [
            [
                v
                for v, children in enumerate(zip(*layer, strict=True))
                if any(below[c] for c in children)
            ]
            for layer, below in zip(self.layers, self.completions(wanted)[1:], strict=True)
        ]

    def world_at(self, rank: int, completions: Sequence[Sequence[int]]) -> World:
        """The world in place `rank` among those that `completions` counts."""
        world, node = [], 0
        for layer, below in zip(self.layers, completions[1:], strict=True):
            children, value = layer[node], 0
            while rank >= below[children[value]]:
                rank -= below[children[value]]
                value += 1
            world.append(value)
            node = children[value]
        return tuple(world)

    def draws(self, rng: Random, wanted: Callable[[Any], object] = bool) -> Iterator[World]:
        """Uniform draws from the worlds whose leaf is `wanted`, without end."""
        completions = self.completions(wanted)
        while True:
            yield self.world_at(rng.randrange(completions[0][0]), completions)

    def map(self, function: Callable[[Any], Hashable]) -> Diagram:
        """The diagram of `function` applied to this one's result."""
        return _merge(self.layers, [], [function(leaf) for leaf in self.leaves])

    def with_leaves_sorted(self, key: Callable[[Any], Any]) -> Diagram:
        """The same function, with its leaves numbered in the order of `key`."""
        leaves = tuple(sorted(self.leaves, key=key))
        place = {leaf: index for index, leaf in enumerate(leaves)}
        last = tuple(tuple(place[self.leaves[c]] for c in node) for node in self.layers[-1])
        return Diagram((*self.layers[:-1], last), leaves)


class Builder:
    """Builds diagrams over the same concepts, and stops once they have cost too much.

    An operation on a long program costs only the layers that it changes. Its result shares those
    above with its operands, and may stop short of those below until it is `padded`.
    """

    def __init__(self, sizes: Sequence[int], budget: int = limits.COMPILE_EDGES) -> None:
        self.sizes, self._budget = tuple(sizes), budget
        self._spent = 0

    @without_collection()
    def unfold(
        self,
        start: Hashable,
        step: Callable[[int, Any], Iterable[Hashable]],
        finish: Callable[[Any], Hashable],
        cost: int = 1,
    ) -> Diagram:
        """The diagram of a machine that reads one concept at a time.

        `step(depth, state)` gives the next state for each value, and `finish` the result.
        An edge counts as `cost` of them towards the limit on work.
        """
        layers, states = self._grow([start], range(len(self.sizes)), step, cost)
        return _merge([], layers, [finish(state) for state in states])

    def _grow(
        self,
        states: Collection[Hashable],
        depths: range,
        step: Callable[[int, Any], Iterable[Hashable]],
        cost: int,
    ) -> tuple[list[list[list[int]]], Collection[Any]]:
        """The layers at `depths`, from the states above them, and the states below them."""
        layers, edges = [], 0
        for depth in depths:
            edges += len(states) * self.sizes[depth]
            self.spend(len(states) * self.sizes[depth] * cost, edges)
            below: dict[Hashable, int] = {}
            number = below.setdefault
            layers.append([[number(s, len(below)) for s in step(depth, at)] for at in states])
            states = below
        return layers, states

    def constant(self, result: Hashable, depth: int | None = None) -> Diagram:
        """The same result in every world. It stops short at `depth`."""
        return self.padded(Diagram((), (result,)), depth)

    def concept(self, index: int) -> Diagram:
        """The value of one concept. It stops short at that concept's layer."""
        values = tuple(range(self.sizes[index]))
        self._skip(sum(self.sizes[: index + 1]) + len(values) * sum(self.sizes[index + 1 :]), index)
        return Diagram((*self.constant(0, index).layers, (values,)), values)

    def padded(self, diagram: Diagram, depth: int | None = None) -> Diagram:
        """The same function, with a layer for each concept down to `depth`, or to the last."""
        missing = self.sizes[len(diagram.layers) : depth]
        self.spend(0, len(diagram.leaves) * sum(missing))
        idle = (_idle(len(diagram.leaves), size) for size in missing)
        return Diagram((*diagram.layers, *idle), diagram.leaves)

    @without_collection()
    def combine(self, function: Callable[..., Hashable], *operands: Diagram) -> Diagram:
        """`function` of the operands' results, world by world, with no list of worlds."""
        end = max(len(operand.layers) for operand in operands)
        tables = list(zip(*(self.padded(operand, end).layers for operand in operands), strict=True))
        shared = _shared(tables)
        # Below the shared layers, each operand is at the same node as the others, or at its only.
        widths = [len(layer) for layer in tables[len(shared)]]
        starts = [tuple(node % width for width in widths) for node in range(max(widths))]
        pick = tuple.__getitem__
        cost = 1 + len(operands) // 4
        layers, states = self._grow(
            starts,
            range(len(shared), end),
            lambda depth, nodes: zip(*map(pick, tables[depth], nodes), strict=True),
            cost,
        )
        skipped = Diagram(shared, ()).edges + len(states) * sum(self.sizes[end:])
        self._skip(skipped * cost, len(shared) * len(operands))
        leaves = [operand.leaves for operand in operands]
        return _merge(shared, layers, [function(*map(pick, leaves, nodes)) for nodes in states])

    def _skip(self, edges: int, work: int) -> None:
        """Account for `edges` that took only `work`. A trial of an order judges it by its edges."""
        is_trial = self._budget < limits.COMPILE_EDGES
        self.spend(edges if is_trial else work)

    def tabulate(self, results: Sequence[Hashable]) -> Diagram:
        """From the result of every world, in order, the last concept changing fastest."""
        numbers: dict[Hashable, int] = {}
        table = tuple(numbers.setdefault(result, len(numbers)) for result in results)
        distinct = list(numbers)

        def step(depth: int, block: tuple[int, ...]) -> Iterable[tuple[int, ...]]:
            length = len(block) // self.sizes[depth]
            return (block[start : start + length] for start in range(0, len(block), length))

        return self.unfold(table, step, lambda block: distinct[block[0]])

    def indicator(self, worlds: Iterable[World]) -> Diagram:
        """1 on the given worlds, and 0 elsewhere."""
        return self.lookup(dict.fromkeys(worlds, 1), 0)

    def lookup(self, results: Mapping[World, Hashable], otherwise: Hashable) -> Diagram:
        """The result of each listed world, and `otherwise` elsewhere."""

        def step(depth: int, group: tuple[World, ...]) -> Iterable[tuple[World, ...]]:
            parts: list[list[World]] = [[] for _ in range(self.sizes[depth])]
            self.spend(len(group) // 4)
            for world in group:
                parts[world[depth]].append(world)
            return map(tuple, parts)

        return self.unfold(tuple(results), step, lambda at: results[at[0]] if at else otherwise)

    def spend(self, more: int, edges: int = 0) -> None:
        """Account for `more` work, in a step that has built `edges` so far."""
        self._spent += more
        if edges > limits.DIAGRAM_EDGES or self._spent > self._budget:
            raise TooLargeError(
                f"the program is too large: its decision diagram is past the limit of "
                f"{limits.DIAGRAM_EDGES:,} edges in one step, or {limits.COMPILE_EDGES:,} in all. "
                "Listing concepts that interact next to each other often makes it smaller."
            )


@lru_cache(maxsize=32)
def _idle(width: int, size: int) -> Layer:
    """A layer that decides nothing."""
    return tuple((node,) * size for node in range(width))


def _shared(tables: Sequence[Sequence[Layer]]) -> tuple[Layer, ...]:
    """The first layers, for as long as the operands that have begun to branch agree on them."""
    shared = []
    for layers, below in pairwise(tables):
        branching = [layer for layer, lower in zip(layers, below, strict=True) if len(lower) > 1]
        layer = (branching or layers)[0]
        if branching.count(layer) < len(branching):
            break
        shared.append(layer)
    return tuple(shared)


def _merge(
    merged: Sequence[Layer], new: Sequence[Sequence[Sequence[int]]], results: Sequence[Hashable]
) -> Diagram:
    """Merge equal nodes from the leaves up, through the `new` layers and those `merged` before."""
    leaves: dict[Hashable, int] = {}
    renumbered = [leaves.setdefault(result, len(leaves)) for result in results]
    layers: list[Any] = [*merged, *new]
    for depth in reversed(range(len(layers))):
        nothing_merged = renumbered[-1] == len(renumbered) - 1
        if nothing_merged and depth < len(merged):
            break
        nodes: dict[tuple[int, ...], int] = {}
        find = renumbered.__getitem__
        renumbered = [nodes.setdefault(tuple(map(find, n)), len(nodes)) for n in layers[depth]]
        layers[depth] = tuple(nodes)
    return Diagram(tuple(layers), tuple(leaves))
