"""The evidence of an audit, worked into the forms that its verdicts share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from nesy.auditing.evidence import Evidence
from nesy.auditing.findings import ConceptFinding, LabelNoise
from nesy.distributions.circuit import circuit
from nesy.logic import Program
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.labels import IMPOSSIBLE, UNKNOWN
from nesy.metrics import LabelFit, Predictions, Readings, Reliability, reliability
from nesy.metrics.binomial_tests import EXACT, FEW, Agreement, interval
from nesy.metrics.fit import reads_well
from nesy.metrics.learned import COMMITTED

_BATCH_NUMBERS = 2**20
_RARELY = 0.01


@dataclass(frozen=True, eq=False)
class Case:
    program: Program
    evidence: Evidence
    read: Readings
    known: Tensor
    """Which examples have every true concept."""
    implied: Tensor
    """The label that β gives those, and `UNKNOWN` for the rest."""
    whole: Predictions | None
    """Their predictions, beside the truth."""

    @classmethod
    def of(cls, program: Program, evidence: Evidence) -> Case:
        true, rows = evidence.worlds, torch.arange(len(evidence.worlds))
        batch = max(512, _BATCH_NUMBERS // max(256, *program.compact.widths))
        read = Readings.of((evidence.distribution(program, r) for r in rows.split(batch)), program)
        if answers := evidence.answers:
            read = replace(read, label_indices=answers[0], label_confidence=answers[1])
        known, implied, whole = (true >= 0).all(1), torch.full_like(rows, UNKNOWN), None
        if known.any():
            if program.has_rule:
                implied[known] = circuit(program, true).labels_of(true[known])
            batches = (
                (evidence.distribution(program, r), true[r]) for r in rows[known].split(batch)
            )
            whole = Predictions.join(
                [Predictions.of(each, program, worlds) for each, worlds in batches]
            )
            if program.has_rule:
                whole = whole.against(implied[known], read.label_indices[known])
        return cls(program, evidence, read, known, implied, whole)

    @cached_property
    def seen(self) -> list[list[int]]:
        """Each concept's values in the support."""
        return SeenValues(self.program.support).values

    @cached_property
    def graded(self) -> bool:
        return bool(((self.evidence.probabilities > 0) & (self.evidence.probabilities < 1)).any())

    @property
    def committed(self) -> bool:
        """Whether the model settles on one reading of each concept."""
        return bool(self.read.confidence.mean(0).min() >= COMMITTED)

    @property
    def labels(self) -> Tensor:
        """The labels that figures are reported on: those given, or else those that β gives."""
        if self.evidence.learned and self.evidence.answers is None:
            return torch.full_like(self.implied, UNKNOWN)
        return self.implied if self.evidence.labels is None else self.evidence.labels

    @cached_property
    def agreement(self) -> Agreement:
        """How `clean_labels` follow β. Noisy ones are used where true concepts are the fewer."""
        noisy = self.program.noisy and self.program.has_rule
        if noisy and (~self.known & (self.labels >= 0)).sum() > self.known.sum():
            return Agreement.of(self.program.chances)
        return EXACT

    @cached_property
    def clean_labels(self) -> Tensor:
        """The labels that the fit is judged on. True concepts go before a given label."""
        unanswered = self.evidence.learned and self.evidence.answers is None
        if self.agreement != EXACT or unanswered or not self.program.has_rule:
            return self.labels
        return self.implied if self.program.noisy else self.implied.where(self.known, self.labels)

    @cached_property
    def fit(self) -> LabelFit | None:
        if not (rows := self.clean_labels >= 0).any():
            return None
        labels = self.clean_labels[rows]
        worlds = self.evidence.worlds.where(self.known[:, None], self.read.values)[rows]
        answers = self.read.label_indices[rows]
        # Where labels must vouch for some concept, they are held to the higher bar.
        read_well = bool(self.known[rows].all()) and reads_well(worlds, self.read.values[rows])
        fit = LabelFit.of(self.program, labels, answers == labels, worlds, read_well)
        return fit if self.agreement == EXACT else fit.through(self.agreement, answers)

    @cached_property
    def noise(self) -> LabelNoise:
        if (labels := self.evidence.labels) is None or not self.program.has_rule:
            return LabelNoise()
        checked = self.known & (labels != UNKNOWN)
        agree = checked & (labels == self.implied)
        masks = (labels != UNKNOWN, labels == IMPOSSIBLE, checked, checked & ~agree & (labels >= 0))
        given, impossible, count, contradictory = (int(mask.sum()) for mask in masks)
        perfect = int(agree.sum()) / count if count else None
        expected = None
        if self.program.noisy:
            worlds = self.evidence.worlds[checked] if count else self.read.values
            rows = circuit(self.program.outcomes, worlds).labels_of(worlds)
            expected = float(torch.tensor(self.program.chances).amax(1)[rows].mean())
        return LabelNoise(given, impossible, count, contradictory, perfect, expected)

    @property
    def contradicted(self) -> bool:
        """Whether β on the true concepts does no better than guessing. Then one is wrong."""
        count, share = self.noise.checked, self.noise.perfect_accuracy
        if share is None or round((1 - share) * count) < FEW:
            return False
        low, high = interval(round(share * count), count)
        guess = 1 / max(2, len(self.program.seen_labels))
        return low <= guess and high < (self.noise.expected_accuracy or 1)

    @property
    def overstated(self) -> bool:
        """Whether more labels are right than the stated noise would leave to a perfect model."""
        rows = self.clean_labels >= 0
        right = int((self.read.label_indices == self.clean_labels).sum())
        return interval(right, int(rows.sum()), _RARELY)[0] > self.agreement.if_right[1]

    @property
    def label_reliability(self) -> Reliability | None:
        rows = self.labels != UNKNOWN
        right = self.read.label_indices == self.labels
        return reliability(self.read.label_confidence[rows], right[rows]) if rows.any() else None

    @property
    def concept_reliability(self) -> Reliability | None:
        given, right = self.evidence.worlds >= 0, self.read.values == self.evidence.worlds
        return reliability(self.read.confidence[given], right[given]) if given.any() else None

    def lacks_a_value(self, concept: ConceptFinding) -> bool:
        """Whether a concept that is not trusted has a value with no true example at all."""
        seen = self.seen[self.program.names.index(concept.name)]
        return not concept.trusted and not all(concept.scores[value].total for value in seen)
