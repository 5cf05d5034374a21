"""A deep ensemble."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from nesy.logic import Program
from nesy.models.mixtures import FactorisedMixture, as_factorised


class Ensemble(nn.Module):
    """The mean of several independent models' distributions over worlds.

    Each member returns a `Factorised`, or logits of shape (batch, concepts, values).
    """

    def __init__(self, members: Iterable[nn.Module], program: Program) -> None:
        super().__init__()
        self.members, self.program = nn.ModuleList(members), program

    def forward(self, images: Tensor) -> FactorisedMixture:
        return FactorisedMixture(self.log_marginals(images), self.program.sizes)

    def log_marginals(self, images: Tensor) -> Tensor:
        """Every member's, shape (batch, members, concepts, values)."""
        outputs = (as_factorised(member(images), self.program.sizes) for member in self.members)
        return torch.stack([output.log_marginals for output in outputs], 1)
