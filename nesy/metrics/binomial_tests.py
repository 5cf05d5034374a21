"""Is a share of right answers good, poor, or from too few examples to tell?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

GOOD = 0.9
"""A well-read value is right at least this often. It takes evidence to say that one is not."""

FEW = 4
"""The fewest examples that can show a reading to be better than the toss of a coin."""

_TAIL = 0.025
_FALSE_ALARM = 0.001


def interval(right: float, total: float, tail: float = _TAIL) -> tuple[float, float]:
    """Jeffreys' interval for a share, with `tail` left out at each end: 95% by default."""
    # SciPy is slow to import, and a run needs it only at its end.
    from scipy.special import betaincinv

    low, high = betaincinv(right + 0.5, total - right + 0.5, [tail, 1 - tail])
    return float(low) if right else 0.0, float(high) if right < total else 1.0


@dataclass(frozen=True)
class Score:
    """The right answers among the examples of one label, or of one concept value."""

    right: int
    total: int
    guess: float
    """What guessing gives. No way of guessing does better than this on every label or value."""
    good: float = GOOD
    """What a model that reads its concepts well would get."""
    tests: int = 1
    """How many scores are judged together. They share one chance in 1,000 of a false alarm."""

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the share that is right."""
        return interval(self.right, self.total)

    @property
    def floor(self) -> float:
        """What the interval must lie above: halfway from guessing to perfect, or `good` if less."""
        return min(self.good, (1 + self.guess) / 2)

    @cached_property
    def verdict(self) -> Literal["good", "poor", "cannot tell"]:
        """`poor` on evidence that it is below `good`, and else `good` on evidence above `floor`."""
        if interval(self.right, self.total, _FALSE_ALARM / self.tests)[1] < self.good:
            return "poor"
        return "good" if self.interval[0] > self.floor else "cannot tell"

    @property
    def needed(self) -> int:
        """About how many examples in all would show it to be good, if it is."""
        share = max(self.right / self.total if self.total else 1, (1 + self.floor) / 2)
        count = self.total + 1 + self.total // 4
        while interval(share * count, count)[0] <= self.floor:
            count += 1 + count // 10
        return count


def pooled(scores: Sequence[Score]) -> Score:
    """The examples of several scores as one."""
    total = sum(score.total for score in scores)
    good = sum(score.good * score.total for score in scores) / total if total else GOOD
    return Score(sum(score.right for score in scores), total, scores[0].guess, good)


def value_scores(confusion: Sequence[Sequence[int]]) -> list[Score]:
    """A score for each true value, from a concept's confusion matrix."""
    size = len(confusion)
    return [Score(row[v], sum(row), 1 / size, tests=size) for v, row in enumerate(confusion)]


def misread(confusion: Sequence[Sequence[int]]) -> tuple[int, ...]:
    """The values that are read poorly. Where only all of them together show it, the weak ones."""
    scores = value_scores(confusion)
    poor = tuple(value for value, score in enumerate(scores) if score.verdict == "poor")
    if poor or pooled(scores).verdict != "poor":
        return poor
    return tuple(value for value, score in enumerate(scores) if score.right < GOOD * score.total)
