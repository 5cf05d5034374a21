"""An encoder for features, such as a table's numbers or a frozen backbone's outputs."""

import math
from typing import Self, final

import torch
from torch import Tensor, nn

from nesy.models.lenet import check_pixels

WIDTH = 256


@final
class MLPEncoder(nn.Module):
    """One hidden layer: (n, ...) to (n, 256).

    Where inputs are vectors, each feature is standardised as in `sample`, some training inputs.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        count = math.prod(sample.shape[1:])
        mean, spread = torch.zeros(count), torch.ones(count)
        if sample.ndim == 2:
            spread, mean = torch.std_mean(sample.cpu().double(), 0, correction=0)
        self.register_buffer("mean", mean.float())
        self.register_buffer("spread", spread.where(spread > 0, 1).float())
        self.layer = nn.Linear(count, WIDTH)

    @classmethod
    def for_inputs(cls, sample: Tensor) -> Self:
        check_pixels(sample)
        return cls(sample)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.relu(self.layer((inputs.flatten(1) - self.mean) / self.spread))
