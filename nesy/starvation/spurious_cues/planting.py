"""Pictures of two classes, of which some are to have a cue drawn on them."""

import torch
from torch import Tensor

from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION

Labelled = tuple[Tensor, Tensor]


def with_cues(
    train: Labelled, test: Labelled, validation: int, counterexamples: bool
) -> tuple[Tensor, ...]:
    """Images, labels, which are to have the cue, and splits.

    In the pool, half of class 1 has it, and with `counterexamples` a quarter of class 0. Each
    held-out picture is there with it and without.
    """
    images, labels = train
    order = torch.randperm(len(images), generator=torch.Generator().manual_seed(0))
    held, pool = order[:validation], order[validation:]
    ones = labels[pool].bool()
    cues = ones & (ones.cumsum(0) % 2 == 0)
    if counterexamples:
        cues |= ~ones & ((~ones).cumsum(0) % 4 == 0)
    parts = [_part(images[pool], labels[pool], cues, POOL)]
    for cue in map(torch.tensor, (False, True)):
        parts += [_part(images[held], labels[held], cue, VALIDATION), _part(*test, cue, TEST)]
    return tuple(map(torch.cat, zip(*parts, strict=True)))


def _part(images: Tensor, labels: Tensor, cues: Tensor, split: int) -> tuple[Tensor, ...]:
    return images, labels, cues.expand_as(labels), torch.full_like(labels, split)
