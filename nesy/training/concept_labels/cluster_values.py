"""Solving for the value of each cluster of inputs, which then stands in for its concept label."""

import torch
from torch import Tensor
from torch.nn import functional

from nesy.datasets import ImageTuples
from nesy.distributions.circuit import circuit
from nesy.logic import Program
from nesy.metrics.classification import distinct
from nesy.training.concept_labels.clusters import Clusters

_BEAM = 500

_SPREAD = 0.5
"""What a nat of entropy in the values is worth, as a share of the examples' labels. Of the maps
that fit, it picks one that merges least. The truth is such a map, and many shortcuts are not."""

_LABEL = 0.05
"""What one concept label is worth, in the same units. So a stray one cannot overrule the labels."""


def guessed_worlds(
    program: Program, clusters: Clusters, examples: ImageTuples, labelled: ImageTuples | None
) -> Tensor:
    """A value for every input, shape (examples, concepts), by a beam search over the clusters."""
    members, sizes = clusters.members, torch.tensor(program.sizes)
    count, values = int(members.max()) + 1, max(program.sizes)
    rows, places = distinct(torch.column_stack([members, examples.labels.cpu()]))
    tuples, labels, shares = rows[:, :-1], rows[:, -1], places.bincount() / len(places)
    masses = members.flatten().bincount() / members.numel()
    votes = _votes(members, examples, labelled, values)
    likelihood = circuit(program, shares).log_likelihood

    maps, fits = torch.zeros(1, count, dtype=torch.long), torch.zeros(1)
    done = torch.zeros(count, dtype=torch.bool)
    for _ in range(count):
        # The next cluster is the one that completes the most examples, or else the largest.
        open_ones = functional.one_hot(tuples, count).any(1) & ~done
        last = open_ones.sum(1) == 1
        chosen = int(
            (shares[last] @ open_ones[last].float() + 1e-3 * masses - done.float()).argmax()
        )
        complete, done[chosen] = last & open_ones[:, chosen], True

        maps, tried = maps.repeat_interleave(values, 0), torch.arange(values).repeat(len(maps))
        maps[:, chosen], fits = (
            tried,
            fits.repeat_interleave(values) + _LABEL * votes[chosen, tried],
        )
        for some in complete.nonzero()[:, 0].split(256) if complete.any() else ():
            worlds = maps[:, tuples[some]]
            kept = worlds.minimum(sizes - 1).flatten(0, 1)
            right = likelihood(kept, labels[some].repeat(len(maps))).exp().view(len(maps), -1)
            fits += (right * (worlds < sizes).all(2)) @ shares[some]
        used = torch.zeros(len(maps), values).scatter_add_(1, maps, (masses * done).expand_as(maps))
        best = (fits - _SPREAD * used.xlogy(used).sum(1)).argsort(descending=True, stable=True)
        maps, fits = maps[best[:_BEAM]], fits[best[:_BEAM]]
    return maps[0, members].minimum(sizes - 1)


def as_marginals(
    program: Program, clusters: Clusters, examples: ImageTuples, labelled: ImageTuples | None
) -> Tensor:
    """The guesses as a model's readings, which are surest at the centres of the clusters."""
    worlds = guessed_worlds(program, clusters, examples, labelled)
    return functional.one_hot(worlds, max(program.sizes)) * clusters.closeness[..., None]


def _votes(
    members: Tensor, examples: ImageTuples, labelled: ImageTuples | None, values: int
) -> Tensor:
    """How many concept labels each cluster has of each value."""
    votes = torch.zeros(int(members.max()) + 1, values)
    if not labelled:
        return votes
    for place in range(members.shape[1]):
        cluster_of = dict(
            zip(examples.indices[:, place].tolist(), members[:, place].tolist(), strict=True)
        )
        known = zip(
            labelled.indices[:, place].tolist(), labelled.worlds[:, place].tolist(), strict=True
        )
        for image, value in set(known):
            votes[cluster_of[image], value] += value >= 0
    return votes
