"""Group balancing (Idrissi and others, 2022): draw each group equally often."""

from collections.abc import Iterator

from torch import Tensor

from nesy.starvation.remedies.trainer import Candidate, Trainer


def even_draws(groups: Tensor) -> Tensor:
    """Each example's weight, which is one over the size of its group."""
    return 1 / groups.bincount()[groups].double()


def balance(trainer: Trainer) -> Iterator[Candidate]:
    yield trainer.fit(draws=even_draws(trainer.training.groups))
