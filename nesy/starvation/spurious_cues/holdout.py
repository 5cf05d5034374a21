"""Holding out rows of a table, with each group in each split."""

import torch
from torch import Tensor

from nesy.logic.readers.splits import TEST, TRAIN, VALIDATION

HELD_OUT = 0.2
"""The share of the rows for the test split, and again for validation."""


def hold_out(
    splits: Tensor, groups: Tensor, inputs: Tensor, wanted: list[int], seed: int
) -> Tensor:
    """`splits`, with a fifth of each group's training rows moved to each `wanted` split.

    Rows with the same entry in `inputs` stay together. A row whose group is negative stays.
    """
    splits, generator = splits.clone(), torch.Generator().manual_seed(seed)
    free = (splits == TRAIN) & (groups >= 0)
    # An input that is in several groups counts in the last of them.
    owners = torch.full((int(inputs.max()) + 1,), -1)
    owners.scatter_reduce_(0, inputs[free], groups[free], "amax")
    moved = torch.full_like(owners, TRAIN)
    for group in owners[owners >= 0].unique():
        members = (owners == group).nonzero().flatten()
        members = members[torch.randperm(len(members), generator=generator)]
        count = max(1, round(HELD_OUT * len(members)))
        for split in (split for split in (TEST, VALIDATION) if split in wanted):
            # The smallest groups are first tested, and then trained on.
            if split == TEST or len(members) > count:
                moved[members[:count]], members = split, members[count:]
    splits[free] = moved[inputs[free]]
    return splits
