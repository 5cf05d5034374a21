"""Losses that train concepts from labels, and mitigations that steer them off shortcuts.

A loss takes the labels' `values=`, or `labels` of shape (batch,) as indices into `program.labels`,
and returns shape (batch,). An example whose value is None, or whose index is `MISSING`, costs
nothing. Soft labels, of shape (batch, labels), give the expected loss. Where the label is a tuple,
integers of shape (batch, parts) give the value of each part.

A mitigation is added to the loss's mean, and returns one number.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import torch
from torch import Tensor

from nesy.distributions import MISSING, ConceptDistribution, label_indices
from nesy.distributions.base import check_distribution, check_program
from nesy.distributions.circuit import circuit
from nesy.distributions.labels import checked_labels, from_parts
from nesy.distributions.logspace import log_sum
from nesy.distributions.placement import constant, on_host, upload
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.settings import declares

__all__ = [
    "LOSSES",
    "MISSING",
    "Loss",
    "concept_supervision",
    "constraint",
    "entropy_gap",
    "in_support",
    "label_indices",
    "reconstruction",
    "semantic",
    "uniform_kl",
    "with_any_labels",
]

Loss = Callable[[ConceptDistribution, Program, Tensor], Tensor]


def with_any_labels(loss: Loss) -> Callable[..., Tensor]:
    """Let a loss that is written for indices take `values=`, and missing and soft labels too."""

    @wraps(loss)
    def extended(
        concepts: ConceptDistribution,
        program: Program,
        labels: Tensor | None = None,
        *,
        values: Iterable[Any] | None = None,
    ) -> Tensor:
        check_distribution(concepts)
        check_program(program)
        if labels is None and values is not None:
            labels = torch.as_tensor(values) if program.relation else label_indices(program, values)
        elif labels is None or values is not None:
            raise NesyError("give the labels either as values=, or as indices into program.labels")
        given = on_host(labels)
        if program.relation:
            return _by_parts(loss, concepts, program, labels)
        if given.ndim == 2 and not given.is_floating_point():
            labels = given = from_parts(program, given)
        elif given.ndim == 2:
            _check_soft(given, program)
            # One pass for each example's likeliest label, one for its second, and so on.
            ranked = given.topk(max(1, int((given > 0).sum(1).max()))).indices
            costs = torch.stack([loss(concepts, program, y) for y in ranked.unbind(1)], 1)
            shares = labels.to(costs).gather(1, upload(ranked, costs.device))
            return (shares * costs.where(shares > 0, 0)).sum(1)
        if not (missing := given.long() == MISSING).any():
            return loss(concepts, program, labels)
        costs = loss(concepts, program, given.masked_fill(missing, 0))
        return costs.masked_fill(upload(missing, costs.device), 0)

    return extended


def _by_parts(
    loss: Loss, concepts: ConceptDistribution, program: Program, labels: Tensor
) -> Tensor:
    given = on_host(labels)
    if given.ndim != 2 or not (missing := (given == MISSING).all(1)).any():
        return loss(concepts, program, labels)
    some_label = circuit(program, given).labels_of(
        torch.zeros(1, len(program.sizes), dtype=torch.long)
    )
    costs = loss(concepts, program, some_label.where(missing[:, None], given))
    return costs.masked_fill(upload(missing, costs.device), 0)


def _check_soft(shares: Tensor, program: Program) -> None:
    totals = shares.sum(1)
    whole = ((totals - 1).abs() < 1e-2) | (totals == 0)
    if shares.shape[1] != len(program.labels) or (shares < 0).any() or not whole.all():
        raise NesyError(
            f"soft labels must have shape (batch, {len(program.labels)}), and each row must be "
            "probabilities that sum to 1, or zeros for an example with no label"
        )


@declares(per_example=True, sums_worlds=True)
@with_any_labels
def semantic(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """Equation 1, -log Σ_{c∈C_y} p(c|x): any world that explains the label will do.

    With a noisy β it is -log Σ_c p(c|x) p(y|c). Give the labels themselves as `values=[3, 11]`,
    or else `labels` as indices into `program.labels`.
    """
    return -concepts.label_log_prob(program, labels)


@declares(per_example=True, spreads_belief=True)
@with_any_labels
def uniform_kl(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """Equation 7, -1/|C_y| Σ_{c∈C_y} log(|C_y| p(c|x)): spread evenly over all such worlds.

    With a noisy β it is KL(q ‖ p), where q(c) is in proportion to p(y|c).
    """
    mean = concepts.mean_log_prob(program, labels)
    return -mean - circuit(program, mean).log_counts[checked_labels(labels, program, mean)]


@declares(keeps_to_support=True)
@with_any_labels
def in_support(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """The semantic loss over the seen worlds alone. A label that none of them gives costs nothing.

    The identity merges no values and stays in the support, which many shortcuts leave.
    """
    return semantic(concepts, *told_the_support(program, labels))


def told_the_support(program: Program, labels: Tensor) -> tuple[Program, Tensor]:
    """A program in which only seen worlds explain a label, and `labels` as its own indices."""
    within, labels = program.within_support, on_host(labels)
    indices = labels.new_tensor(within.labels)
    places = torch.searchsorted(indices, labels.contiguous()).clamp_max(len(indices) - 1)
    return within, places.masked_fill(indices[places] != labels, MISSING)


def constraint(concepts: ConceptDistribution, program: Program) -> Tensor:
    """-log p(β(c) is true|x), shape (batch,): a rule that every example obeys, with no label."""
    check_distribution(concepts)
    check_program(program)
    if 1 not in program.labels or not set(program.labels) <= {0, 1}:
        raise NesyError(f"a constraint is true or false, and can be true. {program.name} is not.")
    true = torch.full((len(concepts.log_marginals),), program.index(1))
    return semantic(concepts, program, true)


def concept_supervision(concepts: ConceptDistribution, values: Tensor) -> Tensor:
    """The mean of -log p(c_i = v|x) over the given `values`, of shape (batch, concepts).

    A negative entry is a concept with no label.
    """
    check_distribution(concepts)
    log_marginals = concepts.log_marginals
    values = upload(values, log_marginals.device)
    log_probs = log_marginals.gather(2, values.clamp_min(0)[..., None])[..., 0]
    given = values >= 0
    return -torch.where(given, log_probs, 0).sum() / given.sum().clamp_min(1)


def entropy_gap(concepts: ConceptDistribution) -> Tensor:
    """1 - H(p̄_i) / log |values_i|, averaged over concepts, where p̄_i is the batch's mean marginal.

    It is 0 where a batch uses every value equally, so it works against merging values.
    """
    check_distribution(concepts)
    log_means = log_sum(concepts.log_marginals, 0).log_softmax(1)
    entropies = -(log_means.exp() * log_means.nan_to_num(neginf=0)).sum(1)
    sizes = constant(tuple(concepts.sizes), entropies.device, entropies.dtype)
    return 1 - (entropies / sizes.log()).mean()


def reconstruction(concepts: ConceptDistribution, images: Tensor) -> Tensor:
    """The share of the images' variance that their concepts leave unexplained, from 0 to 1.

    The decoder draws one picture for each value of each concept. The best such picture is the
    mean of the batch's images, weighted by p(c_i = v|x), so it needs no weights of its own.
    """
    check_distribution(concepts)
    weights = concepts.marginals
    centred = images.flatten(2).to(weights)
    centred = centred - centred.mean(0)
    totals = torch.einsum("bcv,bcp->cvp", weights, centred)
    explained = totals.square().sum(2) / (weights.sum(0) + 1e-6)
    gap: Tensor = 1 - explained.sum() / centred.square().sum().clamp_min(1e-12)
    return gap


LOSSES: dict[str, Loss] = {
    "semantic": semantic,
    "uniform-kl": uniform_kl,
}
