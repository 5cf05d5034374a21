"""Neurosymbolic diffusion (van Krieken, Minervini, Ponti and Vergari, 2025)."""

from collections.abc import Callable
from functools import partial
from typing import cast, final

import torch
from torch import Tensor, nn

from nesy.distributions import ConceptDistribution, Posterior
from nesy.distributions.labels import checked_labels
from nesy.distributions.logspace import expected_log
from nesy.distributions.placement import constant
from nesy.distributions.unmasking import MASK, Unmasking
from nesy.errors import check_positive
from nesy.logic import Program
from nesy.models.base import ConceptModel

_HIDDEN = 64


@final
class Diffusion(ConceptModel):
    """Reads each masked concept from its own input and from the concepts unmasked so far.

    The objective is L_y + `denoising` · L_c - `spread` · H, with the paper's weights for MNIST.
    Where the paper samples to condition on the label, this uses the diagram.
    """

    default_lr = 1e-3

    def build(self, denoising: float = 1.5e-6, spread: float = 1.6) -> None:
        self.denoising = check_positive("the denoising weight", denoising, or_zero=True)
        self.spread = check_positive("the spread", spread, or_zero=True)
        values = max(self.sizes)
        self.own = nn.Linear(self.features, _HIDDEN)
        # What an unmasked concept tells the others depends on its place, its value and its input.
        self.messages = nn.Linear(self.features, values * _HIDDEN)
        self.codes = nn.Parameter(torch.zeros(len(self.sizes) * values, _HIDDEN))
        self.classifier = nn.Sequential(nn.ReLU(), nn.Linear(_HIDDEN, values))

    @classmethod
    def is_exact(cls, program: Program) -> bool:
        return False

    @classmethod
    def sums_worlds(cls, program: Program) -> bool:
        return True

    def distribution(self, embeddings: Tensor) -> Unmasking:
        messages = self.messages(embeddings).view(len(embeddings), -1, _HIDDEN) + self.codes
        conditional = partial(self._conditional, self.own(embeddings), messages)
        return Unmasking(conditional, self.sizes, embeddings)

    def objective(
        self,
        loss: Callable[[ConceptDistribution, Program, Tensor], Tensor],
        concepts: ConceptDistribution,
        program: Program,
        labels: Tensor,
    ) -> Tensor:
        process, count = cast(Unmasking, concepts), len(self.sizes)
        labels = checked_labels(labels, program, process.masked())
        world = _explanation(process, program, labels)
        time = 1 - torch.rand(len(world), device=world.device)
        masked = torch.rand(world.shape, device=world.device) < time[:, None]
        denoised = process.denoised(world.masked_fill(masked, MASK))
        concept_loss = -denoised.log_marginals.gather(2, world[..., None]).mean((1, 2))
        unmasking = (loss(denoised, program, labels) + self.denoising * concept_loss) / time
        return unmasking - self.spread * _entropy(process, program, labels) / count

    def _conditional(self, own: Tensor, messages: Tensor, worlds: Tensor, places: Tensor) -> Tensor:
        values = torch.arange(max(self.sizes), device=worlds.device)
        unmasked = (worlds[..., None] == values).flatten(2).to(messages)
        logits: Tensor = self.classifier(own[:, places] + unmasked @ messages)
        unused = values >= constant(self.sizes, worlds.device, torch.long)[places, None]
        return logits.masked_fill(unused, -torch.inf).log_softmax(2)


@torch.no_grad()
def _explanation(process: Unmasking, program: Program, labels: Tensor) -> Tensor:
    """A world of each label. Each concept in turn is taken from a draw that gives the label."""
    world = process.masked()
    for places in torch.rand(world.shape, device=world.device).argsort(1).split(1, 1):
        drawn = Posterior(process.denoised(world), program, labels).sample()[:, 0]
        world = world.scatter(1, places, drawn.gather(1, places))
    return world


def _entropy(process: Unmasking, program: Program, labels: Tensor) -> Tensor:
    """log p(y) - Σ_i E[log p(c_i) | y], with every concept masked.

    That is H(c|x, y) for an exact β. For a noisy one it is H(c|x, y) + E[log p(y|c) | y].
    """
    prior = process.denoised(process.masked())
    shares = Posterior(prior, program, labels).marginals
    return prior.label_log_prob(program, labels) - expected_log(shares, prior.log_marginals)
