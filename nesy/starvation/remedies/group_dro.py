"""Group DRO (Sagawa and others, 2020): raise the weight of the groups with the highest loss."""

from collections.abc import Iterator

import torch
from torch import Tensor

from nesy.starvation.remedies.balance import even_draws
from nesy.starvation.remedies.trainer import Candidate, Trainer

STEP_SIZES = (0.01, 0.1)


class RobustLoss:
    """Σ_g q_g · L_g, where L_g is a group's mean loss in the batch.

    Before each step, q_g is multiplied by exp(step_size · L_g), and q is scaled to sum to 1.
    """

    def __init__(self, groups: Tensor, step_size: float) -> None:
        present, self.groups = groups.unique(return_inverse=True)
        self.log_weights, self.step_size = torch.zeros(len(present)), step_size

    def __call__(self, losses: Tensor, rows: Tensor) -> Tensor:
        members = torch.eye(len(self.log_weights))[self.groups[rows]].to(losses)
        means = losses @ members / members.sum(0).clamp_min(1)
        self.log_weights += self.step_size * means.detach().cpu()
        return self.log_weights.softmax(0).to(means) @ means


def group_dro(trainer: Trainer) -> Iterator[Candidate]:
    """Groups are drawn equally often, as its authors draw them."""
    groups = trainer.training.groups
    for step_size in STEP_SIZES:
        loss = RobustLoss(groups, step_size)
        yield trainer.fit(f"step size {step_size:g}", draws=even_draws(groups), loss=loss)
