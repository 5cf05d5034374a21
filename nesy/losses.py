"""Losses that train concepts from labels, and mitigations that steer them off shortcuts.

A loss takes `labels` of shape (batch,), as indices into `program.labels`, and returns shape
(batch,). A mitigation is added to its mean, and returns one number.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from nesy.logic import Program
from nesy.models import ConceptDistribution
from nesy.models.circuit import circuit
from nesy.models.logspace import log_sum

Loss = Callable[[ConceptDistribution, Program, Tensor], Tensor]


def semantic(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """Equation 1, -log Σ_{c∈C_y} p(c|x): any world that explains the label will do."""
    return -concepts.label_log_prob(program, labels)


def uniform_kl(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """Equation 7, -1/|C_y| Σ_{c∈C_y} log(|C_y| p(c|x)): spread evenly over all such worlds."""
    mean = concepts.mean_log_prob(program, labels)
    return -mean - circuit(program, mean).log_counts[labels.long()]


def in_support(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """The semantic loss over the seen worlds alone. A label that none of them gives costs nothing.

    The identity merges no values and stays in the support, which many shortcuts leave.
    """
    within = program.within_support
    indices = labels.new_tensor(within.labels)
    places = torch.searchsorted(indices, labels.contiguous()).clamp_max(len(indices) - 1)
    return semantic(concepts, within, places) * (indices[places] == labels)


def concept_supervision(concepts: ConceptDistribution, values: Tensor) -> Tensor:
    """The mean of -log p(c_i = v|x) over the given `values`, of shape (batch, concepts).

    A negative entry is a concept with no label.
    """
    log_probs = concepts.log_marginals.gather(2, values.clamp_min(0)[..., None])[..., 0]
    given = values >= 0
    return -torch.where(given, log_probs, 0).sum() / given.sum().clamp_min(1)


def entropy_gap(concepts: ConceptDistribution) -> Tensor:
    """1 - H(p̄_i) / log |values_i|, averaged over concepts, where p̄_i is the batch's mean marginal.

    It is 0 where a batch uses every value equally, so it works against merging values.
    """
    log_means = log_sum(concepts.log_marginals, 0).log_softmax(1)
    entropies = -(log_means.exp() * log_means.nan_to_num(neginf=0)).sum(1)
    return 1 - (entropies / entropies.new_tensor(concepts.sizes).log()).mean()


def reconstruction(concepts: ConceptDistribution, images: Tensor) -> Tensor:
    """The share of the images' variance that their concepts leave unexplained, from 0 to 1.

    The decoder draws one picture for each value of each concept. The best such picture is the
    mean of the batch's images, weighted by p(c_i = v|x), so it needs no weights of its own.
    """
    weights = concepts.marginals
    centred = images.flatten(2).to(weights.dtype)
    centred = centred - centred.mean(0)
    totals = torch.einsum("bcv,bcp->cvp", weights, centred)
    explained = totals.square().sum(2) / (weights.sum(0) + 1e-6)
    gap: Tensor = 1 - explained.sum() / centred.square().sum().clamp_min(1e-12)
    return gap


LOSSES: dict[str, Loss] = {
    "semantic": semantic,
    "uniform-kl": uniform_kl,
}
