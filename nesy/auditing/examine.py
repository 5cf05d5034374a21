"""Making an audit: predictions set beside the truth, the labels and the analysis."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from nesy.auditing import families
from nesy.auditing.evidence import Evidence
from nesy.auditing.findings import ConceptFinding
from nesy.auditing.inputs import Case
from nesy.auditing.loading import gather
from nesy.auditing.naming import Naming
from nesy.auditing.report import Audit
from nesy.auditing.runs import tested
from nesy.auditing.verdicts import judge_concepts, judge_renamed
from nesy.errors import NesyError, check_choice
from nesy.logic import limits
from nesy.logic.analysis.analyser import Analysis, analyse
from nesy.logic.analysis.remappings import FAMILIES
from nesy.logic.program import Program, Source, as_program
from nesy.metrics import Learned, Readings, learned_jointly, learned_remapping, macro_f1
from nesy.metrics.alignment import held_out_renamings, renaming_of
from nesy.metrics.classification import confusion
from nesy.metrics.learned import UNKNOWN
from nesy.tables.reading import TableSource
from nesy.tables.schema import Choices
from nesy.training.run import Run


def audit(
    program: Program | Source | Run,
    predictions: Any = None,
    worlds: Any = None,
    labels: Any = None,
    *,
    family: str | None = None,
    time_limit: float = limits.SECONDS,
    truth: TableSource | None = None,
    predicted: str | None = None,
    true: str | None = None,
    label: str | None = None,
    label_noise: float | None = None,
    learned: bool = False,
    predicted_labels: Any = None,
    split: str | None = None,
    unit: str | None = None,
) -> Audit:
    """Judge a model by its `predictions`, and by the true `worlds` and `labels` where they exist.

    `nesy.audit(run)` judges a run from `nesy.train` on its own test set.

    `predictions` is a file, a DataFrame, `Readings`, a `ConceptDistribution`, or an array of shape
    (examples, concepts, values), (examples, worlds), or (examples, concepts). The last holds values
    or, for bits, the probability of 1. In `worlds`, -1 is an unknown value.

    `family` is that of the model's architecture. By default it is the one that our own predictions
    name, or else `program.family`.

    `truth` is a second table, with true concepts or labels. `predicted` and `true` name a table's
    columns outright, as in `"{}_pred"`, and `label` names the label's column. Where a table has a
    `split`, only its test rows are scored. Where it has a `unit`, the verdicts count each once.

    `label_noise` is the share of the labels that were replaced by another at random. `learned` says
    that the model has its own label layer, so its values are first matched to the true ones.
    `predicted_labels` are that layer's answers: a column's name, indices or probabilities.
    """
    if isinstance(program, Run):
        if predictions is None:
            predictions, worlds, labels = tested(program)
        program = program.config.program
    elif predictions is None:
        raise NesyError("an audit needs a model's predictions, or a run in place of the program")
    learned = learned or (isinstance(predictions, Readings) and predictions.learned)
    program = as_program(program, needs_label=not learned)
    check_choice("family", program.family if family is None else family, FAMILIES)
    if label_noise is not None:
        program = program.with_label_noise(label_noise)
    answer = predicted_labels if isinstance(predicted_labels, str) else None
    naming = Naming(program, predicted, true, answer, learned)
    choices = Choices(label, true=true, split=split, unit=unit)
    arrays = {"worlds": worlds, "labels": labels, "predicted_labels": predicted_labels}
    arrays = {name: a for name, a in arrays.items() if a is not None and a is not answer}
    program, evidence = gather(naming, choices, predictions, truth, arrays)
    evidence = replace(evidence, learned=learned or evidence.learned or not program.has_rule)
    family = family or evidence.family or program.family
    judged = evidence.one_of_each_unit()
    result = _judge(program, judged, family, time_limit)
    if judged is evidence:
        return result
    note = f"The verdicts rest on one example of each of the {len(judged.worlds):,} units."
    return replace(result, **_figures(Case.of(program, evidence)), notes=(*result.notes, note))


def _judge(program: Program, evidence: Evidence, family: str, time_limit: float) -> Audit:
    if evidence.learned:
        return _of_learned_layer(program, evidence, family, time_limit)

    case = Case.of(program, evidence)
    found = learned_remapping(case.whole, program) if case.whole else UNKNOWN
    analysis, misfit = _analysis(case, found, family, time_limit)
    concepts = judge_concepts(case, analysis, found, misfit, time_limit)
    return replace(_summed_up(case, analysis, found, concepts, family), misfit=misfit)


def _of_learned_layer(program: Program, evidence: Evidence, family: str, seconds: float) -> Audit:
    """The concepts are judged under the renaming of their values that is best on other examples."""
    as_given = Case.of(program, evidence)
    renaming = renaming_of(evidence.worlds, as_given.read.values, max(program.sizes))
    each = held_out_renamings(evidence.worlds, as_given.read.values, max(program.sizes))
    case = Case.of(program, evidence.renamed(program, each))
    found = learned_jointly(case.whole, program) if case.whole else UNKNOWN
    analysis = (
        analyse(program, family, time_limit=seconds, learned=True) if program.has_rule else None
    )
    return replace(
        _summed_up(case, analysis, found, judge_renamed(case, found), family),
        metrics=as_given.whole.scored(each[as_given.known]) if as_given.whole else None,
        renaming=tuple(
            (*row[:n],) for row, n in zip(renaming.tolist(), program.sizes, strict=True)
        ),
    )


def _summed_up(
    case: Case,
    analysis: Analysis | None,
    found: Learned,
    concepts: tuple[ConceptFinding, ...],
    family: str,
) -> Audit:
    program = case.program
    if case.contradicted and not case.evidence.learned:
        words = "concepts that cannot be judged while the labels contradict β on the true concepts"
        found = replace(found, kind="unknown", description=words)
    elif found.kind == "truth" and any(c.wrong or case.lacks_a_value(c) for c in concepts):
        words = "the true concepts where they are given, but those examples do not settle the rest"
        found = replace(found, kind="unknown", description=words)
    return Audit(
        **_figures(case),
        analysis=analysis,
        concepts=concepts,
        learned=found,
        graded=case.graded,
        assumed_family=family,
        fit=case.fit,
        noise=case.noise,
        columns=case.evidence.columns,
        notes=(*program.notes, *case.evidence.notes),
        program=program,
    )


def _figures(case: Case) -> dict[str, Any]:
    """The fields of an `Audit` that only count, and so may use every example of a unit."""
    possible = case.labels >= 0
    count = len(case.program.labels)
    pairs = case.labels[possible], case.read.label_indices[possible]
    return {
        "examples": len(case.read),
        "metrics": case.whole.metrics if case.whole else None,
        "concept_reliability": case.concept_reliability,
        "label_reliability": case.label_reliability,
        "label_confusion": confusion(*pairs, count) if possible.any() and count <= 32 else None,
        "label_f1": macro_f1(*pairs) if possible.any() else None,
    }


def _analysis(
    case: Case, found: Learned, family: str, time_limit: float
) -> tuple[Analysis, str | None]:
    """The analysis in a family that holds the predictions, and how they miss the assumed one."""
    program, analysis, holding = case.program, None, families.Holding(family)
    # A model that does not fit the labels is no remapping of any family, and one that hedges is
    # several.
    testable = not (case.fit and case.fit.verdict == "poor") and found.kind != "unfit"
    if testable and case.whole and found.kind in ("shortcut", "hedged", "inconsistent"):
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
