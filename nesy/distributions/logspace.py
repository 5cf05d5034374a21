"""Sums of probabilities in log space, whose gradients stay finite where a probability is zero.

`torch.logsumexp` has a NaN gradient when all its terms are -inf, and that NaN spreads even from
a sum that the loss never uses.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def log_sum(terms: Tensor, dim: int) -> Tensor:
    """log Σ exp(terms) along `dim`."""
    peak = _finite(terms.detach().amax(dim, keepdim=True))
    return _log((terms - peak).exp().sum(dim)) + peak.squeeze(dim)


def log_sum_by_group(terms: Tensor, groups: Tensor, count: int) -> Tensor:
    """log Σ exp(terms) within each of `count` groups: (batch, terms) to (batch, count)."""
    peak = terms.new_full((len(terms), count), -math.inf)
    peak = _finite(peak.scatter_reduce_(1, groups.expand_as(terms), terms.detach(), "amax"))
    shifted = (terms - peak.index_select(1, groups)).exp()
    return _log(shifted.new_zeros(peak.shape).index_add(1, groups, shifted)) + peak


def expected_log(weights: Tensor, log_probs: Tensor) -> Tensor:
    """Σ weight · log p over all but the first dimension, where 0 · log 0 is 0."""
    return (weights * torch.where(weights > 0, log_probs, 0)).flatten(1).sum(1)


def stack_padded(rows: Sequence[Tensor]) -> Tensor:
    """Each concept's (batch, values) as (batch, concepts, values), filled out with log 0."""
    most = max(row.shape[1] for row in rows)
    padded = [functional.pad(row, (0, most - row.shape[1]), value=-math.inf) for row in rows]
    return torch.stack(padded, 1)


def draw(log_probs: Tensor, n: int, generator: torch.Generator | None = None) -> Tensor:
    """`n` draws from each distribution along the last dimension: (..., choices) to (..., n)."""
    shares = log_probs.detach().softmax(-1).flatten(0, -2)
    drawn = torch.multinomial(shares, n, replacement=n > 1, generator=generator)
    return drawn.view(*log_probs.shape[:-1], n)


def _finite(peak: Tensor) -> Tensor:
    return peak.masked_fill(peak == -math.inf, 0)


def _log(total: Tensor) -> Tensor:
    empty = total == 0
    return total.masked_fill(empty, 1).log().masked_fill(empty, -math.inf)
