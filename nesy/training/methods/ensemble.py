"""A deep ensemble: networks that are trained in turn, from their own first weights."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from torch import Tensor, nn

from nesy.models import ConceptModel, Ensemble
from nesy.training.methods.single import Method
from nesy.training.trainer import Term, Trainer


class EnsembleMethod(Method):
    combined: type[Ensemble] = Ensemble
    uses: ClassVar[tuple[str, ...]] = ("members",)

    @property
    def networks(self) -> int:
        return self.settings.members

    def train(self, trainer: Trainer) -> nn.Module:
        model = self.combined([], self.settings.program)
        for _ in range(self.networks):
            member = trainer.network()
            terms = self.objective(trainer, member, model)
            model.members.append(member)
            trainer.fit(member, terms, whole=model)
        return model

    def objective(self, trainer: Trainer, member: ConceptModel, earlier: Ensemble) -> list[Term]:
        """The terms for a new member. `earlier` holds the finished ones."""
        return trainer.terms(member)

    def restore(
        self, network: Callable[[], nn.Module], state: Any, weights: Mapping[str, Tensor]
    ) -> nn.Module:
        return self.combined([network() for _ in range(self.networks)], self.settings.program)
