"""Making an audit: predictions set beside the truth, the labels and the analysis."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from nesy.auditing import families, loading
from nesy.auditing.evidence import Evidence, from_arrays, with_truth
from nesy.auditing.findings import Audit
from nesy.auditing.inputs import Case
from nesy.auditing.naming import Naming
from nesy.auditing.verdicts import judge_concepts
from nesy.logic import FAMILIES, Analysis, NesyError, analyse, limits
from nesy.logic.errors import check_choice
from nesy.logic.program import Program, Source, as_program
from nesy.metrics import learned, learned_remapping, macro_f1
from nesy.metrics.classification import confusion
from nesy.runs.writing import Folder


def audit(
    program: Program | Source,
    predictions: Any,
    worlds: Any = None,
    labels: Any = None,
    *,
    family: str | None = None,
    time_limit: float = limits.SECONDS,
    truth: Folder | None = None,
    predicted: str | None = None,
    true: str | None = None,
    label: str | None = None,
) -> Audit:
    """Judge a model by its `predictions`, and by the true `worlds` and `labels` where they exist.

    `predictions` is a file, a data frame, `Readings`, a `ConceptDistribution`, or an array of shape
    (examples, concepts, values), (examples, worlds), or (examples, concepts). The last holds values
    or, for bits, the probability of 1. In `worlds`, -1 is an unknown value.

    `family` is that of the model's architecture. By default it is the one that our own predictions
    name, or else `program.family`.

    `truth` is a second table, with true concepts or labels. `predicted` and `true` name a table's
    columns outright, as in `"{}_pred"`, and `label` names the label's column.
    """
    program = as_program(program)
    check_choice("family", program.family if family is None else family, FAMILIES)
    evidence = _evidence(Naming(program, predicted, true, label), predictions, truth, worlds)
    family = family or evidence.family or program.family
    case = Case.of(program, with_truth(evidence, program, worlds, labels))
    found = learned_remapping(case.whole, program) if case.whole else learned.UNKNOWN
    analysis, misfit = _analysis(case, found, family, time_limit)
    concepts = judge_concepts(case, analysis, found, misfit, time_limit)

    if case.contradicted:
        words = "concepts that cannot be judged while the labels contradict β on the true concepts"
        found = replace(found, kind="unknown", description=words)
    elif found.kind == "truth" and any(c.wrong or case.lacks_a_value(c) for c in concepts):
        words = "the true concepts where they are given, but those examples do not settle the rest"
        found = replace(found, kind="unknown", description=words)
    possible, count = case.labels >= 0, len(program.labels)
    pairs = case.labels[possible], case.read.label_indices[possible]
    return Audit(
        analysis=analysis,
        examples=len(case.read),
        concepts=concepts,
        learned=found,
        metrics=case.whole.metrics if case.whole else None,
        concept_reliability=case.concept_reliability,
        label_reliability=case.label_reliability,
        label_confusion=confusion(*pairs, count) if possible.any() and count <= 32 else None,
        graded=case.graded,
        assumed_family=family,
        misfit=misfit,
        fit=case.fit,
        label_f1=macro_f1(*pairs) if possible.any() else None,
        noise=case.noise,
        columns=case.evidence.columns,
        notes=(*program.notes, *case.evidence.notes),
    )


def _analysis(
    case: Case, found: learned.Learned, family: str, time_limit: float
) -> tuple[Analysis, str | None]:
    """The analysis in a family that holds the predictions, and how they miss the assumed one."""
    program, analysis, holding = case.program, None, families.Holding(family)
    # A model that does not fit the labels is no remapping of any family, and one that hedges is
    # several.
    testable = not (case.fit and case.fit.verdict == "poor") and found.kind != "unfit"
    if testable and case.whole and found.kind in ("shortcut", "hedged"):
        if case.committed:
            holding = families.by_truth(program, family, found, case.whole.worlds, case.whole.mode)
    elif testable and not case.known.all():
        analysis = analyse(program, family, time_limit=time_limit)
        holding = families.by_readings(analysis, program, case.read.values, time_limit)
        if analysis.shortcuts and not case.committed:
            holding = holding._replace(family=family)
    if analysis is None or holding.family != family:
        analysis = analyse(program, holding.family, time_limit=time_limit)
    return analysis, holding.misfit


def _evidence(naming: Naming, predictions: Any, truth: Folder | None, worlds: Any) -> Evidence:
    program, path = naming.program, None
    if isinstance(predictions, str | os.PathLike):
        path = Path(predictions).expanduser()
    apart = None if truth is None else Path(truth).expanduser()
    if apart and path and apart.resolve() == path.resolve():
        apart = None  # Read alone, its predictions would be taken for true values.
    given = apart and loading.read_truth(naming, apart)
    if given:
        naming = replace(naming, true=None, label=None)
    has_worlds = worlds is not None or bool(given and (given.worlds >= 0).any())
    if path:
        evidence = loading.read_evidence(naming, path, has_worlds)
    elif hasattr(predictions, "to_csv"):
        evidence = loading.read_frame(naming, predictions, has_worlds)
    elif naming != Naming(program):
        raise NesyError("only a table has columns to name")
    else:
        evidence = from_arrays(program, predictions)
    return loading.joined(evidence, given, apart) if given and apart else evidence
