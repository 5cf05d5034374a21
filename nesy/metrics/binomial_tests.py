"""Is a share of right answers good, poor, or from too few examples to tell?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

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


class Agreement(NamedTuple):
    """How often a noisy label agrees with an answer, at least and at most."""

    if_right: tuple[float, float] = (1, 1)
    if_wrong: tuple[float, float] = (0, 0)

    @classmethod
    def of(cls, chances: Sequence[Sequence[float]]) -> "Agreement":
        """From the rows of p(y|c). An answer is right if it is the likeliest label."""
        rows = [sorted(row) for row in chances]
        right, wrong = [row[-1] for row in rows], [p for row in rows for p in row[:-1]]
        return cls((min(right), max(right)), (min(wrong), max(wrong)))

    def cleaned(self, agreeing: int, total: int, tail: float) -> tuple[float, float]:
        """The interval of the share of answers that are right, from the number that agree."""
        (least, most), (fewest, strays) = self
        # Agreement beyond what the noise allows is luck, and must not narrow the interval.
        bounds = interval(min(max(agreeing, fewest * total), most * total), total, tail)
        low = (bounds[0] - strays) / (most - strays) if most > strays else 0
        high = (bounds[1] - fewest) / (least - fewest) if least > fewest else 1
        return min(1, max(0, low)), min(1, max(0, high))


EXACT = Agreement()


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
    noise: Agreement = EXACT
    """Where labels are noisy, `right` counts agreement, and the intervals correct for that."""
    answered: tuple[int, int] | None = None
    """For one noisy label: how many of all the examples got it as their answer, and did not."""

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the share that is right."""
        return self._bounds(_TAIL)

    def _bounds(self, tail: float) -> tuple[float, float]:
        if self.answered is None:
            return self.noise.cleaned(self.right, self.total, tail)
        # Most examples with a rare label may be noise, so each answer's are estimated apart.
        found, missed = (
            [examples * share for share in self.noise.cleaned(count, examples, tail)]
            for count, examples in zip(
                (self.right, self.total - self.right), self.answered, strict=True
            )
        )
        low = found[0] and found[0] / (found[0] + missed[1])
        return low, found[1] / (found[1] + missed[0]) if missed[0] else 1

    @property
    def floor(self) -> float:
        """What the interval must lie above: halfway from guessing to perfect, or `good` if less."""
        return min(self.good, (1 + self.guess) / 2)

    @cached_property
    def verdict(self) -> Literal["good", "poor", "cannot tell"]:
        """`poor` on evidence that it is below `good`, and else `good` on evidence above `floor`."""
        if self._bounds(_FALSE_ALARM / self.tests)[1] < self.good:
            return "poor"
        return "good" if self.interval[0] > self.floor else "cannot tell"

    @property
    def needed(self) -> int:
        """About how many examples in all would show it to be good, if it is."""
        share = max(self.right / self.total if self.total else 1, (1 + self.floor) / 2)
        count = self.total + 1 + self.total // 4
        while interval(share * count, count)[0] <= self.floor:
            count += 1 + count // 10
        # Noise shrinks the gap between a right answer and a wrong one.
        return round(count / max(0.1, self.noise.if_right[0] - self.noise.if_wrong[1]) ** 2)


def pooled(scores: Sequence[Score]) -> Score:
    """The examples of several scores as one."""
    total = sum(score.total for score in scores)
    good = sum(score.good * score.total for score in scores) / total if total else GOOD
    answers = [score.answered for score in scores if score.answered]
    answered = (sum(a for a, _ in answers), sum(b for _, b in answers)) if answers else None
    right = sum(score.right for score in scores)
    return replace(scores[0], right=right, total=total, good=good, tests=1, answered=answered)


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
