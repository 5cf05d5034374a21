"""Keeping the rows that a β was estimated from out of every test of it."""

import hashlib

import numpy as np

from nesy.errors import NesyError
from nesy.logic.program import Program
from nesy.logic.sources import Origin
from nesy.tables.schema import Schema
from nesy.tables.sides import TEST
from nesy.tables.splitting import Split, split
from nesy.tables.table import Array


def origin_of(labels: Array, sides: Array, seed: int | None) -> Origin:
    """The same labels give the same digest, however they are numbered."""
    _, firsts, indices = np.unique(labels, return_index=True, return_inverse=True)
    return Origin(_digest(firsts[indices]), _digest(sides == TEST), seed)


def split_for(program: Program, schema: Schema, labels: Array, seed: int, copies: Array) -> Split:
    """`split`, except that an estimated β keeps the test rows that its estimate held out."""
    if (origin := program.origin) is None:
        return split(schema, seed, copies)
    rows = split(schema, seed if origin.seed is None else origin.seed, copies)
    now = origin_of(labels, rows.sides, origin.seed)
    if now.labels == origin.labels and now.tested != origin.tested:
        raise NesyError(
            f"β was estimated from rows of {schema.table.name} that this run would test on. "
            "Estimate it from the whole table, with the same --features, --split and --unit."
        )
    return rows


def _digest(numbers: Array) -> str:
    return hashlib.sha256(numbers.astype("<i8").tobytes()).hexdigest()[:16]
