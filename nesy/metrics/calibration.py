"""Does a model's confidence match how often it is right?"""

from dataclasses import dataclass

import torch
from torch import Tensor

from nesy.logic.errors import NesyError, check_whole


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
