"""Looks for unequal weights under which a mixture of remappings factorises."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from nesy.logic.diagram import World
from nesy.logic.remappings import RemappingSet

_ROUNDS = 200


def fitted_weights(
    remappings: RemappingSet, worlds: Sequence[World]
) -> Iterator[tuple[Fraction, ...]]:
    """Positive weights to try. They are guesses, which the caller must check exactly.

    A uniform distribution on a product of value sets factorises. So the weights are scaled, world
    by world, until each confusion set is uniform (iterative proportional fitting), then rounded.
    """
    splits = set()
    for world in worlds:
        remappings.clock.tick()
        groups: dict[World, list[int]] = {}
        for index, remapping in enumerate(remappings.listing):
            groups.setdefault(remapping.apply(world), []).append(index)
        splits.add(tuple(map(tuple, groups.values())))
    weights = [1 / remappings.count] * remappings.count
    for _ in range(_ROUNDS):
        remappings.clock.tick()
        before = list(weights)
        for split in sorted(splits):
            for group in split:
                scale = 1 / (len(split) * math.fsum(weights[index] for index in group))
                for index in group:
                    weights[index] *= scale
        if all(map(math.isclose, before, weights)):
            break
    for denominator in (10**2, 10**4, 10**6):
        rounded = [Fraction(weight).limit_denominator(denominator) for weight in weights]
        if all(rounded):
            total = sum(rounded)
            yield tuple(weight / total for weight in rounded)
