"""Is a model's confidence in one concept honest, also about the values that are rare?"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from nesy.logic import Concept
from nesy.metrics import Reliability, reliability
from nesy.metrics.binomial_tests import interval

TOLERANCE = 0.05
"""The calibration error, beyond that of chance, up to which confidence counts as honest."""

_MISSED = 0.1
"""The share of a value's examples that a model may miss beyond those that it expects to."""

_PRECISION = 0.15
"""To be called honest, a model's whole interval of accuracy must be this near its confidence."""

_EXAMPLES = 9
"""Examples that each value needs for the same."""


class Honesty(NamedTuple):
    verdict: str
    reason: str


def calibration(concept: Concept, marginals: Tensor, true: Tensor, seen: Sequence[int]) -> Honesty:
    """From one concept's probabilities, (examples, values), and its `true` values."""
    confidence, read = marginals.max(1)
    confidence, right = confidence.clamp_max(1), read == true
    whole = reliability(confidence, right)
    groups = {"it": whole}
    for value in read.unique().tolist():
        bins = reliability(confidence[read == value], right[read == value])
        groups[f"where it reads {concept.spell(value)}, it"] = bins
    found = [_miscalibration(words, bins) for words, bins in groups.items()]
    found += [_overlooked(concept, marginals, true, read, v) for v in true.unique().tolist()]
    # Overconfidence does the more harm, so it is named first.
    if faults := sorted(filter(None, found), key=lambda fault: fault.verdict):
        return faults[0]
    counts = true.bincount(minlength=marginals.shape[1]).tolist()
    if scarce := [value for value in seen if counts[value] < _EXAMPLES]:
        said = f"the value {concept.spell(scarce[0])} has {counts[scarce[0]]} true examples"
        return Honesty("unknown", f"{said}, and needs {_EXAMPLES}")
    ends = interval(sum(whole.correct), len(true))
    if (spread := max(abs(end - whole.confidence) for end in ends)) > _PRECISION:
        needed = math.ceil(len(true) * (1.2 * spread / _PRECISION) ** 2)
        return Honesty("unknown", f"it has {len(true)} true examples, and needs about {needed}")
    return Honesty("honest", _words("it", whole))


def against_ceiling(confidence: float, ceiling: float | None) -> Honesty:
    """With no true values, a model can still be seen to be surer than the labels allow."""
    if ceiling is None or confidence - ceiling <= TOLERANCE:
        return Honesty("unknown", "it has no true values")
    said = f"it is {confidence:.0%} sure, where an equal mixture of the remappings is {ceiling:.0%}"
    return Honesty("unjustified", said)


def _miscalibration(subject: str, bins: Reliability) -> Honesty | None:
    # Each bin's count of right answers has this variance, even for a calibrated model.
    pairs = zip(bins.count, bins.confidence_sum, strict=True)
    variances = [max(0, claimed * (1 - claimed / n)) for n, claimed in pairs if n]
    examples, usual = sum(bins.count), sum(map(math.sqrt, variances))
    # Among few examples, chance alone can go far past the tolerance.
    beyond = max(TOLERANCE * examples, 3 * math.sqrt(sum(variances)) + 1)
    if bins.ece * examples <= usual + beyond:
        return None
    verdict = "overconfident" if bins.confidence > bins.accuracy else "underconfident"
    return Honesty(verdict, _words(subject, bins))


def _overlooked(
    concept: Concept, marginals: Tensor, true: Tensor, read: Tensor, value: int
) -> Honesty | None:
    """A model that never reads a rare value has a small ECE. But it misses more than it expects."""
    examples, missed = int((true == value).sum()), int((true[read != value] == value).sum())
    expected = float(marginals[read != value, value].sum())
    if missed - expected <= _MISSED * examples + 3 * math.sqrt(expected) + 1:
        return None
    said = f"it misses {missed:,} of the {examples:,} examples of {concept.spell(value)}"
    return Honesty("overconfident", f"{said}, and expects to miss {expected:,.0f}")


def _words(subject: str, bins: Reliability) -> str:
    return (
        f"{subject} is {bins.confidence:.1%} sure and {bins.accuracy:.1%} right, "
        f"with an ECE of {bins.ece:.1%}"
    )
