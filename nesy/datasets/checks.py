"""Refusing labels and values that are out of range, and features that give the answer away."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from nesy.errors import NesyError
from nesy.logic import Program

LABELS_ARE_INDICES = (
    "Labels are indices into program.labels, and program.index(label) converts one."
)

_CHANCE = 20
"""Rows from which a column that codes an answer is no accident."""


def check_indices(name: str, found: Tensor, sizes: Sequence[int], least: int, hint: str) -> Tensor:
    """`found`, of shape (examples, len(sizes)), as whole numbers from `least` and below `sizes`."""
    wrong = (found != found.long()) | (found < least) | (found >= torch.tensor(sizes))
    if wrong.any():
        row, column = wrong.nonzero()[0].tolist()
        raise NesyError(
            f"example {row} has the {name} {found[row, column].item():g}, which is not from 0 to "
            f"{sizes[column] - 1}. {hint}".strip()
        )
    return found.long()


def check_labels(program: Program, labels: Tensor) -> Tensor:
    """`labels`, of shape (examples,), as indices into `program.labels`."""
    sizes = [len(program.labels)]
    return check_indices("label", labels[:, None], sizes, 0, LABELS_ARE_INDICES)[:, 0]


def check_no_answers(features: Tensor, names: Sequence[str], answers: Mapping[str, Tensor]) -> None:
    """Refuse a feature that equals an answer or, for a label, is another code for it.

    A feature may well settle one concept. Negative answers are unknown.
    """
    for words, answer in answers.items():
        known = answer >= 0
        values, indices = answer[known].unique(return_inverse=True)
        if len(values) < 2 or len(indices) < max(_CHANCE, 2 * len(values)):
            continue
        columns = features.flatten(1)[known]
        codes = torch.full((len(values), columns.shape[1]), math.nan).index_put((indices,), columns)
        for column in (columns == codes[indices]).all(0).nonzero().flatten().tolist():
            is_code = "label" in words.split() and len(codes[:, column].unique()) == len(values)
            if is_code or (codes[:, column] == values).all():
                raise NesyError(
                    f"the feature {names[column]} equals {words} in every example, or is a code "
                    "for it, so the network would be given the answer. Leave it out."
                )


def answers_of(program: Program, labels: Tensor, worlds: Tensor) -> dict[str, Tensor]:
    """The label, each of its parts, and each true concept, as whole numbers."""
    answers = {}
    if program.relation:
        answers = {f"part {i} of the label": part for i, part in enumerate(labels.T, 1)}
    else:
        answers["the label"] = labels
        tuples = [label for label in program.labels if isinstance(label, tuple)]
        for i, part in enumerate(
            zip(*tuples, strict=False) if len(tuples) == len(program.labels) else (), 1
        ):
            codes = torch.tensor([part.index(value) for value in part])
            answers[f"part {i} of the label"] = codes[labels.clamp_min(0)].where(labels >= 0, -1)
    for name, column in zip(program.names, worlds.T, strict=True):
        answers[f"the true value of {name}"] = column
    return answers
