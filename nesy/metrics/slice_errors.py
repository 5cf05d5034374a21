"""Faults that a value's accuracy hides, because they lie in a few worlds."""

import torch
from torch import Tensor

from nesy.logic import Program
from nesy.metrics.binomial_tests import FEW, Score
from nesy.metrics.classification import distinct
from nesy.metrics.fit import deciding

_BAR = 0.75
"""Some worlds are harder than others, so the bar is lower than for a value as a whole."""


def misread_in_places(program: Program, true: Tensor, read: Tensor) -> list[int]:
    """The concepts that are read poorly in some world, or where one value decides the label."""
    places, decides = distinct(true)[1], deciding(program, true) > 0
    found = []
    for concept, right in enumerate((true == read).T):
        rows = decides[:, concept]
        groupings = ((places, right), (true[rows, concept], right[rows]))
        if any(_some_poor(*grouping, len(program.sizes)) for grouping in groupings):
            found.append(concept)
    return found


def _some_poor(groups: Tensor, right: Tensor, concepts: int) -> bool:
    totals = groups.bincount()
    rights = groups[right].bincount(minlength=len(totals))
    tests = concepts * int((totals >= FEW).sum())
    weak = torch.stack([rights, totals], 1)[(totals >= FEW) & (rights < _BAR * totals)]
    return any(Score(hits, n, 0, _BAR, tests).verdict == "poor" for hits, n in weak.tolist())
