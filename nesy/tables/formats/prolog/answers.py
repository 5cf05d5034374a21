"""The diagram of a ground program's answers, with no list of worlds."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from operator import and_, or_, xor
from typing import Any

from nesy.logic.concepts import Concept
from nesy.logic.diagrams.diagram import Builder, Diagram
from nesy.tables.formats.prolog.choices import Atom, Ground

Join = Callable[[Any, Any], Hashable]


def compile_answers(ground: Ground, concepts: Mapping[Hashable, Concept]) -> Diagram:
    """Each world's answers, as a tuple of the first two."""
    forest = _Forest(Builder([concept.values for concept in concepts.values()]))
    depths = {key: depth for depth, key in enumerate(concepts)}
    false, true = forest.leaf(0), forest.leaf(1)
    made = {0: true}

    def signed(key: int) -> int:
        return made[key] if key >= 0 else forest.apply(xor, made[-key], true)

    for key, node in ground.nodes.items():
        if isinstance(node, Atom):
            values = range(concepts[node.choice].values)
            children = [true if value == node.value else false for value in values]
            made[key] = forest.branch(depths[node.choice], children)
        else:
            made[key] = forest.fold(and_ if node.is_and else or_, [*map(signed, node.children)])
    answers = [
        forest.apply(_only_if, forest.leaf((label,)), signed(key)) for label, key in ground.answers
    ]
    return forest.diagram(forest.fold(_first_two, [forest.leaf(()), *answers]))


def _only_if(answers: tuple[Any, ...], holds: int) -> tuple[Any, ...]:
    return answers if holds else ()


def _first_two(some: tuple[Any, ...], more: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(some + more))[:2]


class _Forest:
    """Diagrams that share their nodes and skip layers. A grounding has thousands of small gates,
    and a layered diagram for each would repeat most of the work."""

    def __init__(self, builder: Builder) -> None:
        self._builder, self._bottom = builder, len(builder.sizes)
        self._nodes: list[tuple[int, Any]] = []
        """A depth and its children, or at the bottom a result."""
        self._node = cache(self._add)
        self.apply = cache(self._apply)

    def leaf(self, result: Hashable) -> int:
        return self._node(self._bottom, result)

    def branch(self, depth: int, children: Sequence[int]) -> int:
        return children[0] if len(set(children)) == 1 else self._node(depth, tuple(children))

    def fold(self, join: Join, nodes: Sequence[int]) -> int:
        """In halves, which keeps most of the operands small."""
        if not (half := len(nodes) // 2):
            return nodes[0]
        return self.apply(join, self.fold(join, nodes[:half]), self.fold(join, nodes[half:]))

    def diagram(self, root: int) -> Diagram:
        return self._builder.unfold(root, self._children, lambda node: self._nodes[node][1])

    def _add(self, depth: int, content: Hashable) -> int:
        self._nodes.append((depth, content))
        return len(self._nodes) - 1

    def _children(self, depth: int, node: int) -> Sequence[int]:
        at, children = self._nodes[node]
        return tuple(children) if at == depth else (node,) * self._builder.sizes[depth]

    def _apply(self, join: Join, left: int, right: int) -> int:
        (one, first), (other, second) = self._nodes[left], self._nodes[right]
        if (depth := min(one, other)) == self._bottom:
            return self.leaf(join(first, second))
        self._builder.spend(self._builder.sizes[depth])
        pairs = zip(self._children(depth, left), self._children(depth, right), strict=True)
        return self.branch(depth, [self.apply(join, *pair) for pair in pairs])
