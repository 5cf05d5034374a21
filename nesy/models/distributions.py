"""Distributions over worlds: what every model returns, and all that losses and metrics see."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import final

import torch
from torch import Tensor
from torch.nn import functional

from nesy.logic import NesyError, Program
from nesy.logic.program import check_listable
from nesy.models.circuit import Circuit, circuit
from nesy.models.logspace import expected_log, log_sum, log_sum_by_group


class ConceptDistribution(ABC):
    """p(c|x) for a batch. Worlds are in the order of `Program.worlds`.

    In shapes, `values` is the largest number of values of any concept. A concept with fewer gives
    the rest probability zero.
    """

    sizes: tuple[int, ...]
    """The number of values of each concept."""
    exact: bool = True
    """False where `marginals`, `mode` and `label_probs` are estimated from samples."""

    @property
    @abstractmethod
    def log_table(self) -> Tensor:
        """log p(c|x) of every world, shape (batch, worlds)."""

    @property
    def log_marginals(self) -> Tensor:
        """log p(c_i = v|x), shape (batch, concepts, values)."""
        table = self.log_table.unflatten(1, self.sizes)
        rows = []
        for concept, size in enumerate(self.sizes):
            by_value = table.movedim(concept + 1, 1).reshape(len(table), size, -1)
            padding = (0, max(self.sizes) - size)
            rows.append(functional.pad(log_sum(by_value, 2), padding, value=-math.inf))
        return torch.stack(rows, 1)

    @property
    def marginals(self) -> Tensor:
        """p(c_i = v|x), shape (batch, concepts, values)."""
        return self.log_marginals.exp()

    @property
    def mode(self) -> Tensor:
        """The most probable world, shape (batch, concepts)."""
        return torch.stack(torch.unravel_index(self.log_table.argmax(1), self.sizes), 1)

    def log_prob(self, worlds: Tensor) -> Tensor:
        """log p(c|x) of one world per example: (batch, concepts) to (batch,)."""
        table = self.log_table
        self.check_worlds(worlds, len(table))
        rows = torch.arange(len(table), device=table.device)
        return torch.unflatten(table, 1, self.sizes)[rows, *worlds.unbind(1)]

    def label_log_probs(self, program: Program) -> Tensor:
        """log p(y|x) = log Σ_{c: β(c)=y} p(c|x) of every label, shape (batch, labels)."""
        table = self.log_table
        groups = self._circuit(program, table).world_labels
        return log_sum_by_group(table, groups, len(program.labels))

    def label_probs(self, program: Program) -> Tensor:
        """p(y|x) of every label, with no gradient. It is the quick way to the most probable."""
        return self.label_log_probs(program).detach().exp()

    def label_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        """log p(y|x) of one label per example: (batch,) to (batch,)."""
        every = self.label_log_probs(program)
        return every.gather(1, checked_labels(labels, program, every)[:, None])[:, 0]

    def mean_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        """The mean of log p(c|x) over the worlds of each example's label: (batch,) to (batch,)."""
        table = self.log_table
        world_labels = self._circuit(program, table).world_labels
        valid = (world_labels == checked_labels(labels, program, table)[:, None]).to(table.dtype)
        return expected_log(valid / valid.sum(1, keepdim=True), table)

    def _circuit(self, program: Program, like: Tensor) -> Circuit:
        if program.sizes != self.sizes:
            raise NesyError(
                f"the program's concepts have {program.sizes} values, "
                f"but the distribution's have {self.sizes}"
            )
        return circuit(program, like)

    def check_worlds(self, worlds: Tensor, batch: int) -> None:
        """Refuse anything but one world in range for each example."""
        if worlds.shape != (batch, len(self.sizes)) or worlds.dtype != torch.long:
            raise NesyError(
                f"worlds must be torch.long of shape {(batch, len(self.sizes))}, "
                f"not {worlds.dtype} of shape {tuple(worlds.shape)}"
            )
        if ((worlds < 0) | (worlds >= worlds.new_tensor(self.sizes))).any():
            raise NesyError(f"a world is out of range for concepts with {self.sizes} values")


@final
class Factorised(ConceptDistribution):
    """Independent concepts, p(c|x) = Π_i p(c_i|x), from logits of shape (batch, concepts, values).

    Pass `sizes` where concepts differ in their number of values. Only `log_table` lists worlds.
    """

    def __init__(self, logits: Tensor, sizes: Sequence[int] | None = None) -> None:
        if logits.ndim != 3:
            raise NesyError(
                f"logits must have shape (batch, concepts, values), not {tuple(logits.shape)}. "
                "For one logit per bit, use Factorised.from_bits."
            )
        _, concepts, values = logits.shape
        self.sizes = tuple(sizes or [values] * concepts)
        if (len(self.sizes), max(self.sizes)) != (concepts, values):
            raise NesyError(f"logits of shape {tuple(logits.shape)} do not fit sizes {self.sizes}")
        if min(self.sizes) < values:
            unused = torch.arange(values) >= torch.tensor(self.sizes)[:, None]
            logits = logits.masked_fill(unused.to(logits.device), -math.inf)
        self._log_marginals = logits.log_softmax(2)

    @classmethod
    def from_bits(cls, logits: Tensor) -> Factorised:
        """From the logit of each bit being 1, shape (batch, concepts)."""
        return cls(functional.logsigmoid(torch.stack([-logits, logits], -1)))

    @property
    def log_marginals(self) -> Tensor:
        return self._log_marginals

    @property
    def log_table(self) -> Tensor:
        check_listable(self.sizes, "this distribution")
        table = self._log_marginals[:, 0, : self.sizes[0]]
        for concept, size in enumerate(self.sizes[1:], 1):
            table = (table[:, :, None] + self._log_marginals[:, None, concept, :size]).flatten(1)
        return table

    @property
    def mode(self) -> Tensor:
        return self._log_marginals.argmax(2)

    def log_prob(self, worlds: Tensor) -> Tensor:
        self.check_worlds(worlds, len(self._log_marginals))
        return self._log_marginals.gather(2, worlds[:, :, None]).sum((1, 2))

    def label_log_probs(self, program: Program) -> Tensor:
        return self._circuit(program, self._log_marginals).label_log_probs(self._log_marginals)

    def label_probs(self, program: Program) -> Tensor:
        return self._circuit(program, self._log_marginals).label_probs(self.marginals)

    def label_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        own = self._log_marginals
        return self._circuit(program, own).label_log_prob(own, checked_labels(labels, program, own))

    def mean_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        shares = self._circuit(program, self._log_marginals).value_shares
        chosen = shares[checked_labels(labels, program, self._log_marginals)]
        return expected_log(chosen, self._log_marginals)


@final
class Table(ConceptDistribution):
    """Any distribution over worlds, from logits of shape (batch, worlds)."""

    def __init__(self, logits: Tensor, sizes: Sequence[int]) -> None:
        self.sizes = tuple(sizes)
        if logits.shape[1:] != (math.prod(sizes),):
            raise NesyError(
                f"logits must have shape (batch, {math.prod(sizes)}), not {tuple(logits.shape)}"
            )
        self._log_table = logits.log_softmax(1)

    @property
    def log_table(self) -> Tensor:
        return self._log_table


@final
class Mixture(ConceptDistribution):
    """Σ_m π_m p_m(c|x). The logits of π have shape (components,) or (batch, components).

    Without `logits` the components weigh the same.
    """

    def __init__(
        self, components: Sequence[ConceptDistribution], logits: Tensor | None = None
    ) -> None:
        if len({component.sizes for component in components}) != 1:
            raise NesyError("a mixture needs one or more components, all over the same concepts")
        logits = torch.zeros(len(components)) if logits is None else logits
        if logits.ndim not in (1, 2) or logits.shape[-1] != len(components):
            raise NesyError(f"a mixture of {len(components)} components needs as many logits")
        self.components, self.sizes = tuple(components), components[0].sizes
        self._log_weights = logits.log_softmax(-1)

    @property
    def log_table(self) -> Tensor:
        return self._mix([component.log_table for component in self.components])

    @property
    def log_marginals(self) -> Tensor:
        return self._mix([component.log_marginals for component in self.components])

    def log_prob(self, worlds: Tensor) -> Tensor:
        return self._mix([component.log_prob(worlds) for component in self.components])

    def label_log_probs(self, program: Program) -> Tensor:
        return self._mix([component.label_log_probs(program) for component in self.components])

    def label_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        return self._mix([part.label_log_prob(program, labels) for part in self.components])

    def _mix(self, parts: list[Tensor]) -> Tensor:
        stacked = torch.stack(parts, -1)
        weights = self._log_weights.to(stacked).view(-1, *[1] * (stacked.ndim - 2), len(parts))
        return log_sum(stacked + weights, -1)


def checked_labels(labels: Tensor, program: Program, batch: Tensor) -> Tensor:
    """Refuse anything but one label index for each row of `batch`."""
    if labels.shape != (len(batch),) or labels.is_floating_point():
        raise NesyError(
            f"labels must be integers of shape ({len(batch)},), "
            f"not {labels.dtype} of shape {tuple(labels.shape)}"
        )
    labels = labels.long()
    if ((labels < 0) | (labels >= len(program.labels))).any():
        raise NesyError(
            f"labels are indices into program.labels, from 0 to {len(program.labels) - 1}. "
            "program.index(label) converts one."
        )
    return labels
