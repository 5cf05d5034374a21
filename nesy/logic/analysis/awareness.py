"""Can an independent model be aware of a set of remappings? Theorems 4.6 and 4.9.

The paper states both for bits. With more values, "the cover of an implicant" becomes "a product
of value sets", and "two worlds that differ in one variable" becomes "varies in one concept".
"""

import math
import operator
import random
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice, product

from nesy.logic.analysis.clock import OutOfBudgetError
from nesy.logic.analysis.remappings import RemappingSet
from nesy.logic.analysis.remappings.anywhere import Anywhere
from nesy.logic.analysis.remappings.searched import FEW
from nesy.logic.analysis.witness import fitted_weights
from nesy.logic.diagrams.diagram import Builder, World
from nesy.logic.program import Program


@dataclass(frozen=True)
class Verdict:
    """Yes, no, or None for undecided, with the evidence."""

    holds: bool | None
    reason: str
    world: World | None = None
    """For "no": a seen world whose confusion set breaks the theorem."""
    evidence: tuple[World, ...] = ()
    """For weak awareness, a world that is missing from that confusion set. For complete awareness,
    two of its members that differ in more than one concept."""
    witness: str | tuple[Fraction, ...] | None = None
    """For "yes": weights whose mixture factorises, in the listing's order, or "uniform"."""


def factorises(distribution: Mapping[World, int] | Mapping[World, Fraction]) -> bool:
    """Is a distribution, given up to scale, the product of its marginals?"""
    shares = {world: share for world, share in distribution.items() if share}
    marginals = [dict.fromkeys(values, Fraction()) for values in _value_sets(shares)]
    if math.prod(map(len, marginals)) != len(shares):
        return False
    if len(set(shares.values())) == 1:
        return True
    for world, share in shares.items():
        for marginal, value in zip(marginals, world, strict=True):
            marginal[value] += share
    scale = sum(shares.values()) ** (len(marginals) - 1)
    return all(
        share * scale == math.prod(map(operator.getitem, marginals, world))
        for world, share in shares.items()
    )


def verdicts(remappings: RemappingSet) -> tuple[Verdict, Verdict]:
    """Whether an independent model can be weakly aware, and whether it can be completely aware."""
    judge = _Judge(remappings)
    try:
        with remappings.clock.allow():
            judge.run()
    except OutOfBudgetError as error:
        undecided = Verdict(None, f"Nothing was proved before {error}.")
        return judge.weak or undecided, judge.complete or undecided
    weak = judge.weak or Verdict(
        True, "Equal weights give a mixture that factorises on every seen world.", witness="uniform"
    )
    reason = "Every confusion set varies in at most one concept, so every mixture factorises."
    return weak, judge.complete or Verdict(True, reason, witness="uniform")


class _Judge:
    """Looks for anything but "yes, with equal weights", and leaves None where it finds nothing."""

    def __init__(self, remappings: RemappingSet) -> None:
        self.remappings, self.program = remappings, remappings.program
        self.spell = self.program.spell
        self.weak: Verdict | None = None
        self.complete: Verdict | None = None

    def run(self) -> None:
        remappings = self.remappings
        if isinstance(remappings, Anywhere):
            return self._whole_labels(remappings)
        if (remappings.count > FEW or not remappings.exact) and self._refuted_by_samples():
            return None
        if not remappings.exact:
            raise OutOfBudgetError("the count reached its limit")
        uneven = False
        if remappings.concepts_are_unrelated and self.complete is not None:
            return None
        for world in self._exposed_worlds():
            images = remappings.images(world)
            self._check_spread(world, images)
            if remappings.concepts_are_unrelated:
                return None
            missing = next((w for w in product(*_value_sets(images)) if w not in images), None)
            if missing is not None:
                return self._refute(world, missing)
            uneven = uneven or not factorises(images)
        if uneven:
            self.weak = self._other_weights()
        return None

    def _exposed_worlds(self) -> Iterator[World]:
        """Seen worlds with two values that some shortcut moves. The rest satisfy both theorems."""
        movable, program = self.remappings.movable(), self.program
        builder = Builder(program.sizes)
        moving = builder.unfold(
            0,
            lambda i, count: (min(2, count + ((i, v) in movable)) for v in range(program.sizes[i])),
            lambda count: count == 2,
        )
        return builder.combine(min, moving, program.support).worlds()

    def _refuted_by_samples(self) -> bool:
        """Confusion sets can be too large to list, but a few members are enough for a "no"."""
        remappings, program, rng = self.remappings, self.program, random.Random(0)
        drawn = [remappings.at(rng.randrange(remappings.count)) for _ in range(12)]
        for world in [next(program.support.worlds()), *islice(program.support.draws(rng), 12)]:
            images = {remapping.apply(world) for remapping in drawn}
            images.update([world] * remappings.has_identity)
            self._check_spread(world, images)
            if missing := _other_label(program, _value_sets(images), program(*world)):
                self._refute(world, missing)
                return True
        return False

    def _whole_labels(self, remappings: Anywhere) -> None:
        program = self.program
        for world in remappings.representatives():
            remappings.clock.tick()
            label = program(*world)
            # A set that varies in one concept has no more worlds than that concept has values.
            self._check_spread(world, list(islice(program.worlds(label), max(program.sizes) + 1)))
            values = program.diagram.values_towards(partial(operator.eq, label))
            if missing := _other_label(program, values, label):
                return self._refute(world, missing)
        return None

    def _check_spread(self, world: World, images: Collection[World]) -> None:
        if self.complete is None and sum(len(values) > 1 for values in _value_sets(images)) > 1:
            ordered = sorted(images, key=lambda image: (image != world, image))
            pairs = ((one, other) for one in ordered for other in ordered)
            one, other = next(pair for pair in pairs if sum(map(operator.ne, *pair)) > 1)
            reason = (
                f"The world {self.spell(world)} may be read as {self.spell(one)} or as "
                f"{self.spell(other)}, which differ in more than one concept. A mixture of just "
                "those two does not factorise."
            )
            self.complete = Verdict(False, reason, world, (one, other))

    def _refute(self, world: World, missing: World) -> None:
        reason = (
            f"To cover every reading of {self.spell(world)}, it must also give weight to "
            f"{self.spell(missing)}, which no remapping allows."
        )
        self.weak = Verdict(False, reason, world, (missing,))

    def _other_weights(self) -> Verdict:
        remappings, worlds = self.remappings, list(self._exposed_worlds())
        for weights in fitted_weights(remappings, worlds) if remappings.count <= FEW else ():
            if all(factorises(remappings.mixture(world, weights)) for world in worlds):
                reason = "Some unequal weights give a mixture that factorises on every seen world."
                return Verdict(True, reason, witness=weights)
        return Verdict(
            None,
            "Every confusion set is a product of value sets, which is necessary, "
            "but no weights were found whose mixture factorises.",
        )


def _value_sets(worlds: Iterable[World]) -> list[list[int]]:
    return [sorted(set(values)) for values in zip(*worlds, strict=True)]


def _other_label(program: Program, values: Sequence[Sequence[int]], label: object) -> World | None:
    """A world made of these values whose label is not `label`."""
    reached: dict[int, dict[int, int]] = {0: {}}
    for layer, concept in zip(program.compact.layers, program.order, strict=True):
        below: dict[int, dict[int, int]] = {}
        for node, start in reached.items():
            for value in values[concept]:
                if layer[node][value] not in below:
                    below[layer[node][value]] = start | {concept: value}
        reached = below
    worlds = (world for leaf, world in reached.items() if program.labels[leaf] != label)
    return next((tuple(world[concept] for concept in sorted(world)) for world in worlds), None)
