"""What an audit is given, checked and in one form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nesy.datasets.cells import check_indices, check_labels
from nesy.datasets.tuples import UNKNOWN
from nesy.logic import NesyError, Program
from nesy.models import ConceptDistribution, Factorised, Table

ROUNDING = 0.02
"""How far from 1 probabilities may sum, as those rounded in a table do."""

FLOOR = 1e-12
"""The least probability, so that a value ruled out by rounding has a finite NLL."""


@dataclass(frozen=True, eq=False)
class Evidence:
    probabilities: Tensor
    """Of each value, (examples, concepts, values), or of each world, (examples, worlds)."""
    worlds: Tensor
    """True values, with `UNKNOWN` where there is none."""
    labels: Tensor | None
    answers: tuple[Tensor, Tensor] | None = None
    """The model's own labels and their probabilities, which marginals alone may not give."""

    def distribution(self, program: Program, rows: Tensor) -> ConceptDistribution:
        kind = Factorised if self.probabilities.ndim == 3 else Table
        return kind(self.probabilities[rows].clamp_min(FLOOR).log(), program.sizes)


def from_arrays(program: Program, predictions: Any, worlds: Any, labels: Any) -> Evidence:
    """Check arrays of any framework."""
    probabilities = _probabilities(program, _tensor("predictions", predictions))
    shape = (len(probabilities), len(program.sizes))
    worlds = torch.full(shape, UNKNOWN) if worlds is None else _tensor("worlds", worlds)
    if worlds.shape != shape:
        raise NesyError(f"the true concepts must have shape {shape}, not {tuple(worlds.shape)}")
    worlds = check_indices("true value", worlds.nan_to_num(UNKNOWN), program.sizes, UNKNOWN, "")
    if labels is not None:
        if (labels := _tensor("labels", labels)).shape != shape[:1]:
            raise NesyError(f"labels must have shape {shape[:1]}, not {tuple(labels.shape)}")
        labels = check_labels(program, labels)
    return Evidence(probabilities, worlds, labels)


def first_unnormalised(probabilities: Tensor) -> int | None:
    """The first example whose last dimension is not a distribution."""
    inside = ((probabilities >= 0) & (probabilities <= 1 + ROUNDING)).all(-1)
    slack = max(ROUNDING, min(0.1, 0.005 * probabilities.shape[-1])) + 1e-9
    good = (inside & ((probabilities.sum(-1) - 1).abs() <= slack)).view(len(inside), -1).all(1)
    return None if good.all() else int((~good).nonzero()[0])


def _tensor(name: str, array: Any) -> Tensor:
    if isinstance(array, Tensor):
        return array.detach().cpu().double()
    try:
        return torch.from_numpy(np.array(array, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise NesyError(f"the {name} must be an array of numbers ({error})") from None


def _probabilities(program: Program, found: Tensor) -> Tensor:
    width, values = len(program.sizes), max(program.sizes)
    if found.shape[1:] == (width,) and values == 2:
        found = torch.stack([1 - found, found], 2)
    elif found.shape[1:] == (width,):
        hint = f"Probabilities have shape (examples, {width}, {values})."
        chosen = check_indices("predicted value", found, program.sizes, 0, hint)
        found = functional.one_hot(chosen, values).double()
    if found.shape[1:] not in ((width, values), (program.world_count,)) or not len(found):
        raise NesyError(
            f"the predictions must have shape (examples, {width}, {values}) for each value's "
            f"probability, (examples, {program.world_count}) for each world's, or (examples, "
            f"{width}) for the predicted values, not {tuple(found.shape)}. If the concepts have "
            "another number of values, set that in the program."
        )
    if found.ndim == 3:
        found = found * (torch.arange(values) < torch.tensor(program.sizes)[:, None])
    if (row := first_unnormalised(found)) is not None:
        raise NesyError(
            f"the predictions of example {row} are not probabilities that sum to 1. "
            "If they are logits, apply a softmax first."
        )
    return found
