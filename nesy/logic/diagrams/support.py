"""Which values are seen in training, alone and together."""

from functools import cache, lru_cache

from nesy.logic.diagrams.bits import mask_of, members
from nesy.logic.diagrams.diagram import Diagram


class SeenValues:
    """Answers questions about a support from its diagram, with no list of worlds."""

    def __init__(self, support: Diagram) -> None:
        alive = support.completions(bool)
        self._sizes = support.sizes
        self._edges = [
            [(n, v, c) for n, node in enumerate(layer) for v, c in enumerate(node) if below[c]]
            for layer, below in zip(support.layers, alive[1:], strict=True)
        ]
        self.values = [sorted({value for _, value, _ in edges}) for edges in self._edges]
        """The seen values of each concept."""
        self.pairs = [(concept, v) for concept, values in enumerate(self.values) for v in values]
        """Each concept with each of those."""
        self.together = cache(self._find_together)
        self._later = cache(self._find_later)
        self.moved = lru_cache(maxsize=4096)(self._find_moved)

    def beside(self, concept: int, value: int, other: int) -> list[int]:
        """The values that `other` has in the seen worlds in which `concept` is `value`."""
        if concept == other:
            return [value] if value in self.values[concept] else []
        if other < concept:
            return list(members(self._later(other)[concept][value]))
        return [v for v, mask in enumerate(self._later(concept)[other]) if mask >> value & 1]

    def _find_moved(
        self, concept: int, source: int, results: tuple[int, ...]
    ) -> list[tuple[int, int]]:
        """Each (concept, value) that changes somewhere if `concept` is read from `source`."""
        return [
            (concept, value)
            for value in self.values[concept]
            if any(results[v] != value for v in self.beside(concept, value, source))
        ]

    def _find_together(self, concepts: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The combinations of values that these concepts have in some seen world."""
        reached: dict[int, set[tuple[int, ...]]] = {0: {()}}
        for concept, edges in enumerate(self._edges):
            below: dict[int, set[tuple[int, ...]]] = {}
            for node, value, child in edges:
                longer = (
                    {(*s, value) for s in reached[node]} if concept in concepts else reached[node]
                )
                below.setdefault(child, set()).update(longer)
            reached = below
        places = [sorted(concepts).index(concept) for concept in concepts]
        return sorted(tuple(s[p] for p in places) for found in reached.values() for s in found)

    def _find_later(self, concept: int) -> dict[int, list[int]]:
        """For each value of each later concept, the mask of `concept`'s values seen with it."""
        reaching: dict[int, int] = {}
        for _, value, child in self._edges[concept]:
            reaching[child] = reaching.get(child, 0) | mask_of([value])
        found = {}
        for later in range(concept + 1, len(self._edges)):
            found[later], below = [0] * self._sizes[later], dict[int, int]()
            for node, value, child in self._edges[later]:
                found[later][value] |= reaching[node]
                below[child] = below.get(child, 0) | reaching[node]
            reaching = below
        return found
