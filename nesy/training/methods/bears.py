"""BEARS: an ensemble in which each member is pushed off those before it."""

import torch
from torch import Tensor

from nesy.logic.program import check_listable
from nesy.models import Bears, ConceptModel, Ensemble
from nesy.settings import Settings
from nesy.training.methods.ensemble import EnsembleMethod
from nesy.training.methods.single import check_factorised
from nesy.training.trainer import Batch, Term, Trainer


class BearsMethod(EnsembleMethod):
    combined = Bears
    uses = ("members", "overlap")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        check_listable(settings.program.sizes, "bears", "An ensemble lists none.")
        self._finished: list[Tensor] = []

    def objective(self, trainer: Trainer, member: ConceptModel, earlier: Ensemble) -> list[Term]:
        # A new label layer gives no gradient yet, and entropy alone would flatten the network.
        terms = trainer.terms(
            member, entropy=int(bool(earlier.members or not self.settings.learned))
        )
        if not earlier.members:
            check_factorised(member, trainer, "bears")
            return terms
        # A finished member is fixed, so it reads the training set once.
        last = Bears(earlier.members[-1:], trainer.program).eval()
        with torch.no_grad():
            self._finished.append(torch.cat([last.log_marginals(x) for x in trainer.images()]))
        marginals = torch.cat(self._finished, 1)

        def overlap(batch: Batch) -> Tensor:
            return last.overlap(batch.concepts, marginals[batch.rows], batch.labels)

        return [*terms, Term("overlap", overlap, self.settings.overlap)]
