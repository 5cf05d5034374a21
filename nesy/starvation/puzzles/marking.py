"""Marking a network's answers to a set of puzzles."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.utils.data import TensorDataset

from nesy.starvation.puzzles.sets import Drawn
from nesy.starvation.run import Scores, quantiles

SHOWN = 8
"""Examples of each test set whose answers a record keeps."""


def targets(drawn: Sequence[Drawn]) -> Tensor:
    """The class of each answer, in the order in which the text asks: (examples, questions)."""
    rows = []
    for puzzle, _ in drawn:
        answers = puzzle.answers
        rows.append([puzzle.choices.index(answers[position]) for position in puzzle.written])
    return torch.tensor(rows)


def as_tokens(drawn: Sequence[Drawn]) -> TensorDataset:
    """The puzzles as a small network reads them, with their targets."""
    return TensorDataset(torch.tensor([puzzle.tokens for puzzle, _ in drawn]), targets(drawn))


def mark(drawn: Sequence[Drawn], logits: Tensor) -> Scores:
    """Score logits of shape (examples, questions, choices), in the order in which the text asks."""
    rows = torch.arange(len(drawn))[:, None]
    solved = torch.tensor([puzzle.written for puzzle, _ in drawn]).argsort(1)
    logits, labels = logits[rows, solved], targets(drawn)[rows, solved]
    confidence, given = logits.softmax(2).max(2)
    right, positions = given == labels, torch.arange(labels.shape[1])

    first = right.long().argmin(1)
    later = len(positions) - 1 - first
    slipped = ~right.all(1) & (later > 0)
    flipped = slipped & (right.sum(1) == first)

    spoken = torch.tensor([ruled is not None for _, ruled in drawn])
    offsets = positions - torch.tensor([ruled or 0 for _, ruled in drawn])[:, None]
    true = logits.gather(2, labels[..., None])[..., 0]
    margins = true - logits.scatter(2, labels[..., None], -torch.inf).amax(2)

    choices = drawn[0].puzzle.choices
    return Scores(
        accuracy=_mean(right.all(1)),
        by_position=tuple(map(_mean, right.T)),
        by_offset={
            offset: _mean(right[spoken][offsets[spoken] == offset])
            for offset in offsets[spoken].unique().tolist()
        },
        slips=int(slipped.sum()),
        flips=int(flipped.sum()),
        flips_by_chance=float((0.5 ** later[slipped]).sum()),
        margins=quantiles(margins[spoken][offsets[spoken] == 0]),
        shown=tuple(
            tuple((choices[c], round(p, 3)) for c, p in zip(classes, probabilities, strict=True))
            for classes, probabilities in zip(
                given[:SHOWN].tolist(), confidence[:SHOWN].tolist(), strict=True
            )
        ),
    )


def _mean(flags: Tensor) -> float:
    return round(flags.double().mean().item(), 6)
