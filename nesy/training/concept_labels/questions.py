"""The rows of a user's table whose concepts are worth labelling next."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from nesy.datasets.arrays import is_archive
from nesy.datasets.tables import read_table
from nesy.logic import NesyError
from nesy.logic.errors import check_whole, short
from nesy.logic.report import counted
from nesy.runs.writing import Folder
from nesy.training.concept_labels.active_learning import doubts
from nesy.training.concept_labels.cluster_values import as_marginals
from nesy.training.concept_labels.clusters import can_cluster, cluster, recording_features
from nesy.training.concept_labels.supervision import labelled_inputs
from nesy.training.predictor import Predictor

_ENOUGH = 100
"""Examples for each value, below which clusters are not to be relied on."""


@dataclass(frozen=True)
class Question:
    """One input of one row."""

    line: int
    image: str | None
    """Its path, as the table has it. None for features."""
    columns: tuple[str, ...]
    """Where the answers go."""
    reading: tuple[str, ...]
    """What the model takes those values to be."""
    reason: str
    text: str | None = None
    """The input, if it is a text."""

    @property
    def where(self) -> str:
        shown = f'"{short(self.text, 60)}"' if self.text else self.image
        return f"Line {self.line}, {shown}" if shown else f"Line {self.line}"


@dataclass(frozen=True, repr=False)
class Questions:
    """What to label, with the most useful first."""

    questions: tuple[Question, ...]
    labelled: int
    """Training inputs that the table labels already."""
    clustered: bool = False
    """Whether the readings are those of clusters of inputs, which then carry each answer."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        return asdict(self)

    def __repr__(self) -> str:
        if not self.questions:
            return "Every training input of this table is labelled already."
        total = self.labelled + len(self.questions)
        flag, reader = (
            ("--clusters", "Its cluster is taken for")
            if self.clustered
            else ("--prototypes", "The model reads")
        )
        lines = [
            f"{q.where}: fill in {', '.join(q.columns)}.\n"
            f"  {reader} {', '.join(q.reading)}. {q.reason}"
            for q in self.questions
        ]
        advice = (
            f"The table labels {counted(self.labelled, 'training input')} so far. Add these, and "
            f"train again with the same seed\nand --concept-labels {total} {flag}."
        )
        return "\n".join([*lines, "", advice])


def next_labels(
    predictor: Predictor, table: Folder, count: int = 10, *, progress: bool = False
) -> Questions:
    """The `count` inputs to label next, in the table that `predictor` was trained on.

    They are all in its training split, so a run with the same seed can use every answer.
    """
    check_whole("the number of labels", count, 1)
    config, program, path = predictor.config, predictor.config.program, Path(table).expanduser()
    if is_archive(path) or path.is_dir():
        raise NesyError(f"{path} has no lines to label. Give the table that the model trained on.")
    if config.validation or config.size:
        raise NesyError(
            "this model trained on only a part of its table, so an answer might go unused. "
            "Train it without --size and --validation."
        )
    columns = config.features, config.label, bool(predictor.media)
    read = read_table(program, path, config.side, config.seed, progress, *columns)
    examples, blocks = read.splits.train, [list(block) for block in program.inputs.values()]
    with recording_features(predictor.model) as features:
        readings = predictor.predict(path, progress=progress)
    marginals = readings.marginals[read.training_rows]
    if clustered := can_cluster(config) and len(examples) >= _ENOUGH * max(program.sizes):
        clusters = cluster(config, torch.cat(features)[read.training_rows], examples.labels)
        marginals = as_marginals(program, clusters, examples, examples)
    known = torch.stack([(examples.worlds[:, block] >= 0).any(1) for block in blocks], 1)

    questions = []
    for doubt in doubts(config, examples, marginals, known)[:count]:
        row, label = read.training_rows[doubt.row], program.labels[examples.labels[doubt.row]]
        concepts = [program.concepts[i] for i in blocks[doubt.place]]
        reason = (
            "No labelled input is read that way."
            if doubt.is_new
            else f"It reads {counted(doubt.alike, 'input')} that way under the label {label}."
        )
        shown = (readings.images and readings.images[row][doubt.place]) or None
        is_text = bool(readings.kinds) and readings.kinds[doubt.place] == "texts"
        questions.append(
            Question(
                line=read.sheet.lines[row],
                image=None if is_text else shown,
                columns=tuple(read.true_columns[i] for i in blocks[doubt.place]),
                reading=tuple(c.spell(v) for c, v in zip(concepts, doubt.reading, strict=True)),
                reason=reason,
                text=shown if is_text else None,
            )
        )
    return Questions(tuple(questions), labelled_inputs(program, examples), clustered)
