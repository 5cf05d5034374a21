"""A diagram's layers, with narrow neighbours joined so that a pass takes fewer tensor steps."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from nesy.distributions.slices import Parents

JOINED_EDGES = 100
"""Up to this many edges, a step costs no more than the overhead of calling it."""


class Steps(NamedTuple):
    """A step reads one or more concepts at once. Its values are their combinations."""

    parents: list[Parents]
    """On the CPU, where cutting a slice out makes no device wait."""
    parts: list[Tensor]
    """For each step, the concepts' values in each combination: (combinations, its concepts)."""
    places: Tensor
    """Where to find them in a flattened row of marginals with a 0 appended: (most concepts of a
    step, all combinations).
    """
    values: list[int]
    """The number of combinations of each step."""
    children: list[Tensor]
    """Each step's layer, shape (nodes, combinations)."""

    @classmethod
    def of(
        cls,
        layers: Sequence[Tensor],
        order: Sequence[int],
        values: int,
        ends: Collection[int] = (),
        most_edges: int = JOINED_EDGES,
    ) -> "Steps":
        """No step goes on past a layer whose depth is in `ends`."""
        device, layers = layers[0].device, [layer.cpu() for layer in layers]
        joined: list[Tensor] = []
        groups: list[list[int]] = []
        for depth, layer in enumerate(layers):
            if (
                joined
                and depth - 1 not in ends
                and joined[-1].numel() * layer.shape[1] <= most_edges
            ):
                joined[-1] = layer[joined[-1]].flatten(1)
                groups[-1].append(depth)
            else:
                joined.append(layer)
                groups.append([depth])
        parts, places, most = [], [], max(map(len, groups))
        for group in groups:
            ranges = (torch.arange(layers[depth].shape[1]) for depth in group)
            parts.append(torch.cartesian_prod(*ranges).view(-1, len(group)))
            found = parts[-1] + parts[-1].new_tensor([order[depth] * values for depth in group])
            places.append(functional.pad(found, (0, most - len(group)), value=len(order) * values))
        parents = [Parents.of(layer) for layer in joined]
        every_place = torch.cat(places).T.contiguous().to(device)
        return cls(
            parents,
            [p.to(device) for p in parts],
            every_place,
            list(map(len, parts)),
            [layer.to(device) for layer in joined],
        )
