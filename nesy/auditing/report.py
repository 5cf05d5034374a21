"""An audit laid out for a terminal, for a page and as JSON."""

import math
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nesy.auditing.findings import Findings
from nesy.auditing.wording import answers, headline, opening, verdict
from nesy.metrics import Metrics
from nesy.runs.writing import Folder, make_room, write_atomically

_TEMPLATES = Environment(
    loader=PackageLoader("nesy.auditing", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_LABEL_ROWS = 32


class Audit(Findings):
    """Shows as a report in a terminal or a notebook. `save` writes it as one HTML file."""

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
