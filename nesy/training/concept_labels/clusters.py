"""Grouping inputs by the company that they keep: the other inputs of their example, and its label.

A network that has taken a shortcut reads two values as one, but its features still differ. Values
that occur beside different values, or under different labels, can be told apart from those.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nesy.logic import limits
from nesy.models import ConceptModel
from nesy.models.wiring import readers
from nesy.settings import Settings
from nesy.training.loop import optimise

_PER_VALUE = 2
"""Clusters for each value. With spare ones, a cluster seldom holds two values."""

_STEPS, _BATCH, _RATE, _SHARPNESS = 400, 256, 3e-3, 5.0
_HIDDEN, _WIDTH = 128, 16


class Clusters(NamedTuple):
    members: Tensor
    """Each input's cluster, shape (examples, inputs). Inputs of different networks share none."""
    closeness: Tensor
    """How near each input is to the centre of its cluster, from 0 to 1."""


def can_cluster(settings: Settings) -> bool:
    """It takes a few inputs with one concept each, and a given β whose labels are listed."""
    program = settings.program
    few = 1 < len(program.inputs) <= limits.CLUSTERED_INPUTS
    return few and not (program.has_scenes or program.relation or settings.learned)


@contextmanager
def recording_features(model: nn.Module) -> Iterator[list[Tensor]]:
    """Collects the features, (batch, inputs, features), of the first network inside `model`."""
    found: list[Tensor] = []
    network = next(module for module in model.modules() if isinstance(module, ConceptModel))
    with network.heads.register_forward_hook(lambda _, __, out: found.append(out.detach().cpu())):
        yield found


def cluster(settings: Settings, features: Tensor, labels: Tensor) -> Clusters:
    """From `features` of shape (examples, inputs, features), and each example's label."""
    from scipy.cluster.vq import kmeans2

    program = settings.program
    networks = torch.tensor(readers(program, settings.family))
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(settings.seed)
        codes = _codes(features, labels, networks.tolist())
        # k-means cannot start from fewer different points than it has clusters.
        codes += 1e-3 * torch.randn_like(codes)
    members = torch.zeros(codes.shape[:2], dtype=torch.long)
    closeness = torch.zeros(codes.shape[:2])
    for network in networks.unique():
        own = networks == network
        points = codes[:, own].flatten(0, 1)
        count = min(len(points), _PER_VALUE * int(torch.tensor(program.sizes)[own].max()))
        with warnings.catch_warnings(action="ignore"):  # An empty cluster does no harm.
            centres = kmeans2(points.numpy(), count, 20, minit="++", rng=settings.seed)[0]
        distances, nearest = torch.cdist(points, torch.from_numpy(centres)).min(1)
        members[:, own] = nearest.view(len(codes), -1) + members.max() + 1
        closeness[:, own] = (-distances).exp().view(len(codes), -1)
    return Clusters(members.unique(return_inverse=True)[1], closeness)


def _codes(features: Tensor, labels: Tensor, networks: list[int]) -> Tensor:
    """A short vector for each input, trained so that the rest of its example can pick it out.

    The loss is InfoNCE (van den Oord, Li and Vinyals, 2018), with the batch's inputs as rivals.
    """
    count, inputs, width = features.shape
    features = (features - features.mean(0)) / features.std((0, 2), keepdim=True).clamp_min(1e-6)
    heads = nn.ModuleList(
        nn.Sequential(
            nn.Dropout(0.2), nn.Linear(width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _WIDTH)
        )
        for _ in range(max(networks) + 1)
    )
    of_label, of_others = nn.Embedding(int(labels.max()) + 1, 64), nn.Linear(inputs * _WIDTH, 64)
    guess = nn.Sequential(nn.ReLU(), nn.Linear(64, _WIDTH))
    weights = nn.ModuleList([heads, of_label, of_others, guess]).parameters()
    optimiser = torch.optim.AdamW(weights, _RATE, weight_decay=0.1)

    def encode(rows: Tensor) -> Tensor:
        found = [heads[network](rows[:, place]) for place, network in enumerate(networks)]
        return functional.normalize(torch.stack(found, 1), dim=2)

    others = 1 - torch.eye(inputs)[:, None, :, None]
    own = torch.arange(_BATCH).repeat(inputs)

    def info_nce(rows: Tensor, _: int) -> Tensor:
        codes = encode(features[rows])
        expected = guess(of_others((codes * others).flatten(2)) + of_label(labels[rows]))
        scores = _SHARPNESS * functional.normalize(expected, dim=2) @ codes.permute(1, 2, 0)
        return functional.cross_entropy(scores.flatten(0, 1), own)

    optimise(optimiser, torch.randint(count, (_STEPS, _BATCH)), info_nce)
    heads.eval()
    return encode(features).detach()
