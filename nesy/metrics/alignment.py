"""Under a learned label layer a value's name is arbitrary, so values are matched to the truth."""

from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor

from nesy.logic import Concept
from nesy.metrics.binomial_tests import FEW
from nesy.metrics.classification import confusion

Confusion = Sequence[Sequence[int]]

_ALIKE = 0.5
"""Two values are merged if their readings overlap by more than this."""


def renaming_of(true: Tensor, read: Tensor, values: int) -> Tensor:
    """What a model calls each true value, by the Hungarian matching: (concepts, values).

    Takes worlds of shape (examples, concepts). A true value that is negative is not known.
    """
    from scipy.optimize import linear_sum_assignment

    # A value keeps its own name where that does as well.
    own_names, found = torch.eye(values).double() / (values + 1), []
    for truth, reading in zip(true.T, read.T, strict=True):
        counts = torch.tensor(confusion(truth[truth >= 0], reading[truth >= 0], values))
        found.append(linear_sum_assignment((counts + own_names).numpy(), maximize=True)[1].tolist())
    return torch.tensor(found)


def merged_values(counts: Confusion) -> list[list[int]]:
    """The groups of true values that a model reads alike."""
    shares = {v: torch.tensor(row) / sum(row) for v, row in enumerate(counts) if sum(row) >= FEW}
    groups = {value: {value} for value in shares}
    for one, other in combinations(shares, 2):
        if shares[one].minimum(shares[other]).sum() > _ALIKE:
            groups |= dict.fromkeys(joined := groups[one] | groups[other], joined)
    return [sorted(group) for value, group in groups.items() if value == min(group) < max(group)]


def merges_in_words(concepts: Sequence[Concept], merges: Sequence[list[list[int]]]) -> str:
    """As in "{0, 2} and {1, 3} of a, b". `merges` has the groups of each concept."""
    by_words: dict[str, list[str]] = {}
    for concept, groups in zip(concepts, merges, strict=True):
        if groups:
            sets = (f"{{{', '.join(map(concept.spell, group))}}}" for group in groups)
            by_words.setdefault(" and ".join(sets), []).append(concept.name)
    return "; ".join(f"{words} of {', '.join(names)}" for words, names in by_words.items())
