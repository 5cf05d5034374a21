"""An audit in words, for a terminal and for a page."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from nesy.logic import report as analysis_report
from nesy.metrics.learned import FIT

if TYPE_CHECKING:
    from nesy.auditing.findings import Audit, ConceptFinding

_TEMPLATES = Environment(
    loader=PackageLoader("nesy.auditing", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def answers(audit: Audit) -> dict[str, str]:
    """Each question of the report, and its answer."""
    found = {
        "Which remapping has it learned?": _remapping(audit),
        "Which concepts should you distrust?": _distrust(audit),
        "Is its confidence honest?": _honesty(audit),
    }
    if audit.distrust and audit.analysis.shortcuts:
        found["What should you label?"] = analysis_report.labelling(audit.analysis)
    return found


def verdict(concept: ConceptFinding) -> str:
    """Why a concept is trusted or not."""
    reasons = []
    if concept.misread:
        reasons.append(f"it misreads {_values(concept.misread)}")
    if concept.unchecked:
        reasons.append(f"a shortcut can change {_values(concept.unchecked)} and keep every label")
    if concept.merged:
        reasons.append("it uses too few values, so some are merged")
    if concept.unfit:
        reasons.append("too many labels are wrong")
    if reasons:
        return ", and ".join(reasons)
    if not concept.trusted:
        return "the analysis ran out of time"
    return "it matches the true values" if concept.confusion else "no shortcut can change it"


def as_text(audit: Audit) -> str:
    blocks = [_opening(audit)]
    for question, answer in answers(audit).items():
        blocks.append(f"{question}\n{textwrap.indent(textwrap.fill(answer, 74), '  ')}")
    return "\n\n".join(blocks)


def as_html(audit: Audit) -> str:
    """The report as a part of a page."""
    return _render(audit, page=False)


def as_page(audit: Audit) -> str:
    return _render(audit, page=True)


def _render(audit: Audit, page: bool) -> str:
    return _TEMPLATES.get_template("report.html").render(
        audit=audit,
        program=audit.analysis.program,
        page=page,
        opening=_opening(audit),
        answers=answers(audit),
        verdict=verdict,
        percent=lambda share: "" if share is None else f"{share:.1%}",
        sqrt=math.sqrt,
    )


def _opening(audit: Audit) -> str:
    right = audit.label_accuracy
    labels = "No labels were given." if right is None else f"{right:.1%} of the labels are right."
    return f"{audit.examples:,} predictions for {audit.analysis.program.name}. {labels}"


def _remapping(audit: Audit) -> str:
    analysis, right = audit.analysis, audit.label_accuracy
    count = f"{'' if analysis.exact else 'at least '}{analysis.shortcuts:,}"
    if analysis.shortcuts.bit_length() > 60:
        count = "more than 10^18"
    allowed = (
        f"The program has {count} shortcut{'s' * (analysis.shortcuts != 1)} in the family "
        f"{analysis.family}."
    )
    if audit.metrics:
        return f"It has learned {audit.learned.description}. {allowed}"
    if right is not None and right < FIT:
        return f"None: it does not fit the labels. {allowed}"
    if analysis.exact and not analysis.shortcuts:
        return f"{allowed} So a model of that family which fits the labels has the true concepts."
    if any(concept.merged for concept in audit.concepts):
        return f"Probably a shortcut that merges values, as it uses too few of them. {allowed}"
    example = f" One is {analysis.example}." if analysis.example else ""
    return f"That cannot be told without examples that have every true concept. {allowed}{example}"


def _distrust(audit: Audit) -> str:
    by_reason: dict[str, list[str]] = {}
    for concept in audit.concepts:
        if not concept.trusted:
            by_reason.setdefault(verdict(concept), []).append(concept.name)
    sentences = [f"{', '.join(names)}: {reason}." for reason, names in by_reason.items()]
    unchecked = any(concept.confusion is None for concept in audit.concepts)
    return " ".join(sentences) or ("None, if it fits the labels." if unchecked else "None.")


def _honesty(audit: Audit) -> str:
    if not audit.graded:
        return "Unknown. The predictions are bare values. Give probabilities to have them judged."
    if bins := audit.concept_reliability:
        answer = "Yes" if audit.honesty == "honest" else f"No, it is {audit.honesty}"
        return (
            f"{answer}. Its mean confidence is {bins.confidence:.1%}, it is right about "
            f"{bins.accuracy:.1%} of the concepts, and its ECE is {bins.ece:.1%}."
        )
    if audit.honesty == "unknown":
        return "That cannot be measured without true concepts."
    worst = max(audit.concepts, key=lambda concept: concept.confidence - (concept.ceiling or 0))
    return (
        f"Not on the labels' evidence. It is {worst.confidence:.0%} sure of {worst.name}, where a "
        f"model that weighed every remapping equally would be {worst.ceiling:.0%} sure. Only "
        "concept labels or other knowledge can justify the difference."
    )


def _values(values: Iterable[int]) -> str:
    listed = list(map(str, values))
    return f"the value{'s' * (len(listed) > 1)} {', '.join(listed)}"
