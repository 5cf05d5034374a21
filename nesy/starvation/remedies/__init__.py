"""Remedies for a spurious cue. Each offers some trained models, and validation picks one."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from nesy.starvation.remedies.dfr import dfr
from nesy.starvation.remedies.prune import prune, typical
from nesy.starvation.remedies.reweighting import balance, group_dro, jtt
from nesy.starvation.remedies.trainer import Candidate, Trainer


class Remedy(NamedTuple):
    candidates: Callable[[Trainer], Iterable[Candidate]]
    needs_cue: str
    """Where it reads the cue's column."""

    def apply(self, trainer: Trainer) -> Candidate:
        return max(self.candidates(trainer), key=lambda candidate: candidate.score)


METHODS = {
    "erm": Remedy(lambda trainer: [trainer.erm], "nowhere"),
    "balance": Remedy(balance, "training"),
    "group-dro": Remedy(group_dro, "training"),
    "jtt": Remedy(jtt, "validation"),
    "dfr": Remedy(dfr, "validation"),
    "prune": Remedy(prune, "nowhere"),
    "typical": Remedy(typical, "training"),
}
