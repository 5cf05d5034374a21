"""A mixture of many independent distributions, held in one tensor."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, final

import torch
from torch import Tensor
from torch.nn import functional

from nesy.logic import NesyError, Program, limits
from nesy.models.distributions import ConceptDistribution, Factorised, checked_labels
from nesy.models.logspace import log_sum

_TABLE_CELLS = 2**24


@final
class FactorisedMixture(ConceptDistribution):
    """The mean of independent components, from logits (batch, components, concepts, values).

    Where the worlds are too many to list, `mode` is the most probable of the components' own
    modes, which may miss a world that lies between them.
    """

    def __init__(self, logits: Tensor, sizes: Sequence[int] | None = None) -> None:
        if logits.ndim != 4:
            raise NesyError(
                "logits must have shape (batch, components, concepts, values), "
                f"not {tuple(logits.shape)}"
            )
        self._shape = logits.shape[:2]
        self._parts = Factorised(logits.flatten(0, 1), sizes)
        self.sizes = self._parts.sizes

    @cached_property
    def log_table(self) -> Tensor:
        worlds = math.prod(self.sizes)
        tables = (
            part.log_table.view(self._shape[0], -1, worlds) for part in self._in_chunks(worlds)
        )
        sums = [log_sum(table, 1) for table in tables]
        return log_sum(torch.stack(sums), 0) - math.log(self._shape[1])

    @property
    def log_marginals(self) -> Tensor:
        return self._mix(self._parts.log_marginals)

    @property
    def mode(self) -> Tensor:
        if math.prod(self.sizes) <= limits.LISTED_WORLDS:
            return super().mode
        modes: Tensor = self._parts.mode.unflatten(0, self._shape)
        components = self._parts.log_marginals.clamp_min(-1e9).unflatten(0, self._shape)
        chosen = functional.one_hot(modes, max(self.sizes)).to(components)
        best = torch.einsum("bmcv,bkcv->bmk", chosen, components).logsumexp(2).argmax(1)
        return modes[torch.arange(len(modes), device=modes.device), best]

    def log_prob(self, worlds: Tensor) -> Tensor:
        self.check_worlds(worlds, self._shape[0])
        return self._mix(self._parts.log_prob(worlds.repeat_interleave(self._shape[1], 0)))

    def label_log_probs(self, program: Program) -> Tensor:
        return self._mix(self._parts.label_log_probs(program))

    def label_probs(self, program: Program) -> Tensor:
        totals = (
            part.label_probs(program) for part in self._in_chunks(max(program.compact.widths))
        )
        batch, count = self._shape
        shares = [total.view(batch, -1, total.shape[1]).sum(1) / count for total in totals]
        return torch.stack(shares).sum(0)

    def label_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        labels = checked_labels(labels, program, self.log_marginals)
        return self._mix(
            self._parts.label_log_prob(program, labels.repeat_interleave(self._shape[1]))
        )

    def _in_chunks(self, cells: int) -> Iterator[Factorised]:
        """A few components at a time, where each example of each needs `cells` numbers."""
        components = self._parts.log_marginals.unflatten(0, self._shape)
        step = max(1, _TABLE_CELLS // (max(1, len(components)) * cells))
        return (Factorised(some.flatten(0, 1), self.sizes) for some in components.split(step, 1))

    def _mix(self, parts: Tensor) -> Tensor:
        return log_sum(parts.unflatten(0, self._shape), 1) - math.log(self._shape[1])


def as_factorised(output: Any, sizes: Sequence[int]) -> Factorised:
    """What an independent network returned: a `Factorised`, or its logits."""
    if isinstance(output, Tensor):
        if output.ndim == 3 and output.min() >= 0 and (output.sum(2) - 1).abs().max() < 1e-4:
            raise NesyError("the model returns probabilities. Return their log, or the logits.")
        output = Factorised(output, sizes)
    if not isinstance(output, Factorised) or output.sizes != tuple(sizes):
        raise NesyError(
            f"the model must return independent concepts with {tuple(sizes)} values: a Factorised, "
            "or logits of shape (batch, concepts, values)"
        )
    return output
