"""Remedies that weigh the training examples anew."""

from collections.abc import Iterator
from itertools import product

import torch
from torch import Tensor

from nesy.starvation.remedies.trainer import Candidate, Trainer


def even_draws(groups: Tensor) -> Tensor:
    """Each example's weight, which is one over the size of its group."""
    return 1 / groups.bincount()[groups].double()


def balance(trainer: Trainer) -> Iterator[Candidate]:
    """Group balancing (Idrissi and others, 2022): draw each group equally often."""
    yield trainer.fit(draws=even_draws(trainer.training.groups))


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
    """Group DRO (Sagawa and others, 2020), whose authors also draw each group equally often."""
    groups = trainer.training.groups
    for step_size in STEP_SIZES:
        loss = RobustLoss(groups, step_size)
        yield trainer.fit(f"step size {step_size:g}", draws=even_draws(groups), loss=loss)


FIRST_TRAININGS = (0.1, 0.3)
"""The length of the first training, as a share of the recipe's."""

UPWEIGHTS = (5, 20, 50, 100)
"""Its authors use 100 on Waterbirds and 50 on CelebA."""


def jtt(trainer: Trainer) -> Iterator[Candidate]:
    """Just Train Twice (Liu and others, 2021): train briefly, then again with mistakes raised."""
    for share, upweight in product(FIRST_TRAININGS, UPWEIGHTS):
        wrong = trainer.early_logits(share).argmax(1) != trainer.training.labels
        tuned = f"mistakes at {share:.0%}, ×{upweight}"
        yield trainer.fit(tuned, draws=torch.where(wrong, float(upweight), 1.0))
