"""An audit laid out for a terminal and for a page."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nesy.auditing.wording import answers, headline, opening, verdict

if TYPE_CHECKING:
    from nesy.auditing.findings import Audit

_TEMPLATES = Environment(
    loader=PackageLoader("nesy.auditing", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_LABEL_ROWS = 32


def label_rows(audit: Audit) -> list[dict[str, Any]]:
    """Each label's score, for a program with few enough labels to list."""
    scores = audit.fit.scores if audit.fit and len(audit.fit.scores) <= _LABEL_ROWS else {}
    return [
        {
            "label": audit.program.labels[label],
            "examples": score.total,
            "right": score.right,
            "interval": score.interval,
            "guess": score.guess,
            "verdict": score.verdict,
            "needed": score.needed if score.verdict == "cannot tell" else None,
        }
        for label, score in scores.items()
    ]


def as_text(audit: Audit) -> str:
    blocks = [textwrap.fill(headline(audit), 76), textwrap.fill(opening(audit), 76)]
    for question, answer in answers(audit).items():
        blocks.append(f"{question}\n{textwrap.indent(textwrap.fill(answer, 74), '  ')}")
    return "\n\n".join(blocks)


def as_html(audit: Audit, page: bool = False) -> str:
    """The report as a part of a page, or as a whole `page`."""
    return _TEMPLATES.get_template("report.html").render(
        audit=audit,
        program=audit.program,
        page=page,
        headline=headline(audit),
        opening=opening(audit),
        labels=label_rows(audit),
        answers=answers(audit),
        verdict=verdict,
        percent=lambda share: "" if share is None else f"{share:.1%}",
        sqrt=math.sqrt,
    )
