"""A program's decision diagram as tensors."""

from functools import cached_property, lru_cache

import torch
from torch import Tensor

from nesy.logic import Program
from nesy.logic.program import check_listable
from nesy.models.logspace import log_sum_by_group

# These tensors are cached, so they must stay usable in training even if first made at inference.
_for_training = torch.inference_mode(False)


class Circuit:
    """What losses and metrics need of β, on one device. Get one from `circuit`."""

    @_for_training
    def __init__(self, program: Program, device: torch.device, dtype: torch.dtype) -> None:
        self.program, self.device, self.dtype = program, device, dtype
        self.layers = [torch.tensor(layer, device=device) for layer in program.diagram.layers]
        self.log_counts = self._log_paths[-1].to(device, dtype)
        """log |C_y| for each label."""

    def label_log_probs(self, log_marginals: Tensor) -> Tensor:
        """log p(y) under independent concepts: (batch, concepts, values) to (batch, labels)."""
        reached = log_marginals.new_zeros(len(log_marginals), 1)
        steps = zip(self.layers, self.program.diagram.widths[1:], strict=True)
        for concept, (children, width) in enumerate(steps):
            edges = reached[:, :, None] + log_marginals[:, None, concept, : children.shape[1]]
            reached = log_sum_by_group(edges.flatten(1), children.flatten(), width)
        return reached

    def labels_of(self, worlds: Tensor) -> Tensor:
        """β: worlds of shape (..., concepts) to label indices of shape (...)."""
        return _walk(self.layers, worlds)

    def is_seen(self, worlds: Tensor) -> Tensor:
        """Whether each of `worlds`, of shape (..., concepts), is in the support."""
        *layers, inside = self._support
        return inside[_walk(layers, worlds)].bool()

    @cached_property
    def _support(self) -> list[Tensor]:
        parts = (*self.program.support.layers, self.program.support.leaves)
        return [torch.tensor(part, device=self.device) for part in parts]

    @cached_property
    @_for_training
    def world_labels(self) -> Tensor:
        """The label index of every world, in order."""
        check_listable(self.program.sizes, "this distribution")
        nodes = torch.zeros(1, dtype=torch.long, device=self.device)
        for children in self.layers:
            nodes = children[nodes].flatten()
        return nodes

    @cached_property
    @_for_training
    def value_shares(self) -> Tensor:
        """The share of C_y in which each concept has each value: (labels, concepts, values)."""
        sizes = self.program.sizes
        shares = torch.zeros(1, len(sizes), max(sizes), dtype=torch.float64)
        for concept, layer in enumerate(self.layers):
            above, below = self._log_paths[concept : concept + 2]
            merged = shares.new_zeros(len(below), *shares.shape[1:])
            for value, children in enumerate(layer.cpu().T):
                weights = (above - below[children]).exp()
                merged.index_add_(0, children, shares * weights[:, None, None])
                merged[:, concept, value].index_add_(0, children, weights)
            shares = merged
        return shares.to(self.device, self.dtype)

    @cached_property
    def _log_paths(self) -> list[Tensor]:
        """The log of the number of paths into each node, layer by layer."""
        paths = [torch.zeros(1, dtype=torch.float64)]
        for children, width in zip(self.layers, self.program.diagram.widths[1:], strict=True):
            edges = paths[-1].repeat_interleave(children.shape[1])[None]
            paths.append(log_sum_by_group(edges, children.cpu().flatten(), width)[0])
        return paths


def _walk(layers: list[Tensor], worlds: Tensor) -> Tensor:
    nodes = torch.zeros_like(worlds[..., 0])
    for concept, children in enumerate(layers):
        nodes = children[nodes, worlds[..., concept]]
    return nodes


def circuit(program: Program, like: Tensor) -> Circuit:
    """The circuit of `program` on the device of `like`, and in its precision."""
    return _cached(program, like.device, like.dtype if like.is_floating_point() else torch.float32)


_cached = lru_cache(maxsize=32)(Circuit)
