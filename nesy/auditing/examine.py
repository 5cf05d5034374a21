"""Making an audit: predictions set beside the truth, the labels and the analysis."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nesy.auditing.evidence import Evidence, from_arrays
from nesy.auditing.files import read_evidence, read_frame
from nesy.auditing.findings import Audit, ConceptFinding
from nesy.auditing.suspects import ceilings, movable, rules_out_all
from nesy.logic import analyse, limits
from nesy.logic.program import Program, Source, as_program
from nesy.metrics import (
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

_BATCH = 512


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

    if evidence.answers:
        read = replace(
            read, label_indices=evidence.answers[0], label_confidence=evidence.answers[1]
        )

    known, labels = (truth >= 0).all(1), evidence.labels
    whole = None
    if known.any():
        batches = rows[known].split(_BATCH)
        whole = Predictions.join(
            [Predictions.of(evidence.distribution(program, r), program, truth[r]) for r in batches]
        )
        true_labels = circuit(program, truth).labels_of(truth[known])
        whole = replace(whole, label_correct=read.label_indices[known] == true_labels)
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
        covered = confusion is not None and all(map(sum, confusion))
        finding = ConceptFinding(
            name=name,
            movable=moved[name] if moved else None,
            merged=name in merged and not covered,
            unfit=unfit and not covered,
            confidence=read.confidence[:, i].mean().item(),
            ceiling=most[i],
            confusion=confusion,
        )
        concepts.append(finding)
    verified = [(concept.name, value) for concept in concepts for value in concept.verified]
    if not any(concept.misread for concept in concepts) and rules_out_all(analysis, verified):
        concepts = [replace(concept, settled=True) for concept in concepts]
    found = learned_remapping(whole, program) if whole else learned.UNKNOWN
    if found.kind == "truth" and any(c.unchecked or c.unfit or c.merged for c in concepts):
        words = "the true concepts where they are given, but those examples do not settle the rest"
        found = replace(found, kind="unknown", description=words)
    return Audit(
        analysis=analysis,
        examples=len(rows),
        concepts=tuple(concepts),
        learned=found,
        metrics=whole.metrics if whole else None,
        concept_reliability=_bins(read.confidence[given], (read.values == truth)[given]),
        label_reliability=on_labels,
        label_confusion=_counts(labels, guessed, count) if count <= 32 else None,
        graded=bool(((evidence.probabilities > 0) & (evidence.probabilities < 1)).any()),
    )


def _evidence(program: Program, predictions: Any, worlds: Any, labels: Any) -> Evidence:
    found, answers = None, None
    if isinstance(predictions, str | os.PathLike):
        found = read_evidence(program, Path(predictions).expanduser())
    elif hasattr(predictions, "to_csv"):
        found = read_frame(program, predictions)
    elif isinstance(predictions, ConceptDistribution):
        predictions = Readings.of([predictions], program)
    if found is not None:
        predictions, answers = found.probabilities, found.answers
        worlds = found.worlds if worlds is None else worlds
        labels = found.labels if labels is None else labels
    elif isinstance(predictions, Readings):
        answers = predictions.label_indices, predictions.label_confidence
        predictions = predictions.table if predictions.table.shape[1] else predictions.marginals
    return replace(from_arrays(program, predictions, worlds, labels), answers=answers)


def _bins(confidence: Tensor, correct: Tensor) -> Reliability | None:
    return reliability(confidence, correct) if len(correct) else None


def _counts(true: Tensor, read: Tensor, size: int) -> tuple[tuple[int, ...], ...] | None:
    cells = (true * size + read).bincount(minlength=size * size).view(size, size)
    return tuple(map(tuple, cells.tolist())) if len(true) else None
