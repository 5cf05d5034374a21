"""Which remapping has a model learned, which concepts are in doubt, and is it honest about that?"""

from __future__ import annotations

import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nesy.auditing import report
from nesy.auditing.evidence import Evidence, from_arrays
from nesy.auditing.files import read_evidence, read_frame
from nesy.auditing.suspects import ceilings, movable
from nesy.logic import Analysis, analyse, limits
from nesy.logic.program import Program, Source, as_program
from nesy.metrics import (
    Learned,
    Metrics,
    Predictions,
    Readings,
    Reliability,
    learned,
    learned_remapping,
    reliability,
)
from nesy.models import ConceptDistribution
from nesy.models.base import FAMILIES
from nesy.models.circuit import circuit
from nesy.models.remapping_table import RemappingTable
from nesy.runs.files import Folder, make_room, write_atomically

RIGHT = 0.9
"""A value is misread if the model gets it right less often than this."""

TOLERANCE = 0.05
"""The calibration error, beyond that of chance, up to which confidence counts as honest."""

_BATCH = 512


@dataclass(frozen=True)
class ConceptFinding:
    name: str
    movable: tuple[int, ...] | None
    """The values that some shortcut changes. None where the analysis ran out of time."""
    merged: bool
    """Whether the model uses fewer values than training shows. Judged only with no true values."""
    unfit: bool
    """Whether the model gets too many labels wrong for them to vouch for it. Likewise."""
    confidence: float
    ceiling: float | None
    """The mean confidence of a model that gives every remapping the same weight."""
    confusion: tuple[tuple[int, ...], ...] | None
    """`confusion[t][v]` counts the examples whose true t is read as v. None with no true values."""

    @property
    def accuracy(self) -> float | None:
        rows = self.confusion
        return sum(row[t] for t, row in enumerate(rows)) / sum(map(sum, rows)) if rows else None

    @property
    def misread(self) -> tuple[int, ...]:
        rows = enumerate(self.confusion or ())
        return tuple(true for true, row in rows if row[true] < RIGHT * sum(row))

    @property
    def unchecked(self) -> tuple[int, ...]:
        """The movable values of which there is no true example."""
        rows = self.confusion
        return tuple(v for v in self.movable or () if not (rows and sum(rows[v])))

    @property
    def trusted(self) -> bool:
        undecided = self.movable is None and self.confusion is None
        return not (self.misread or self.unchecked or self.merged or self.unfit or undecided)


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """Shows as a report in a terminal or a notebook. `save` writes it as one HTML file."""

    analysis: Analysis
    examples: int
    concepts: tuple[ConceptFinding, ...]
    learned: Learned
    metrics: Metrics | None
    """On the examples that have every true concept."""
    concept_reliability: Reliability | None
    """On every true value that is given."""
    label_reliability: Reliability | None
    label_confusion: tuple[tuple[int, ...], ...] | None
    """Given where there are at most 32 labels."""
    graded: bool
    """False for bare values, which say nothing of confidence."""

    @property
    def distrust(self) -> tuple[str, ...]:
        """The concepts that are misread, or that a shortcut may have changed unseen."""
        return tuple(concept.name for concept in self.concepts if not concept.trusted)

    @property
    def label_accuracy(self) -> float | None:
        return self.label_reliability.accuracy if self.label_reliability else None

    @property
    def honesty(self) -> str:
        """`honest`, `overconfident` or `underconfident`. With no true concepts, `unjustified` is
        more confidence than the labels can give, and otherwise it is `unknown`.
        """
        if not self.graded:
            return "unknown"
        if (bins := self.concept_reliability) is None:
            excess = (c.confidence - c.ceiling for c in self.concepts if c.ceiling is not None)
            return "unjustified" if max(excess, default=0) > TOLERANCE else "unknown"
        # Each bin's count of right answers has this variance, even for a calibrated model.
        pairs = zip(bins.count, bins.confidence_sum, strict=True)
        chance = sum(math.sqrt(max(0, s * (1 - s / n))) for n, s in pairs if n) / sum(bins.count)
        if bins.ece <= TOLERANCE + chance:
            return "honest"
        return "overconfident" if bins.confidence > bins.accuracy else "underconfident"

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data for JSON."""
        metrics = asdict(self.metrics or Metrics(0.0)) | {"label_accuracy": self.label_accuracy}
        derived = ("accuracy", "misread", "trusted")
        return {
            "program": self.analysis.program.name,
            "family": self.analysis.family,
            "examples": self.examples,
            "shortcuts": self.analysis.shortcuts,
            "exact": self.analysis.exact,
            "learned": self.learned.kind,
            "remapping": self.learned.description,
            "distrust": self.distrust,
            "honesty": self.honesty,
            **metrics,
            "concepts": [asdict(c) | {n: getattr(c, n) for n in derived} for c in self.concepts],
        }

    def save(self, path: Folder) -> Path:
        """Write the report. It has no scripts, and needs no other file."""
        make_room(path := Path(path).expanduser())
        write_atomically(path, report.as_page(self))
        return path

    def __repr__(self) -> str:
        return report.as_text(self)

    def _repr_html_(self) -> str:
        return report.as_html(self)


def audit(
    program: Program | Source,
    predictions: Any,
    worlds: Any = None,
    labels: Any = None,
    *,
    family: str = "shared",
    time_limit: float = limits.SECONDS,
) -> Audit:
    """Judge a model by its `predictions`, and by the true `worlds` and `labels` where they exist.

    `predictions` is a file, a data frame, `Readings`, a `ConceptDistribution`, or an array of shape
    (examples, concepts, values), (examples, worlds), or (examples, concepts). The last holds values
    or, for bits, the probability of 1. In `worlds`, -1 is an unknown value.
    """
    program = as_program(program)
    evidence = _evidence(program, predictions, worlds, labels)
    analysis = analyse(program, family, time_limit=time_limit)
    truth, rows = evidence.worlds, torch.arange(len(evidence.worlds))
    read = Readings.of((evidence.distribution(program, r) for r in rows.split(_BATCH)), program)

    known, labels = (truth >= 0).all(1), evidence.labels
    whole = None
    if known.any():
        batches = rows[known].split(_BATCH)
        whole = Predictions.join(
            [Predictions.of(evidence.distribution(program, r), program, truth[r]) for r in batches]
        )
    scored = rows if labels is not None else rows[known]
    labels = circuit(program, truth).labels_of(truth[known]) if labels is None else labels
    guessed, count = read.label_indices[scored], len(program.labels)

    table = RemappingTable.of_found(program, analysis.found) if family in FAMILIES else None
    merged = table.merged(read.values) if table else ()
    most, moved, given = ceilings(analysis, table), movable(analysis), truth >= 0
    on_labels = _bins(read.label_confidence[scored], guessed == labels)
    unfit, concepts = on_labels is not None and on_labels.accuracy < learned.FIT, []
    for i, (name, size) in enumerate(program.concepts):
        confusion = _counts(truth[given[:, i], i], read.values[given[:, i], i], size)
        finding = ConceptFinding(
            name=name,
            movable=moved[name] if moved else None,
            merged=name in merged and not confusion,
            unfit=unfit and not confusion,
            confidence=read.confidence[:, i].mean().item(),
            ceiling=most[i],
            confusion=confusion,
        )
        concepts.append(finding)
    return Audit(
        analysis=analysis,
        examples=len(rows),
        concepts=tuple(concepts),
        learned=learned_remapping(whole, program) if whole else learned.UNKNOWN,
        metrics=whole.metrics if whole else None,
        concept_reliability=_bins(read.confidence[given], (read.values == truth)[given]),
        label_reliability=on_labels,
        label_confusion=_counts(labels, guessed, count) if count <= 32 else None,
        graded=bool(((evidence.probabilities > 0) & (evidence.probabilities < 1)).any()),
    )


def _evidence(program: Program, predictions: Any, worlds: Any, labels: Any) -> Evidence:
    found = None
    if isinstance(predictions, str | os.PathLike):
        found = read_evidence(program, Path(predictions).expanduser())
    elif hasattr(predictions, "to_csv"):
        found = read_frame(program, predictions)
    elif isinstance(predictions, ConceptDistribution):
        predictions = Readings.of([predictions], program)
    if found is not None:
        predictions = found.probabilities
        worlds = found.worlds if worlds is None else worlds
        labels = found.labels if labels is None else labels
    elif isinstance(predictions, Readings):
        predictions = predictions.table if predictions.table.shape[1] else predictions.marginals
    return from_arrays(program, predictions, worlds, labels)


def _bins(confidence: Tensor, correct: Tensor) -> Reliability | None:
    return reliability(confidence, correct) if len(correct) else None


def _counts(true: Tensor, read: Tensor, size: int) -> tuple[tuple[int, ...], ...] | None:
    cells = (true * size + read).bincount(minlength=size * size).view(size, size)
    return tuple(map(tuple, cells.tolist())) if len(true) else None
