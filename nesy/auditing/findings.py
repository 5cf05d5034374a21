"""Which remapping has a model learned, which concepts are in doubt, and is it honest about that?"""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nesy.auditing import report
from nesy.logic import Analysis
from nesy.metrics import (
    Learned,
    Metrics,
    Reliability,
)
from nesy.runs.files import Folder, make_room, write_atomically

RIGHT = 0.9
"""A value is misread if the model gets it right less often than this."""

TOLERANCE = 0.05
"""The calibration error, beyond that of chance, up to which confidence counts as honest."""


@dataclass(frozen=True)
class ConceptFinding:
    name: str
    movable: tuple[int, ...] | None
    """The values that some shortcut changes. None where the analysis ran out of time."""
    merged: bool
    """Whether the model uses fewer values than training shows. Judged only where some of its values
    have no true example."""
    unfit: bool
    """Whether the model gets too many labels wrong for them to vouch for it. Likewise."""
    confidence: float
    ceiling: float | None
    """The mean confidence of a model that gives every remapping the same weight."""
    confusion: tuple[tuple[int, ...], ...] | None
    """`confusion[t][v]` counts the examples whose true t is read as v. None with no true values."""

    settled: bool = False
    """Whether the values that are checked, in all the concepts, rule out every shortcut."""

    @property
    def verified(self) -> tuple[int, ...]:
        """The values that have true examples, and are read right."""
        rows = enumerate(self.confusion or ())
        return tuple(true for true, row in rows if sum(row) and true not in self.misread)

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
        """The movable values of which there is no true example, unless those are settled."""
        rows = self.confusion
        unknown = (v for v in self.movable or () if not (rows and sum(rows[v])))
        return () if self.settled else tuple(unknown)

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
