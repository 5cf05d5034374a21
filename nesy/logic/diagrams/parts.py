"""Labels with too many values to list. Each part of such a label is a layer of the diagram."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nesy.logic.diagrams.diagram import Builder, Diagram, Layer
from nesy.logic.diagrams.ordering import Order

DEAD, ROOT = 0, 1
"""In each layer, the node from which no path goes on, and the first of the others."""

_SETS = 200


class Level(NamedTuple):
    """A layer, and the concept or the part that it reads."""

    is_part: bool
    place: int
    children: Layer


@dataclass(frozen=True)
class Relation:
    """A diagram whose paths are the pairs of a world and its label.

    A part is read as soon as the concepts above settle it. The diagram can then forget what only
    that part needed, as column addition forgets a column once its digit is written.
    """

    levels: tuple[Level, ...]
    values: tuple[tuple[int, ...], ...]
    """The values that each part can have, in order."""

    @classmethod
    def of(cls, parts: Sequence[Diagram], order: Order, budget: int) -> Relation:
        """From each part's own diagram, all of which read the concepts in `order`."""
        values = tuple(tuple(sorted(part.leaves)) for part in parts)
        depths, builder = [max(1, part.depth) for part in parts], Builder(parts[0].sizes, budget)
        waiting, levels = list(range(len(parts))), list[Level]()
        # A state has the node that each waiting part has reached in its own diagram.
        states: list[tuple[int, ...]] = [(0,) * len(parts)]

        def add(
            is_part: bool, place: int, rows: Sequence[Sequence[tuple[int, ...] | None]]
        ) -> None:
            nodes: dict[tuple[int, ...] | None, int] = {None: DEAD}
            children = [tuple(nodes.setdefault(s, len(nodes)) for s in row) for row in rows]
            levels.append(Level(is_part, place, ((DEAD,) * len(rows[0]), *children)))
            states[:] = [state for state in nodes if state is not None]

        for depth, size in enumerate(builder.sizes):
            builder.spend(len(states) * size * (1 + len(waiting) // 4))
            layers = [parts[part].layers[depth] for part in waiting]
            onward = (map(tuple.__getitem__, layers, state) for state in states)
            by_node = [[*zip(*nodes, strict=True)] or [()] * size for nodes in onward]
            add(False, order[depth], by_node)
            for part in [part for part in waiting if depths[part] == depth + 1]:
                builder.spend(len(states) * len(values[part]))
                at, rows = waiting.index(part), list[list[tuple[int, ...] | None]]()
                for state in states:
                    value = _settled(parts[part], depth + 1, state[at])
                    rest = state[:at] + state[at + 1 :]
                    rows.append([rest if option == value else None for option in values[part]])
                waiting.remove(part)
                add(True, part, rows)
        return cls(tuple(levels), values)

    def __call__(self, world: Sequence[int]) -> tuple[int, ...]:
        """The value of each part."""
        node, found = ROOT, [0] * len(self.values)
        for is_part, place, children in self.levels:
            if is_part:
                found[place] = self.values[place][children[node].index(node := max(children[node]))]
            else:
                node = children[node][world[place]]
        return tuple(found)

    @property
    def order(self) -> Order:
        return tuple(level.place for level in self.levels if not level.is_part)

    @property
    def fewest_labels(self) -> int:
        """A lower bound on the number of labels."""
        # How many beginnings of a label lead to each set of nodes.
        counts = Counter([frozenset([ROOT])])
        for is_part, _, children in self.levels:
            above, counts = counts.most_common(_SETS), Counter()
            for nodes, count in above:
                by_value = [
                    frozenset(column) for column in zip(*(children[n] for n in nodes), strict=True)
                ]
                for below in by_value if is_part else [frozenset().union(*by_value)]:
                    if alive := below - {DEAD}:
                        counts[alive] += count
        return counts.total()


def _settled(part: Diagram, depth: int, node: int) -> int:
    """The value of a part that no concept from `depth` on can change."""
    for layer in part.layers[depth:]:
        node = layer[node][0]
    return int(part.leaves[node])


def part_by_part(needs: Sequence[Collection[int]], within: Order) -> Order:
    """Always read next the concepts of the part that lacks the fewest. `within` breaks ties."""
    order, left = list[int](), [set(concepts) for concepts in needs]
    while left := [unread for concepts in left if (unread := concepts - set(order))]:
        fewest: set[int] = min(left, key=len)
        order += sorted(fewest, key=within.index)
    return (*order, *(concept for concept in within if concept not in order))
