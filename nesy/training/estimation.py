"""Estimating p(y|c) from the rows of a table that have a label and every true concept."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nesy.errors import NesyError
from nesy.logic import Program
from nesy.logic.diagrams.chances import Chances, check_table
from nesy.logic.diagrams.diagram import Builder
from nesy.logic.program import Source, as_program, check_listable
from nesy.runs.writing import Folder, make_room, write_csv
from nesy.tables.categories import labels_in
from nesy.tables.copies import ties_of_features
from nesy.tables.origins import origin_of
from nesy.tables.probabilities import heading
from nesy.tables.reading import TableSource
from nesy.tables.schema import Choices, Schema
from nesy.tables.sides import TEST, TRAIN
from nesy.tables.splitting import Split, clusters, split, ties_in
from nesy.tables.table import Array
from nesy.tables.truth_tables import ABOUT
from nesy.tables.values import read_features, read_labels, read_numbers, read_worlds
from nesy.training.smoothing import smoothed

_FRACTION = re.compile(r"[-+]?[\d.,]*[.,]0*[1-9]\d*(e[-+]?\d+)?")
_SEEN = "in the support"


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """A noisy β, and what it rests on."""

    program: Program
    rows: int
    empty_worlds: int
    """Worlds that no row shows. They have the linear fit's probabilities alone."""
    strength: float
    """How many rows the linear fit counts for, in each world."""
    accuracy: float
    """Of the likeliest label, on rows left out of the counts, the fit and the strength."""
    constant_accuracy: float
    """The share of the commonest label."""
    notes: tuple[str, ...]

    def save(self, path: Folder) -> Path:
        """Write a truth table with a column of probabilities for each label."""
        program = self.program
        about = program.declarations() | {"origin": program.origin}
        about |= {"support": _SEEN} if program.partial else {}
        rows: list[dict[str, Any]] = []
        for world in program.worlds():
            row: dict[str, Any] = {
                c.name: c.spell(v) for c, v in zip(program.concepts, world, strict=True)
            }
            shares = program.probabilities(*world)
            row |= {
                heading(label): float(f"{shares.get(label, 0):.6g}") for label in program.labels
            }
            row |= {_SEEN: program.support(world)} if program.partial else {}
            rows.append(row | {ABOUT: "" if rows else json.dumps(about)})
        make_room(path := Path(path).expanduser())
        write_csv(path, rows)
        return path

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, without the table."""
        return {name: value for name, value in vars(self).items() if name != "program"}

    def __repr__(self) -> str:
        seen = self.program.world_count - self.empty_worlds
        lines = (
            f"p(y|c) is estimated from {self.rows:,} rows, which show {seen:,} of the "
            f"{self.program.world_count:,} worlds.",
            f"In each world, a linear fit to all the rows counts for {self.strength:g} more.",
            f"The likeliest label is right in {self.accuracy:.1%} of the rows, by "
            f"cross-validation. The commonest label gets {self.constant_accuracy:.1%}.",
        )
        return "\n".join([*lines, *self.notes])


def estimate(
    program: Program | Source,
    table: TableSource,
    *,
    label: str | None = None,
    features: str | None = None,
    split: str | None = None,
    unit: str | None = None,
    seed: int = 0,
) -> Estimate:
    """The noisy β that a table's true concepts and labels show. `program` gives the concepts.

    Each world's counts of the labels are smoothed toward a logistic regression, as far as
    cross-validation finds best. It uses the rows that `train` would train on with these keywords,
    and `train` then tests this β on the others. A table of only concepts and labels is used whole.
    """
    program = as_program(program, needs_label=False)
    check_listable(program.sizes, "a table of p(y|c)")
    schema = Schema.infer(table, program, Choices(label, features=features, split=split, unit=unit))
    schema.require_label(program)
    schema.require_truths(program)
    table = schema.table
    declared = program.labels if program.has_rule else ()
    is_in_parts = len(schema.label) > 1
    program = program.with_labels(
        declared if is_in_parts else labels_in(table, schema.label, declared)
    )
    check_table(program.world_count, len(program.labels))
    labels, _ = read_labels(table, schema.label, program, most=1)
    worlds = read_worlds(table, schema.truths, program.concepts)
    rows = _rows(program, schema, features, seed)
    training = rows.sides == TRAIN
    used = training & (labels >= 0) & (worlds >= 0).all(1)
    if not used.any():
        raise NesyError(f"no training row of {table.name} has a label and every true concept")
    notes = [*rows.notes]
    if count := int((rows.sides > TRAIN).sum()):
        notes.append(f"{count:,} rows are for testing or validation, and were not used.")
    notes += table.counted(training & ~used, "Rows left out for lack of a label or a true concept")

    indices = np.ravel_multi_index(tuple(worlds[used].T), program.sizes)
    fit = smoothed(
        program.sizes, len(program.labels), indices, labels[used], clusters(rows.ties[used])
    )
    leaves = [Chances.of(dict(zip(program.labels, row, strict=True))) for row in fit.table.tolist()]
    beta = program.with_beta(Builder(program.sizes).tabulate(leaves))
    beta.name = f"p(y|c) from {Path(table.name).name}"
    beta.origin = origin_of(labels, rows.sides, seed if (rows.sides == TEST).any() else None)
    return Estimate(
        program=beta,
        rows=len(indices),
        empty_worlds=program.world_count - len(np.unique(indices)),
        strength=fit.strength,
        accuracy=fit.accuracy,
        constant_accuracy=float(np.bincount(labels[used]).max() / len(indices)),
        notes=tuple(notes),
    )


def _rows(program: Program, schema: Schema, features: str | None, seed: int) -> Split:
    """A table with no other columns has no inputs, so no run can be tested on it."""
    if not schema.unread and (schema.sides == TRAIN).all():
        return Split(schema.sides, ties_in(schema), ())
    return split(schema, seed, _copies(program, schema, features))


def _copies(program: Program, schema: Schema, features: str | None) -> Array | None:
    """Among the inputs that `train` would read, or else among the columns of fractions."""
    table = schema.table
    try:
        inputs = schema.finder.of_program(program, features)[1]
        if all(kind == "features" for kind, _ in inputs):
            return ties_of_features([read_features(table, columns) for _, columns in inputs])
        from nesy.datasets.holding_out import copies_in
        from nesy.datasets.table_inputs import read_inputs  # Only images and texts load torch.

        images, indices = read_inputs(table, inputs)
        return copies_in(images.pixels, indices)
    except NesyError:
        if features is not None:
            raise
        columns = [c for c in schema.unread if any(map(_FRACTION.fullmatch, table.sample(c)))]
        if not columns:
            return None
        # A cell that is no number does not stop an estimate, so such a column goes by spelling.
        for column in columns:
            try:
                read_numbers(table, column, "feature")
            except NesyError:
                table = table.with_column(column, table.coded(column)[0])
        return ties_of_features([read_features(table, columns)])
