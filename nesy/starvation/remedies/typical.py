"""The starvation paper's selection: keep each group's typical examples, and each group's share."""

from collections.abc import Iterator

from nesy.starvation.remedies.prune import easiest
from nesy.starvation.remedies.trainer import Candidate, Trainer

KEPT = (0.75, 0.5)


def typical(trainer: Trainer) -> Iterator[Candidate]:
    for share in KEPT:
        yield trainer.fit(
            f"{share:.0%} kept", rows=easiest(trainer, trainer.training.groups, share)
        )
