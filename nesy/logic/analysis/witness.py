"""Looks for unequal weights under which a mixture of remappings factorises."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from nesy.logic.analysis.remappings import RemappingSet
from nesy.logic.diagrams.diagram import World

_ROUNDS = 500

Targets = set[tuple[tuple[int, ...], float]]
"""Groups of remappings, each with the weight that it should have in all."""


def fitted_weights(
    remappings: RemappingSet, worlds: Sequence[World]
) -> Iterator[tuple[Fraction, ...]]:
    """Positive weights to try. They are guesses, which the caller must check exactly.

    Two mixtures that factorise are aimed at: the product of the equal mixture's marginals, and
    the uniform distribution on each confusion set. Iterative proportional fitting finds weights
    for each, which are then rounded to fractions.
    """
    products: Targets = set()
    uniform: Targets = set()
    for world in worlds:
        remappings.clock.tick()
        images = [remapping.apply(world) for remapping in remappings.listing]
        tallies = [Counter(values) for values in zip(*images, strict=True)]
        for image in (distinct := set(images)):
            group = tuple(index for index, other in enumerate(images) if other == image)
            shares = (tally[v] / len(images) for tally, v in zip(tallies, image, strict=True))
            products.add((group, math.prod(shares)))
            uniform.add((group, 1 / len(distinct)))
    for targets in (products, uniform):
        weights = _fit(remappings, sorted(targets))
        for denominator in (10**2, 10**4, 10**6):
            rounded = [Fraction(weight).limit_denominator(denominator) for weight in weights]
            if all(rounded):
                total = sum(rounded)
                yield tuple(weight / total for weight in rounded)


def _fit(remappings: RemappingSet, targets: list[tuple[tuple[int, ...], float]]) -> list[float]:
    weights = [1 / remappings.count] * remappings.count
    for _ in range(_ROUNDS):
        remappings.clock.tick()
        before = list(weights)
        for group, target in targets:
            if total := math.fsum(weights[index] for index in group):
                for index in group:
                    weights[index] = weights[index] / total * target
        if math.dist(before, weights) < 1e-15:
            break
    return weights
