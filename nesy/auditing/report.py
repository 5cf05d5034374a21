"""An audit's result, and its layout for a terminal, for a page and as JSON."""

import math
import textwrap
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nesy.auditing.evidence import Column
from nesy.auditing.findings import ConceptFinding, LabelNoise
from nesy.auditing.wording import answers, headline, opening, verdict
from nesy.logic import Analysis, Program
from nesy.metrics import LabelFit, Learned, Metrics, Reliability
from nesy.runs.writing import Folder, make_room, write_atomically

_TEMPLATES = Environment(
    loader=PackageLoader("nesy.auditing", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_LABEL_ROWS = 32

# A model is as honest as its least honest concept.
_WORST_FIRST = ("overconfident", "underconfident", "unjustified", "unknown", "honest")


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """Shows as a report in a terminal or a notebook. `save` writes it as one HTML file."""

    program: Program
    analysis: Analysis | None
    """In the assumed family or, if the predictions do not fit that, in one that they do. None for
    rules that give no label."""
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
    noise: LabelNoise
    assumed_family: str
    misfit: str | None = None
    """How the predictions differ from the remappings of the assumed family, if they do."""
    fit: LabelFit | None = None
    """Label by label. Where an example has every true concept, β gives its label."""
    label_f1: float | None = None
    """Macro F1, on the given labels that β can give."""
    columns: tuple[Column, ...] = ()
    """What each column of a file was read as."""
    notes: tuple[str, ...] = ()
    renaming: tuple[tuple[int, ...], ...] | None = None
    """Under a learned label layer, `renaming[i][v]` is what the model calls the value v of concept
    i. The `concepts` are judged after that renaming, and `metrics` has both kinds of figure."""

    @property
    def family(self) -> str:
        """The family that it was judged by."""
        return self.analysis.family if self.analysis else self.assumed_family

    @property
    def distrust(self) -> tuple[str, ...]:
        """Every concept that is not shown to be right: the wrong ones, and those in doubt."""
        return tuple(concept.name for concept in self.concepts if not concept.trusted)

    @property
    def label_accuracy(self) -> float | None:
        return self.label_reliability.accuracy if self.label_reliability else None

    @property
    def honesty(self) -> str:
        """`honest` only if every concept is, and else `overconfident` or `underconfident`.

        With no true concepts, `unjustified` is more confidence than the labels can give. `unknown`
        is for too little evidence.
        """
        return min((concept.honesty for concept in self.concepts), key=_WORST_FIRST.index)

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data for JSON."""
        labels = {"label_accuracy": self.label_accuracy, "label_f1": self.label_f1}
        derived = ("accuracy", "misread", "verified", "trusted")
        return {
            "verdict": headline(self),
            "program": self.program.name,
            "family": self.family,
            "assumed_family": self.assumed_family,
            "misfit": self.misfit,
            "examples": self.examples,
            "shortcuts": self.analysis and self.analysis.shortcuts,
            "exact": self.analysis and self.analysis.exact,
            "learned": self.learned.kind,
            "remapping": self.learned.description,
            "distrust": self.distrust,
            "honesty": self.honesty,
            **asdict(self.metrics or Metrics(0.0)) | labels,
            "renaming": self.renaming,
            "fit": self.fit and self.fit.verdict,
            "labels": self._label_rows(),
            "noise": asdict(self.noise),
            "concepts": [
                asdict(c) | {n: getattr(c, n) for n in derived} | {"reason": verdict(c)}
                for c in self.concepts
            ],
            "columns": {column.name: column.meaning for column in self.columns},
            "notes": self.notes,
        }

    def save(self, path: Folder) -> Path:
        """Write the report. It has no scripts, and needs no other file."""
        path = Path(path).expanduser()
        make_room(path)
        write_atomically(path, self._repr_html_(page=True))
        return path

    def __repr__(self) -> str:
        blocks = [textwrap.fill(headline(self), 76), textwrap.fill(opening(self), 76)]
        for question, answer in answers(self).items():
            blocks.append(f"{question}\n{textwrap.indent(textwrap.fill(answer, 74), '  ')}")
        return "\n\n".join(blocks)

    def _repr_html_(self, page: bool = False) -> str:
        """The report as a part of a page, or as a whole `page`."""
        return _TEMPLATES.get_template("report.html").render(
            audit=self,
            program=self.program,
            page=page,
            headline=headline(self),
            opening=opening(self),
            labels=self._label_rows(),
            answers=answers(self),
            verdict=verdict,
            percent=lambda share: "" if share is None else f"{share:.1%}",
            sqrt=math.sqrt,
        )

    def _label_rows(self) -> list[dict[str, Any]]:
        """Each label's score, for a program with few enough labels to list."""
        scores = self.fit.scores if self.fit and len(self.fit.scores) <= _LABEL_ROWS else {}
        return [
            {
                "label": self.program.labels[label],
                "examples": score.total,
                "right": score.right,
                "interval": score.interval,
                "guess": score.guess,
                "verdict": score.verdict,
                "needed": score.needed if score.verdict == "cannot tell" else None,
            }
            for label, score in scores.items()
        ]
