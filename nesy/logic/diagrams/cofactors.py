"""Diagrams in which any concept can be fixed, in any order, with equal results found equal."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from nesy.logic.diagrams.diagram import Diagram

UNSEEN = 0
"""The function that has no seen world left."""

_PRIME = 2**61 - 1


class Cofactors:
    """Functions from worlds to a label index or to "unseen", each named by one number.

    Unlike a `Diagram`, a function skips the concepts that it does not depend on.
    """

    def __init__(self, sizes: Sequence[int], labels: int, hold: Callable[[int], None]) -> None:
        self.sizes, self._hold = sizes, hold
        leaf: tuple[int, tuple[int, ...]] = (len(sizes), ())
        self._nodes = [leaf] * (labels + 1)
        self._numbers: dict[tuple[int, tuple[int, ...]], int] = {}
        self._fixed: dict[tuple[int, int, int, bool], int] = {}
        self.labels = cache(self._labels)

    def add(self, diagram: Diagram, index: Callable[[Any], int]) -> int:
        """The function of `diagram`, whose leaves are labels to `index`, or None if unseen."""
        below = [UNSEEN if leaf is None else index(leaf) + 1 for leaf in diagram.leaves]
        for concept, layer in reversed(list(enumerate(diagram.layers))):
            below = [self._node(concept, tuple(below[c] for c in children)) for children in layer]
        return below[0]

    def is_constant(self, function: int) -> bool:
        return not self._nodes[function][1]

    def fix(self, function: int, concept: int, value: int, forget: bool = True) -> int:
        """`function` where `concept` is `value`. Without `forget`, other values are unseen."""
        top, children = self._nodes[function]
        if top >= concept:
            child = children[value] if top == concept else function
            if forget:
                return child
            values = range(self.sizes[concept])
            return self._node(concept, tuple(child if v == value else UNSEEN for v in values))
        key = (function, concept, value, forget)
        if key not in self._fixed:
            self._hold(2)
            fixed = [self.fix(child, concept, value, forget) for child in children]
            self._fixed[key] = self._node(top, tuple(fixed))
        return self._fixed[key]

    def distinct_values(self, function: int) -> list[list[int]]:
        """For each concept, one value from each group that `function` cannot tell apart."""
        columns: list[list[tuple[int, ...]]] = [[] for _ in self.sizes]
        found, stack = {function}, [function]
        while stack:
            concept, children = self._nodes[stack.pop()]
            if children:
                columns[concept].append(children)
                stack += set(children) - found
                found.update(children)
        groups = [
            dict(zip(zip(*c, strict=True), range(s), strict=False))
            for c, s in zip(columns, self.sizes, strict=True)
        ]
        return [sorted(group.values()) or [0] for group in groups]

    def frequencies(self, values: Sequence[Sequence[int]]) -> Callable[[int], int]:
        """A hash of how often a function gives each label, as each concept runs over `values`."""
        inverses = [pow(len(chosen), -1, _PRIME) for chosen in values]

        @cache
        def mean(function: int) -> int:
            concept, children = self._nodes[function]
            if not children:
                return pow(1_000_003, function + 7, _PRIME)
            return sum([mean(children[v]) for v in values[concept]]) * inverses[concept] % _PRIME

        return mean

    def survives_swap(self, function: int, one: int, other: int) -> bool:
        """Is `function` the same with two values swapped in every concept at once?"""
        swap = {one: other, other: one}
        found, stack = set(), [(function, function)]
        while stack:
            pair = stack.pop()
            if pair in found:
                continue
            found.add(pair)
            (top, left), (other_top, right) = self._nodes[pair[0]], self._nodes[pair[1]]
            if top != other_top or (not left and pair[0] != pair[1]):
                return False
            stack += [(child, right[swap.get(v, v)]) for v, child in enumerate(left)]
        return True

    def _labels(self, function: int) -> int:
        """The labels that `function` gives, as a mask."""
        children = self._nodes[function][1]
        mask = 0 if children else (1 << function) >> 1
        for child in set(children):
            mask |= self.labels(child)
        self._hold(1 + mask.bit_length() // 500)
        return mask

    def _node(self, concept: int, children: tuple[int, ...]) -> int:
        if children.count(children[0]) == len(children):
            return children[0]
        key = (concept, children)
        if key not in self._numbers:
            self._numbers[key] = len(self._nodes)
            self._nodes.append(key)
        return self._numbers[key]
