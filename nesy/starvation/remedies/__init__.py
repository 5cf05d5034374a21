"""Remedies for a spurious cue. Each offers some trained models, and validation picks one."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from nesy.starvation.remedies.balance import balance
from nesy.starvation.remedies.dfr import dfr
from nesy.starvation.remedies.group_dro import group_dro
from nesy.starvation.remedies.jtt import jtt
from nesy.starvation.remedies.prune import prune
from nesy.starvation.remedies.trainer import Candidate, Trainer
from nesy.starvation.remedies.typical import typical


class Method(NamedTuple):
    candidates: Callable[[Trainer], Iterable[Candidate]]
    needs_cue: str
    """Where it reads the cue's column."""

    def apply(self, trainer: Trainer) -> Candidate:
        return max(self.candidates(trainer), key=lambda candidate: candidate.score)


METHODS = {
    "erm": Method(lambda trainer: [trainer.erm], "nowhere"),
    "balance": Method(balance, "training"),
    "group-dro": Method(group_dro, "training"),
    "jtt": Method(jtt, "validation"),
    "dfr": Method(dfr, "validation"),
    "prune": Method(prune, "nowhere"),
    "typical": Method(typical, "training"),
}
