"""Are equal rows of numbers copies of one measurement, or answers that repeat by chance?"""

import numpy as np

from nesy.tables.table import Array

FEW_VALUES = 12
"""A column with no more values than this holds answers, and no measurement."""

_RARELY = 0.1


def repeat_by_chance(distinct: Array, rows: int) -> bool:
    """`distinct` has some of the different rows, of a table with so many `rows` in all."""
    gaps = np.diff(np.sort(distinct.astype(np.float64), 0), axis=0)
    measured = (gaps > 0).sum(0) >= FEW_VALUES
    if measured.any():
        # Two values agree by chance about as often as the last digit goes into their spread.
        steps = np.where(gaps > 0, gaps, np.inf).min(0)[measured]
        low, high = np.percentile(distinct[:, measured], [25, 75], axis=0)
        if rows * np.prod(steps / np.maximum(steps, 2.5 * (high - low))) < _RARELY:
            return False
    # Where whole rows agree by chance, halves of rows that differ agree more often still.
    halves = np.array_split(distinct, 2, axis=1)
    shared = [len(distinct) - len({row.tobytes() for row in half}) for half in halves]
    return max(shared) > _RARELY * len(distinct)
