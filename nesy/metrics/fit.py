"""Does a model fit its labels? Each is judged alone, so a common one cannot hide a rare one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import torch
from torch import Tensor

from nesy.distributions.circuit import circuit
from nesy.distributions.labels import same_labels
from nesy.logic import Program
from nesy.metrics.binomial_tests import GOOD, Agreement, Score, interval, pooled
from nesy.metrics.classification import distinct

_TAIL = 0.05


@dataclass(frozen=True)
class LabelFit:
    """A score for each label that training or the examples show, by its index."""

    scores: dict[int, Score]

    @classmethod
    def of(
        cls,
        program: Program,
        labels: Tensor,
        correct: Tensor,
        worlds: Tensor,
        read_well: bool = False,
    ) -> LabelFit:
        """From each example's label, whether the model got it, and its true or its read world.

        A label that hangs on many concepts is harder. So a good score is what a model gets that
        misreads each concept one time in ten, and guesses whenever that changes the label.

        Such a guess may always be wrong, as when one slip spoils a sudoku. It is not asked for
        where true values show that the concepts are `read_well`.
        """
        kept = unspoiled(deciding(program, worlds))
        if program.relation:  # Few labels come twice, so they are judged as one.
            return cls(
                {0: Score(int(correct.sum()), len(correct), 0, min(GOOD, float(kept.mean())))}
            )
        count = len(program.labels)
        totals, rights = labels.bincount(minlength=count), labels[correct].bincount(minlength=count)
        means = labels.bincount(kept, minlength=count) / totals.clamp_min(1)
        shown = sorted({*map(program.index, program.seen_labels), *labels.unique().tolist()})
        guess = 1 / max(2, len(shown))
        luck = 0 if read_well else guess
        goods = (luck + (1 - luck) * means.where(totals > 0, 1)).clamp_max(GOOD).tolist()
        tallies = list(zip(rights.tolist(), totals.tolist(), strict=True))
        return cls({y: Score(*tallies[y], guess, goods[y], len(shown)) for y in shown})

    def through(self, noise: Agreement, answers: Tensor) -> LabelFit:
        """The same counts, where the labels were noisy and the model gave these `answers`."""
        given = {y: int((answers == y).sum()) for y in self.scores}
        return LabelFit(
            {
                y: replace(self.scores[y], noise=noise, answered=(count, len(answers) - count))
                for y, count in given.items()
            }
        )

    @cached_property
    def poor(self) -> list[int]:
        """The labels that are shown to be fitted poorly."""
        return [y for y, score in self.scores.items() if score.verdict == "poor"]

    @cached_property
    def untold(self) -> list[int]:
        """The labels with too few examples to tell."""
        return [y for y, score in self.scores.items() if score.verdict == "cannot tell"]

    @cached_property
    def verdict(self) -> Literal["good", "poor", "cannot tell"]:
        """`good` needs evidence on two labels at least, since a constant answer gets one right."""
        pools = (self._pool(list(self.scores)), self._pool(self.untold))
        if self.poor or any(pool and pool.verdict == "poor" for pool in pools):
            return "poor"
        return "good" if self._shown_by(lambda score: score.verdict == "good") else "cannot tell"

    @property
    def complete(self) -> bool:
        """Whether the labels too rare to judge alone are good together, or are a small tail."""
        rare, examples = self._pool(self.untold), sum(s.total for s in self.scores.values())
        return rare is None or rare.verdict == "good" or rare.total <= _TAIL * examples

    @property
    def beats_guessing(self) -> bool:
        """A weaker finding than `good`, which a few examples can give."""
        return self._shown_by(lambda score: score.interval[0] > score.guess)

    def _pool(self, labels: list[int]) -> Score | None:
        return pooled([self.scores[y] for y in labels]) if labels else None

    def _shown_by(self, passes: Callable[[Score], bool]) -> bool:
        """Do two labels pass, alone or else in one pool of those that are too rare for that?"""
        alone = {y for y, score in self.scores.items() if passes(score)}
        rest = [y for y, score in self.scores.items() if y not in alone and score.right]
        together = self._pool([y for y in self.scores if y not in alone])
        passed = len(alone) + (len(rest) if together and passes(together) else 0)
        return passed >= min(2, len(self.scores))


def reads_well(true: Tensor, read: Tensor) -> bool:
    """Is each concept right nine times in ten, and is that no luck for all of them together?"""
    right = true == read
    shown = interval(int(right.sum()), right.numel())[0] > GOOD
    return shown and bool(right.double().mean(0).min() >= GOOD)


def deciding(program: Program, worlds: Tensor) -> Tensor:
    """The share of a concept's other values that would change the label: (examples, concepts)."""
    different, places = distinct(worlds)
    shares = torch.zeros(different.shape)
    for concept, _, changes in alternatives(program, different):
        shares[:, concept] += changes / (program.sizes[concept] - 1)
    return shares[places]


def alternatives(program: Program, worlds: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
    """Each concept, another value for it in each world, and whether that changes the label."""
    labels_of, changed = circuit(program, worlds).labels_of, worlds.clone()
    labels = labels_of(worlds)
    for concept, size in enumerate(program.sizes):
        for shift in range(1, size):
            changed[:, concept] = other = (worlds[:, concept] + shift) % size
            yield concept, other, ~same_labels(labels_of(changed), labels)
        changed[:, concept] = worlds[:, concept]


def unspoiled(shares: Tensor) -> Tensor:
    """From `deciding`, the chance that a label survives one slip in ten in every concept."""
    return (1 - (1 - GOOD) * shares.double()).prod(1)
