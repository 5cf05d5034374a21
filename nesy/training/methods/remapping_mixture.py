"""The remapping mixture: one network that commits, averaged over the program's remappings."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from nesy import losses
from nesy.logic import NesyError, Program
from nesy.models import ConceptModel, RemappingMixture
from nesy.models.remapping_table import USED, RemappingTable, check_mixable
from nesy.settings import Settings
from nesy.training.methods.single import Method, check_factorised
from nesy.training.trainer import Trainer, entropy_term

SPREAD = 10.0
"""For a network that must not merge values, the entropy weight in the first half of its steps."""


@dataclass(frozen=True)
class _State:
    merged: tuple[str, ...] | None
    sampled: bool


class RemappingMethod(Method):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        check_mixable(settings.program)
        if losses.LOSSES.get(settings.loss) is losses.uniform_kl:
            raise NesyError(
                "a remapping-mixture needs a network that commits: use the semantic loss"
            )

    def train(self, trainer: Trainer) -> nn.Module:
        train = self._told if self.settings.seen_worlds else self._untold
        return train(trainer).to(trainer.examples.device)

    def _told(self, trainer: Trainer) -> RemappingMixture:
        settings, program = self.settings, self.settings.program
        labelled = trainer.labelled.worlds.cpu() if trainer.labelled else None
        table = RemappingTable.of(program, settings.family, seed=settings.seed, labelled=labelled)
        network = _network(trainer)
        # With every world seen, merged values have the same marginals once they are mixed.
        # Concept labels take remappings out of the table, but training may still fall into them.
        if settings.unmerge and program.partial and (table.merging.any() or trainer.labelled):
            loss = losses.in_support if trainer.loss is losses.semantic else trainer.loss
            terms = [*trainer.objective(network, loss), entropy_term(SPREAD, trainer.steps // 2)]
        else:
            terms = trainer.objective(network)
        trainer.fit(network, terms)
        return RemappingMixture.over(table, network, trainer.images())

    def _untold(self, trainer: Trainer) -> RemappingMixture:
        """The network's readings give the support. Concept labels then choose among remappings."""
        settings, network = self.settings, _network(trainer)
        terms = [term for term in trainer.objective(network) if term.name != "concept labels"]
        spread = [entropy_term(SPREAD, trainer.steps // 2)] if settings.unmerge else []
        trainer.fit(network, [*terms, *spread])
        table = RemappingTable.of(_as_read(network, trainer), settings.family, seed=settings.seed)
        mixture = RemappingMixture.over(table, network, trainer.images())
        # With no list to check against, training is taken to show every value.
        mixture.merged = table.incomplete
        if trainer.labelled:
            images, _, worlds = trainer.labelled[:]
            return mixture.given(images, worlds)
        return mixture

    def report(self, model: RemappingMixture) -> dict[str, Any]:
        return {"notes": (model.report,), "merged": model.merged}

    def state(self, model: RemappingMixture) -> dict[str, Any]:
        return asdict(_State(model.merged, model.sampled))

    def restore(
        self, network: Callable[[], nn.Module], state: Any, weights: Mapping[str, Tensor]
    ) -> nn.Module:
        known = asdict(TypeAdapter(_State).validate_python(state))
        return RemappingMixture(network(), self.settings.program, weights["maps"], **known)


def _network(trainer: Trainer) -> ConceptModel:
    network = trainer.network()
    check_factorised(network, trainer, "a remapping-mixture")
    return network


@torch.no_grad()
def _as_read(network: nn.Module, trainer: Trainer) -> Program:
    """β, with the worlds that `network` often reads in training as its support.

    A reading that misses its example's label is a slip, and is left out.
    """
    program = trainer.settings.program
    read = torch.cat([network.eval()(images).mode for images in trainer.images()]).tolist()
    pairs = zip(read, trainer.examples.labels.tolist(), strict=True)
    counts = Counter(tuple(world) for world, label in pairs if program.leaf(world) == label)
    often = [world for world, n in counts.items() if n * len(counts) >= USED * counts.total()]
    return program.seen_only_on(often) if often else program.with_support(None)
