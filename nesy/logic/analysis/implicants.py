"""Definition 4.4: partial worlds that already settle the label."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import Any

from nesy.errors import LimitError, check_choice
from nesy.logic import limits
from nesy.logic.analysis.clock import Clock
from nesy.logic.concepts import check_world
from nesy.logic.diagrams.diagram import World
from nesy.logic.program import Program, check_listable

_Partial = tuple[tuple[int, int], ...]


def prime_implicants(
    program: Program, label: Any, *, time_limit: float = limits.SECONDS
) -> list[dict[str, int]]:
    """The partial worlds that force `label`, and stop doing so if any concept is dropped."""
    layers, wanted, clock = program.diagram.layers, program.index(label), Clock(time_limit)
    alive = program.diagram.completions(lambda leaf: leaf == program.labels[wanted])

    @cache
    def primes(depth: int, nodes: frozenset[int]) -> frozenset[_Partial]:
        """Those that lead to the label from every one of `nodes`."""
        clock.tick()
        if not all(alive[depth][node] for node in nodes):
            return frozenset()
        if depth == len(layers):
            return frozenset([()])
        by_value = [
            frozenset(c) for c in zip(*(layers[depth][node] for node in nodes), strict=True)
        ]
        without = primes(depth + 1, frozenset().union(*by_value))
        found = set(without)
        for value, children in enumerate(by_value):
            found.update(((depth, value), *rest) for rest in primes(depth + 1, children) - without)
        if len(found) > limits.LISTED_WORLDS:
            raise LimitError(f"the prime implicants are past the limit of {limits.LISTED_WORLDS:,}")
        return frozenset(found)

    with clock.allow():
        ordered = sorted(primes(0, frozenset([0])), key=lambda partial: (len(partial), partial))
    return [{program.names[concept]: value for concept, value in partial} for partial in ordered]


def cover(program: Program, partial: Mapping[str, int]) -> list[World]:
    """The worlds that agree with a partial world, such as `{"a": 0}`."""
    for name in partial:
        check_choice("concept", name, program.names)
    fixed = check_world(program.concepts, [partial.get(name, 0) for name in program.names])
    values = [
        [value] if name in partial else range(size)
        for (name, size), value in zip(program.concepts, fixed, strict=True)
    ]
    check_listable([len(options) for options in values], "a cover")
    return list(product(*values))
