"""Does a model's confidence match how often it is right?"""

from dataclasses import dataclass

import torch
from torch import Tensor

from nesy.errors import NesyError, check_whole


@dataclass(frozen=True)
class Reliability:
    """For each bin of confidence: its predictions, their total confidence, and the right ones."""

    count: tuple[int, ...]
    confidence_sum: tuple[float, ...]
    correct: tuple[int, ...]

    @property
    def accuracy(self) -> float:
        return sum(self.correct) / sum(self.count)

    @property
    def confidence(self) -> float:
        """The mean confidence."""
        return sum(self.confidence_sum) / sum(self.count)

    @property
    def ece(self) -> float:
        """Expected calibration error: Σ_bins share · |accuracy - mean confidence|."""
        pairs = zip(self.correct, self.confidence_sum, strict=True)
        return sum(abs(right - claimed) for right, claimed in pairs) / sum(self.count)


def reliability(confidence: Tensor, correct: Tensor, bins: int = 10) -> Reliability:
    """Sort predictions into equal bins, each open below and closed above. 0 is in the first."""
    check_whole("the number of bins", bins, 1)
    if confidence.shape != correct.shape or not confidence.numel():
        raise NesyError("confidence and correct must have the same shape, and not be empty")
    confidence, correct = confidence.detach().flatten().cpu(), correct.flatten().cpu().bool()
    if not ((confidence >= 0) & (confidence <= 1)).all():
        raise NesyError("every confidence must be from 0 to 1")
    # The edges take the data's precision, or a float32 0.3 would lie above its edge.
    edges = (torch.arange(1, bins, dtype=torch.float64) / bins).to(
        confidence.dtype if confidence.is_floating_point() else torch.float64
    )
    index = torch.bucketize(confidence, edges)
    return Reliability(
        count=tuple(index.bincount(minlength=bins).tolist()),
        confidence_sum=tuple(index.bincount(confidence.double(), minlength=bins).tolist()),
        correct=tuple(index[correct].bincount(minlength=bins).tolist()),
    )


def ece(confidence: Tensor, correct: Tensor, bins: int = 10) -> float:
    """Expected calibration error of predictions made with `confidence`, as a fraction."""
    return reliability(confidence, correct, bins).ece


def fair_ece(probs: Tensor, truth: Tensor, bins: int = 10) -> float:
    """The calibration error of an answer that is drawn from `probs`, and is not their largest.

    Each value counts with its own probability, so no tie has to be broken. It is shared between
    the two nearest of `bins` + 1 even points, so no edge parts two values that nearly tie.
    Takes `probs` of shape (..., values), and the true values, of shape (...).
    """
    check_whole("the number of bins", bins, 1)
    if probs.shape[:-1] != truth.shape or not truth.numel():
        raise NesyError("there must be one true value for each row of probabilities, and some rows")
    probs, truth = probs.detach().cpu().double(), truth.cpu()
    if not ((probs >= 0) & (probs <= 1)).all():
        raise NesyError("every probability must be from 0 to 1")
    gaps = torch.zeros(bins + 1, dtype=torch.float64)
    for value, claimed in enumerate(probs.reshape(truth.numel(), -1).T):
        gap = (truth.flatten() == value).double().sub_(claimed).mul_(claimed)
        below = (bins * claimed).long().clamp_max_(bins - 1)
        upper = (bins * claimed).sub_(below).mul_(gap)
        gaps[1:].index_add_(0, below, upper)
        gaps.index_add_(0, below, gap.sub_(upper))
    return gaps.abs().sum().item() / truth.numel()
