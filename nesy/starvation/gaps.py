"""What the groups' accuracies show: does accuracy on a label depend on the cue?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import NormalDist, fmean

from nesy.starvation.tallies import BLANK, FEW, Group, counts_as_group, wilson

NEGLIGIBLE = 0.1
"""To say "no gap", the test rows must rule out every gap larger than this."""


@dataclass(frozen=True)
class GroupResult:
    """One group's counts and test accuracy, as means over the seeds."""

    label: str
    cue: bool | str
    name: str
    trained_on: int
    tested: int
    accuracy: float
    """NaN for a group with no test example."""
    low: float
    high: float
    """Wilson's 95% interval, from the number of `units` alone."""
    column: str = ""
    """The cue's."""
    units: int = 0
    """The independent examples among those tested. A patient's rows count once, as do copies."""


@dataclass(frozen=True)
class Gap:
    """The verdict is `gap`, `no gap` or `cannot tell`, and the reason says it in a sentence."""

    verdict: str
    reason: str

    @classmethod
    def of(cls, seeds: Sequence[Sequence[Group]]) -> "Gap":
        """Compare groups of the same label, since one label may simply be harder than another.

        Each difference has Newcombe's interval, widened by Bonferroni's rule so that all of them
        hold together 95% of the time. A gap is one in the means over the seeds. "No gap" must hold
        for each seed, since gaps in opposite directions would cancel in the means.
        """
        groups = [g for g in over_seeds(seeds) if counts_as_group(g.cue, g.tested)]
        if not (pairs := _pairs(groups)):
            return cls("cannot tell", "Cannot tell: no label is tested with two values of the cue.")
        level = 1 - 0.05 / (len(pairs) / 2)
        better, worse = max(pairs, key=lambda pair: difference(pair[0], pair[1], level)[0])
        low, high = difference(better, worse, level)
        if low > 0:
            return cls(
                "gap",
                f"A gap of {100 * (better.accuracy - worse.accuracy):.1f} points ({100 * low:.1f} "
                f"to {100 * high:.1f}): {worse.accuracy:.1%} on “{worse.name}”, and "
                f"{better.accuracy:.1%} on “{better.name}”.",
            )
        if not _beats_guessing([g for g in groups if g.tested and g.column == better.column]):
            return cls("cannot tell", "Cannot tell: the model does no better than guessing.")
        each = (pair for seed in seeds for pair in _pairs(over_seeds([seed])))
        least, most = map(max, zip(*(difference(*pair, level) for pair in each), strict=True))
        if least > NEGLIGIBLE:
            return cls(
                "cannot tell",
                f"No gap shows in the mean, but one seed has a gap over {100 * least:.0f} points.",
            )
        if most > NEGLIGIBLE:
            return cls(
                "cannot tell",
                f"No gap shows, but the test groups are too small to rule out one of "
                f"{100 * most:.0f} points.",
            )
        if missing := [group.name for group in groups if not group.tested]:
            return cls("cannot tell", f"No gap shows, but “{missing[0]}” is not tested.")
        blank = [group for group in seeds[0] if not counts_as_group(group.cue, group.tested)]
        if sum(group.tested for group in blank) > NEGLIGIBLE * sum(g.tested for g in groups) / 2:
            return cls("cannot tell", "No gap shows, but too many test rows give no cue.")
        return cls(
            "no gap",
            f"No gap: the cue moves no label's accuracy by more than {100 * most:.1f} points.",
        )


def _pairs(groups: Sequence[GroupResult]) -> list[tuple[GroupResult, GroupResult]]:
    tested = [g for g in groups if g.tested and counts_as_group(g.cue, g.tested)]
    pairs = permutations(tested, 2)
    return [(a, b) for a, b in pairs if (a.label, a.column) == (b.label, b.column)]


def difference(first: GroupResult, second: GroupResult, level: float = 0.95) -> tuple[float, float]:
    """Newcombe's (1998) interval for the first group's accuracy less the second's."""
    a, b = first.accuracy, second.accuracy
    a_low, a_high = wilson(a, first.units, level)
    b_low, b_high = wilson(b, second.units, level)
    return a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low)


def trained_with_cue(groups: Sequence[GroupResult]) -> bool:
    """Does any training row give the cue? If none does, groups cannot be weighed as in training."""
    return any(group.trained_on for group in groups if group.cue != BLANK)


def group_notes(groups: Sequence[GroupResult], training: bool = True) -> Iterator[str]:
    """What is wrong with each group that is empty or very small, in the test or in `training`."""
    trained = training and trained_with_cue(groups)
    if not trained_with_cue(groups):
        yield "No training row gives the cue, so “like training” is the plain test accuracy."
    for group in (group for group in groups if group.cue != BLANK):
        name, used, tested = f"The group “{group.name}”", group.trained_on, group.tested
        if not tested:
            lack = "is empty" if trained and not used else "has no test example"
            yield f"{name} {lack}, so it is not measured, and the true worst group may be lower."
        elif group.units < min(FEW, tested):
            yield f"{name} has {tested:,} test rows, but they count as only {group.units}."
        elif tested < FEW:
            yield f"{name} has only {tested} test example{'s' * (tested > 1)}: too few to trust."
        if trained and not used:
            yield (
                f"{name} has no training example, so it is beyond balancing: no weight can make up "
                "for examples that are not there. Collect some, or try dfr if validation has them."
            )
        elif trained and used < FEW:
            yield f"{name} has only {used} to train on, which balancing can only repeat."


def validation_notes(counts: Mapping[str, int]) -> Iterator[str]:
    """From the size of each group in the validation split."""
    if few := [f"{n} of “{name}”" for name, n in counts.items() if n < FEW]:
        yield (
            f"Validation has only {', '.join(few)}. The remedies choose their settings by its "
            "worst group, and dfr trains on it, so they may do badly for lack of these rows."
        )


def over_seeds(seeds: Sequence[Sequence[Group]]) -> tuple[GroupResult, ...]:
    """From each seed's groups."""
    return tuple(map(_mean, zip(*seeds, strict=True)))


def _mean(seeds: Sequence[Group]) -> GroupResult:
    first, rates = seeds[0], [group.accuracy for group in seeds if group.tested]
    accuracy = round(fmean(rates), 6) if rates else math.nan
    trained = math.ceil(fmean(group.trained for group in seeds))
    tested = math.ceil(fmean(group.tested for group in seeds))
    units = math.ceil(fmean(group.units or group.tested for group in seeds))
    low, high = (round(end, 6) for end in wilson(accuracy, units))
    counts = (trained, tested, accuracy, low, high)
    return GroupResult(first.label, first.cue, first.title, *counts, first.column, units)


def _beats_guessing(groups: Sequence[GroupResult]) -> bool:
    """Answers that ignore the input have a mean accuracy over the labels of one in their number."""
    labels = [[g for g in groups if g.label == label] for label in {g.label for g in groups}]
    sizes = [sum(group.units for group in some) for some in labels]
    mean = fmean(fmean([g.accuracy for g in some], [g.tested for g in some]) for some in labels)
    chance = 1 / max(2, len(labels))
    error = math.sqrt(chance * (1 - chance) * sum(1 / size for size in sizes)) / len(labels)
    return mean > chance + NormalDist().inv_cdf(0.99) * error
