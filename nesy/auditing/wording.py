"""The answers of an audit, as sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from nesy.auditing.findings import ConceptFinding
from nesy.errors import short
from nesy.logic.analysis import report as analysis_report
from nesy.logic.analysis.remappings import FAMILIES
from nesy.metrics.binomial_tests import EXACT, pooled

if TYPE_CHECKING:
    from nesy.auditing.report import Audit

_ALONE = {
    "shared": ", one at a time",
    "separate": ", which sees only its own input",
    "inputs": ", one at a time",
}
_LISTED = 8
_LABEL_EVERY_VALUE = (
    "A learned layer leaves the name of every value open, so label about 10 examples of each."
)
_OTHER_CAUSES = (
    "If some labels are wrong, give their share with --label-noise. If the model has its own label "
    "layer, say --learned."
)


def headline(audit: Audit) -> str:
    """The verdict in one sentence. Where labels vouch for a concept, it says what that assumes."""
    trusted = [concept for concept in audit.concepts if concept.trusted]
    wrong = [concept.name for concept in audit.concepts if concept.wrong]
    if not trusted and (wrong or audit.misfit):
        return "Distrust every concept."
    if not trusted:
        return "Cannot tell: no concept is shown to be right."
    rest = f", but distrust {_some(wrong)}" if wrong else ""
    if undecided := [name for name in audit.distrust if name not in wrong]:
        rest += f", and they leave {_some(undecided)} undecided"
    which = _some(concept.name for concept in trusted) if rest else "every concept"
    if not any(concept.assumed for concept in trusted):
        renamed = " (after renaming values)" if _renamings(audit) else ""
        return f"The true values show that you can trust {which}{renamed}{rest}."
    family, expected = audit.family, audit.noise.expected_accuracy
    noise = "" if expected is None else f" and that {1 - expected:.0%} of the labels are noise"
    return (
        f"Assuming that {FAMILIES[family].architecture}{_ALONE.get(family, '')} (the family "
        f"{family}){noise}, the labels show that you can trust {which}{rest}."
    )


def answers(audit: Audit) -> dict[str, str]:
    """Each question of the report, and its answer."""
    found = {
        "What was read?": _columns(audit),
        "Do the labels follow β?": _noise(audit),
        "Does it fit the labels?": _fit(audit),
        "Does the family fit?": _family(audit),
        "What does it call each value?": "; ".join(_renamings(audit)),
        "Which remapping has it learned?": _remapping(audit),
        "Which concepts should you distrust?": _distrust(audit),
        "Is its confidence honest?": _honesty(audit),
    }
    if audit.distrust and audit.renaming:
        found["What should you label?"] = _LABEL_EVERY_VALUE
    elif audit.distrust and audit.analysis and audit.analysis.shortcuts:
        found["What should you label?"] = analysis_report.labelling(audit.analysis)
    return {question: answer for question, answer in found.items() if answer}


def verdict(concept: ConceptFinding) -> str:
    """Why a concept is trusted or not."""
    reasons = []
    if concept.misread:
        reasons.append(f"it misreads {_values(concept, concept.misread)}")
    elif concept.remapped:
        reasons.append("it is misread in some worlds")
    if concept.merged:
        reasons.append("it reads different values alike")
    if concept.unfit:
        reasons.append("too many labels are wrong")
    if concept.doubt:
        reasons.append(f"cannot tell, as {concept.doubt}")
    elif concept.unchecked and not concept.unfit:
        values = _values(concept, concept.unchecked)
        reasons.append(f"a shortcut can change {values} and keep every label")
    if reasons:
        return ", and ".join(reasons)
    if concept.assumed:
        return "the labels are right, and no shortcut that is left can change it"
    return "it matches the true values"


def opening(audit: Audit) -> str:
    right, metrics = audit.label_accuracy, audit.metrics
    name = short(audit.program.name, 70)
    said = [f"{audit.examples:,} predictions for {name}."]
    if right is None and audit.renaming:
        said.append("Its labels are not judged, which takes both the true and the predicted ones.")
    elif right is None:
        said.append("No labels were given.")
    else:
        said.append(
            f"{right:.1%} of the labels are right, with a macro F1 of {audit.label_f1 or 0:.1%}."
        )
    if metrics:
        said.append(
            f"{metrics.concept_accuracy:.1%} of the concepts are right, with a macro F1 of "
            f"{metrics.concept_f1:.1%} and a collapse of {metrics.collapse:.1%}. A constant "
            f"answer gets {metrics.constant_concept_accuracy:.1%}."
        )
    if metrics and audit.renaming:
        said.append(f"After renaming, {metrics.aligned_concept_accuracy:.1%} are right.")
    return " ".join(said)


def _renamings(audit: Audit) -> list[str]:
    """The values that the model has other names for, concept by concept."""
    found = []
    for concept, names in zip(audit.concepts, audit.renaming or (), strict=False):
        spell = concept.spell
        if moves := [f"{spell(v)}→{spell(name)}" for v, name in enumerate(names) if v != name]:
            found.append(f"{concept.name}: {', '.join(moves)}")
    return found


def _columns(audit: Audit) -> str:
    said = []
    usual = ("predictions", "true concepts", "labels")
    for role in (*usual, "split", "unit", "not used") if audit.columns else ():
        names = _in_ranges([column.name for column in audit.columns if column.role == role])
        if names or role in usual:
            said.append(f"{role.capitalize()}: {_some(names, 24) or 'no column'}.")
    return " ".join([*said, *audit.notes])


def _in_ranges(names: list[str]) -> list[str]:
    """Columns that have only a number, as in "columns 1 to 9"."""
    if not all(re.fullmatch(r"column [0-9]+", name) for name in names):
        return names
    numbers = enumerate(int(name.split()[1]) for name in names)
    runs = ([n for _, n in run] for _, run in groupby(numbers, lambda pair: pair[1] - pair[0]))
    return [f"columns {run[0]} to {run[-1]}" if run[1:] else f"column {run[0]}" for run in runs]


def _noise(audit: Audit) -> str:
    noise, said = audit.noise, []
    if noise.impossible:
        said.append(f"β cannot give {noise.impossible:,} of the {noise.labels:,} labels.")
    if noise.expected_accuracy is not None and noise.labels:
        said.append(
            f"β is noisy, and expects its likeliest label in {noise.expected_accuracy:.1%} of them."
        )
        if noise.perfect_accuracy is not None:
            said.append(
                f"The {noise.checked:,} with true concepts have it in {noise.perfect_accuracy:.1%}."
            )
        return " ".join(said)
    if noise.contradictory:
        said.append(
            f"In {noise.contradictory:,}{' more' if said else ''} of the {noise.checked:,} "
            "examples with both, the label contradicts β on the true concepts."
        )
    if not said:
        return ""
    if noise.perfect_accuracy is None:
        most = 1 - noise.impossible / noise.labels
        return (
            f"Not all. {said[0]} Perfect concepts would get at most {most:.1%} of them right. "
            "Without true concepts, other wrong labels cannot be told from the model's mistakes."
        )
    return (
        f"Not all. {' '.join(said)} Perfect concepts would get {noise.perfect_accuracy:.1%} of the "
        "labels right, so the fit is judged against what β gives for the true concepts."
    )


def _fit(audit: Audit) -> str:
    if (fit := audit.fit) is None:
        return ""
    judged = sorted(fit.scores.keys() - fit.untold) if fit.verdict == "good" else []
    shown = fit.poor or judged or [y for y, score in fit.scores.items() if score.total]
    worst = min(shown, key=lambda y: fit.scores[y].right / fit.scores[y].total)
    score = fit.scores[worst]
    which = f"Its weakest label, {audit.program.labels[worst]}, is right"
    if not (fit.poor or judged) and fit.verdict != "cannot tell":
        score, which = pooled(list(fit.scores.values())), "Taken together, its labels are right"
    low, high = score.interval
    cleaned = "" if score.noise == EXACT else ", once the noise is taken out"
    said = [
        {"good": "Yes.", "poor": "No.", "cannot tell": "Cannot tell."}[fit.verdict],
        f"{which} in {score.right:,} of {score.total:,} examples (95% interval {low:.0%} to "
        f"{high:.0%}{cleaned}). Guessing gives {score.guess:.0%}, and well-read concepts "
        f"{score.good:.0%} or more.",
    ]
    if fit.verdict == "poor" and not (audit.program.noisy or audit.renaming or audit.metrics):
        said.append(_OTHER_CAUSES)
    if fit.untold and fit.verdict != "poor":
        names = _some(str(audit.program.labels[y]) for y in fit.untold)
        needed = max(fit.scores[y].needed for y in fit.untold[:_LISTED])
        said.append(
            f"There are too few examples of the label{'s' if fit.untold[1:] else ''} {names} to "
            f"judge alone. About {needed:,} of each would do."
        )
    return " ".join(said)


def _family(audit: Audit) -> str:
    if audit.misfit is None:
        return ""
    assumed, judged = audit.assumed_family, audit.family
    if assumed == judged:
        return f"Cannot tell. No remapping of {assumed} was found to fit: {audit.misfit}."
    support = "" if audit.metrics else " If your data does lack such worlds, give its support."
    return (
        f"No. The predictions do not fit any remapping of the family {assumed}: {audit.misfit}. So "
        f"they are judged by the family {judged}, as when {FAMILIES[judged].architecture}.{support}"
    )


def _remapping(audit: Audit) -> str:
    analysis, fit = audit.analysis, audit.fit and audit.fit.verdict
    allowed = "The rules give no label, so there is no count of shortcuts."
    if analysis:
        allowed = f"The program has {analysis_report.tally(analysis)} in the family {audit.family}."
    if audit.metrics and audit.learned.kind == "unknown":
        return f"Cannot tell. What it reads are {audit.learned.description}. {allowed}"
    if audit.metrics:
        thin = audit.learned.kind == "truth" and audit.distrust
        start = "As far as these examples show, it" if thin else "It"
        return f"{start} has learned {audit.learned.description}. {allowed}"
    if fit == "poor":
        return f"None: it does not fit the labels. {allowed}"
    if not audit.distrust and not audit.renaming:
        return f"The true concepts, if the network is of that family. {allowed}"
    if any(concept.merged for concept in audit.concepts):
        return f"Probably a shortcut that merges values, as it uses too few of them. {allowed}"
    example = f" One is {analysis.example}." if analysis and analysis.example else ""
    return f"That cannot be told without examples that have every true concept. {allowed}{example}"


def _distrust(audit: Audit) -> str:
    if audit.distrust:
        return _grouped((c.name, verdict(c)) for c in audit.concepts if not c.trusted)
    if any(concept.assumed for concept in audit.concepts):
        return (
            f"None, assuming that {FAMILIES[audit.family].architecture}. Labels cannot "
            "check that, so set the family to match your network."
        )
    return "None."


def _honesty(audit: Audit) -> str:
    if not audit.graded:
        return "Unknown. The predictions are bare values. Give probabilities to have them judged."
    if audit.honesty == "honest" and (bins := audit.concept_reliability):
        said = (
            f"Its mean confidence is {bins.confidence:.1%}, it is right about {bins.accuracy:.1%} "
            f"of the concepts, and its ECE is {bins.ece:.1%}."
        )
        if audit.fit and audit.fit.verdict == "poor":
            return f"It is calibrated, but so is a model that has learned nothing. {said}"
        return f"Yes, in every concept and value. {said}"
    if audit.honesty == "unknown" and audit.concept_reliability is None:
        return "That cannot be measured without true concepts."
    start = {"unknown": "Cannot tell.", "unjustified": "Not on the labels' evidence."}
    passed = ("honest",) if audit.honesty == "unknown" else ("honest", "unknown")
    faulty = [concept for concept in audit.concepts if concept.honesty not in passed]
    faulty.sort(key=lambda concept: concept.honesty != audit.honesty)
    reasons = (
        (c.name, c.calibration if c.honesty == "unknown" else f"{c.honesty}, as {c.calibration}")
        for c in faulty
    )
    return f"{start.get(audit.honesty, 'No.')} {_grouped(reasons)}"


def _grouped(reasons: Iterable[tuple[str, str]]) -> str:
    """A sentence for each of the first few reasons, with the concepts that share it."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons:
        by_reason.setdefault(reason, []).append(name)
    sentences = [f"{', '.join(names)}: {reason}." for reason, names in by_reason.items()]
    rest = [name for names in list(by_reason.values())[_LISTED:] for name in names]
    return " ".join([*sentences[:_LISTED], f"Also {', '.join(rest)}."] if rest else sentences)


def _some(items: Iterable[str], most: int = _LISTED) -> str:
    listed = list(items)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


def _values(concept: ConceptFinding, values: Iterable[int]) -> str:
    listed = list(map(concept.spell, values))
    return f"the value{'s' if listed[1:] else ''} {', '.join(listed)}"
