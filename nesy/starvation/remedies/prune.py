"""Remedies that drop the examples with the highest error early in training."""

from collections.abc import Iterator

from torch import Tensor

from nesy.starvation.remedies.trainer import Candidate, Trainer
from nesy.starvation.scoring import error_norms
from nesy.starvation.selection import select

SCORED_AFTER = 0.3
DROPPED = (0.1, 0.3)
KEPT = (0.75, 0.5)


def easiest(trainer: Trainer, piles: Tensor, share: float) -> Tensor:
    """The `share` of each pile that has the lowest error early in training."""
    errors = error_norms(trainer.early_logits(SCORED_AFTER), trainer.training.labels)
    return select(errors, piles, max(1, round(share * len(piles))), "typical", seed=trainer.seed)


def prune(trainer: Trainer) -> Iterator[Candidate]:
    """Pruning (Mulchandani and Kim, 2025), within each class."""
    for share in DROPPED:
        rows = easiest(trainer, trainer.training.labels, 1 - share)
        yield trainer.fit(f"{share:.0%} dropped", rows=rows, by_group=False)


def typical(trainer: Trainer) -> Iterator[Candidate]:
    """The starvation paper's selection, in which each group keeps its share."""
    for share in KEPT:
        rows = easiest(trainer, trainer.training.groups, share)
        yield trainer.fit(f"{share:.0%} kept", rows=rows)
