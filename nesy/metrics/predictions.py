"""A model's answers beside the truth, and the figures that follow from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor

from nesy.logic import Program, World
from nesy.metrics.calibration import Reliability, reliability
from nesy.models import ConceptDistribution
from nesy.models.circuit import circuit

TABLE_WORLDS = 256
"""Up to this many worlds, predictions keep the probability of each."""


@dataclass(frozen=True)
class Metrics:
    """Fractions, except the NLL in nats. Concept figures pool every concept's marginal.

    All but the first are None for data with no true concepts.
    """

    label_accuracy: float
    concept_accuracy: float | None = None
    concept_ece: float | None = None
    concept_nll: float | None = None
    world_accuracy: float | None = None
    """How often the most probable world is the true one."""
    world_ece: float | None = None
    """The calibration error of that world's probability."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row per example, on the CPU. Build one with `of`, and join batches with `join`."""

    worlds: Tensor
    label_correct: Tensor
    log_marginals: Tensor
    mode: Tensor
    mode_log_prob: Tensor
    log_table: Tensor
    """No columns past `TABLE_WORLDS` worlds."""

    @classmethod
    @torch.no_grad()
    def of(cls, concepts: ConceptDistribution, program: Program, worlds: Tensor) -> Predictions:
        """Compare `concepts` with the true `worlds`, of shape (batch, concepts)."""
        mode, label_probs = concepts.mode, concepts.label_probs(program)
        concepts.check_worlds(worlds, len(mode))
        labels = circuit(program, label_probs).labels_of(worlds.to(mode.device))
        listed = program.world_count <= TABLE_WORLDS
        parts = (
            worlds,
            label_probs.argmax(1) == labels,
            concepts.log_marginals,
            mode,
            concepts.log_prob(mode),
            concepts.log_table if listed else torch.empty(len(mode), 0),
        )
        return cls(*(part.detach().cpu() for part in parts))

    @classmethod
    def join(cls, batches: Sequence[Predictions]) -> Predictions:
        """The predictions of several batches as one."""
        return cls(*(torch.cat([getattr(b, field.name) for b in batches]) for field in fields(cls)))

    def take(self, kept: Tensor) -> Predictions:
        """The rows that a mask picks."""
        return Predictions(*(getattr(self, field.name)[kept] for field in fields(self)))

    @property
    def concept_reliability(self) -> Reliability:
        """Each concept's largest marginal against whether that value is right: the paper's."""
        log_confidence, values = self.log_marginals.max(2)
        return reliability(_probability(log_confidence), values == self.worlds)

    @property
    def world_reliability(self) -> Reliability:
        """The most probable world's probability against whether it is right, as in BEARS."""
        return reliability(_probability(self.mode_log_prob), (self.mode == self.worlds).all(1))

    @property
    def metrics(self) -> Metrics:
        concept, world = self.concept_reliability, self.world_reliability
        return Metrics(
            label_accuracy=self.label_correct.double().mean().item(),
            concept_accuracy=concept.accuracy,
            concept_ece=concept.ece,
            concept_nll=-self.log_marginals.gather(2, self.worlds[..., None])
            .double()
            .mean()
            .item(),
            world_accuracy=world.accuracy,
            world_ece=world.ece,
        )

    def by_value(self) -> Tensor:
        """The mean marginal for each true value: (concepts, true values, values).

        A value that no example shows has a row of zeros.
        """
        shown = torch.nn.functional.one_hot(self.worlds, self.log_marginals.shape[2]).double()
        totals = torch.einsum("nct,ncv->ctv", shown, self.log_marginals.double().exp())
        return totals / shown.sum(0).clamp_min(1)[:, :, None]

    def by_world(self) -> dict[World, Tensor]:
        """The mean probability of every world, for each true world among the examples."""
        table = self.log_table.double().exp()
        shown = sorted(set(map(tuple, self.worlds.tolist())))
        return {w: table[(self.worlds == torch.tensor(w)).all(1)].mean(0) for w in shown}


def evaluate(concepts: ConceptDistribution, program: Program, worlds: Tensor) -> Metrics:
    """The metrics of `concepts` against the true `worlds`, of shape (batch, concepts)."""
    return Predictions.of(concepts, program, worlds).metrics


def _probability(log_prob: Tensor) -> Tensor:
    # Rounding in a sum over worlds can land just above 1.
    return log_prob.clamp_max(0).exp()
