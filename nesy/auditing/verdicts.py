"""The verdict on each concept: from true values where they suffice, and else from the labels."""

from dataclasses import replace

from nesy.auditing import calibration
from nesy.auditing.findings import ConceptFinding
from nesy.auditing.identifiability import ceilings, movable, rules_out_all
from nesy.auditing.inputs import Case
from nesy.auditing.label_evidence import Labelled
from nesy.logic.analysis.analyser import Analysis
from nesy.metrics import Learned
from nesy.metrics.alignment import merged_values
from nesy.metrics.classification import confusion
from nesy.metrics.slice_errors import misread_in_places
from nesy.models.remapping_table import RemappingTable

_VALUE_BY_VALUE = ("shared", "typed", "separate")
"""The families whose remappings fit in a table of each concept's values."""


def judge_concepts(
    case: Case, analysis: Analysis, learned: Learned, misfit: str | None, time_limit: float
) -> tuple[ConceptFinding, ...]:
    """A finding for each concept, in order."""
    concepts = _measured(case, analysis, learned)
    verified = [(concept.name, value) for concept in concepts for value in concept.verified]
    if not any(concept.misread for concept in concepts) and rules_out_all(analysis, verified):
        concepts = [replace(concept, settled=True) for concept in concepts]

    doubts, asked = {}, []
    for i, concept in enumerate(concepts):
        if case.contradicted:
            doubts[i] = "the labels contradict β on the true concepts"
        elif concept.wrong or not (values := _undecided(case, i, concept)):
            continue
        elif doubt := _too_few(case, i, concept, values):
            doubts[i] = doubt
        elif not concept.unchecked:
            asked += [(i, value) for value in values]
    if asked and (doubt := _no_vouching(case, concepts, misfit)):
        doubts |= {i: doubt for i, _ in asked}
    elif asked and case.fit:
        rows = case.clean_labels >= 0
        read, labels = case.read.values[rows], case.clean_labels[rows]
        labelled = Labelled(case.program, analysis.family, read, labels, case.fit, case.agreement)
        doubts |= labelled.doubts(asked, verified, time_limit / 4)
    vouched = {i for i, _ in asked} - doubts.keys()
    return tuple(
        replace(concept, doubt=doubts.get(i), assumed=i in vouched)
        for i, concept in enumerate(concepts)
    )


def judge_renamed(case: Case, learned: Learned) -> tuple[ConceptFinding, ...]:
    """Under a learned label layer, labels vouch for nothing, so true values alone decide."""
    concepts, remapped = [], _remapped(case, learned)
    for i in range(len(case.program.sizes)):
        concept = _finding(case, i, None, None, i in remapped)
        if not concept.confusion:
            concept = replace(concept, doubt="under a learned layer, only true values can show it")
        elif concept.wrong:
            concept = replace(concept, merged=bool(merged_values(concept.confusion)))
        elif values := _undecided(case, i, concept):
            concept = replace(concept, doubt=_scarcest(concept, values))
        concepts.append(concept)
    return tuple(concepts)


def _measured(case: Case, analysis: Analysis, learned: Learned) -> list[ConceptFinding]:
    """The findings that need no weighing of one concept against another."""
    has_table = analysis.family in _VALUE_BY_VALUE
    table = RemappingTable.of_found(case.program, analysis.found) if has_table else None
    merged = table.merged(case.read.values) if table else ()
    most, moved = ceilings(analysis, table), movable(analysis)
    unfit = case.fit is not None and case.fit.verdict == "poor"
    concepts, remapped = [], _remapped(case, learned)
    for i, name in enumerate(case.program.names):
        finding = _finding(case, i, moved[name] if moved else None, most[i], i in remapped)
        if _undecided(case, i, finding):
            finding = replace(finding, merged=name in merged, unfit=unfit)
        concepts.append(finding)
    if unfit and not any(concept.wrong for concept in concepts):
        # Every value looks right, so the errors lie in some rare combination of them.
        concepts = [replace(concept, unfit=True) for concept in concepts]
    return concepts


def _finding(
    case: Case, i: int, moved: tuple[int, ...] | None, ceiling: float | None, remapped: bool
) -> ConceptFinding:
    """One concept beside its true values."""
    declared, true = case.program.concepts[i], case.evidence.worlds[:, i]
    given, sure, counts = true >= 0, case.read.confidence[:, i].mean().item(), None
    if given.any():
        counts = confusion(true[given], case.read.values[given, i], declared.values)
    if not case.graded:
        honest = calibration.Honesty("unknown", "the predictions are bare values")
    elif counts:
        rows = case.evidence.one_of_each_input(case.program.carriers[i], given)
        marginals = case.read.marginals[rows, i]
        honest = calibration.calibration(declared, marginals, true[rows], case.seen[i])
    else:
        honest = calibration.against_ceiling(sure, ceiling)
    return ConceptFinding(
        name=declared.name,
        movable=moved,
        merged=False,
        unfit=False,
        confidence=sure,
        ceiling=ceiling,
        confusion=counts,
        remapped=remapped,
        honesty=honest.verdict,
        calibration=honest.reason,
        value_names=declared.type.values if declared.type else (),
    )


def _remapped(case: Case, learned: Learned) -> set[int]:
    """The concepts that are misread in some worlds, even if seldom over all."""
    if case.whole is None or not case.committed:
        return set()
    pairs = learned.worlds if learned.kind in ("shortcut", "unfit") else ()
    changed = {i for true, read in pairs for i, value in enumerate(true) if read[i] != value}
    return changed | set(misread_in_places(case.program, case.whole.worlds, case.whole.values))


def _undecided(case: Case, index: int, concept: ConceptFinding) -> list[int]:
    """The values in the support that true examples show neither to be right nor wrong."""
    decided = {*concept.verified, *concept.misread}
    return [value for value in case.seen[index] if value not in decided]


def _too_few(case: Case, index: int, concept: ConceptFinding, values: list[int]) -> str | None:
    """Why labels cannot make up for scarce true values: they add nothing, or those show errors."""
    if not concept.confusion:
        return None
    scores = concept.scores
    more_labels = ((case.evidence.worlds[:, index] < 0) & (case.clean_labels >= 0)).any()
    if more_labels and not (
        values := [v for v in values if scores[v].right < scores[v].good * scores[v].total]
    ):
        return None
    return _scarcest(concept, values)


def _scarcest(concept: ConceptFinding, values: list[int]) -> str:
    scores = concept.scores
    value = min(values, key=lambda v: scores[v].total)
    return (
        f"the value {concept.spell(value)} is right in {scores[value].right:,} of its "
        f"{scores[value].total:,} true examples, and about {scores[value].needed:,} true examples "
        "of it would do"
    )


def _no_vouching(case: Case, concepts: list[ConceptFinding], misfit: str | None) -> str | None:
    """Why the labels vouch for no concept at all."""
    if case.fit is None:
        return "there are no labels or true values to check it against"
    if case.program.graded:
        return "worlds with one likeliest label differ in p(y|c), so only true values can show it"
    if case.overstated:
        return "more labels are right than the stated noise allows, so state less of it"
    if any(concept.movable is None for concept in concepts):
        return "the analysis ran out of time"
    if wrong := [concept.name for concept in concepts if concept.misread or concept.remapped]:
        return f"the labels cannot vouch for it while {wrong[0]} is misread"
    return misfit and "the predictions are not shown to fit the family"
