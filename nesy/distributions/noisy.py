"""Sums over worlds where β gives p(y|c).

The diagram leads each world to a row of the table p(y|c). Given a label, every leaf then has a
weight, where an exact β has one leaf that counts.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from nesy.distributions.exact import Circuit, step_down
from nesy.distributions.logspace import draw, expected_log, log_sum, stack_padded
from nesy.distributions.placement import upload
from nesy.logic import Program

_TINY = -1e4


class NoisyCircuit(Circuit):
    """`labels_of` and `world_labels` give the likeliest label. All else is exact in p(y|c)."""

    def __init__(self, program: Program, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(program, device, dtype)
        self.outcomes = Circuit(program.outcomes, device, dtype)

    @cached_property
    @torch.inference_mode(False)
    def _given(self) -> Tensor:
        table = torch.tensor(self.program.chances, dtype=torch.float64)
        return table.log().to(self.dtype).to(self.device)

    @property
    def log_chances(self) -> Tensor:
        """log p(y|c), shape (outcomes, labels). A learned layer gives it anew at each step."""
        learned: Any = getattr(self.program, "log_chances", None)
        return learned().to(self.dtype) if learned else self._given

    def label_log_prob(self, log_marginals: Tensor, labels: Tensor) -> Tensor:
        return log_sum(self._climb(log_marginals, labels)[0], 2)[:, 0]

    def label_log_probs(self, log_marginals: Tensor) -> Tensor:
        return self._by_label(self.outcomes.label_log_probs(log_marginals))

    @torch.no_grad()
    def label_probs(self, marginals: Tensor) -> Tensor:
        return self.outcomes.label_probs(marginals) @ self.log_chances.exp()

    def table_label_log_probs(self, log_table: Tensor) -> Tensor:
        return self._by_label(self.outcomes.table_label_log_probs(log_table))

    @torch.no_grad()
    def label_shares(self, samples: Tensor) -> Tensor:
        return self.outcomes.label_shares(samples) @ self.log_chances.exp()

    def log_likelihoods(self, labels: Tensor) -> Tensor:
        return self._leaf_weights(labels).index_select(1, self.outcomes.world_labels)

    def log_likelihood(self, worlds: Tensor, labels: Tensor) -> Tensor:
        rows = self.outcomes.labels_of(worlds)
        return self._leaf_weights(labels).gather(1, rows[:, None])[:, 0]

    def posterior_log_marginals(self, log_marginals: Tensor, labels: Tensor) -> Tensor:
        # In a mixture, one component may rule the label out. Its posterior must not be NaN.
        log_marginals = log_marginals.clamp_min(_TINY)
        edges = self._climb(log_marginals, labels)
        reached = -log_sum(edges[0], 2)
        shares = {}
        for onward, (concept, children, width) in zip(
            edges, self.outcomes.downwards(), strict=True
        ):
            shares[concept] = log_sum(reached[:, :, None] + onward, 1)
            reached = step_down(reached, log_marginals[:, concept], children, width)
        return stack_padded([shares[concept] for concept in sorted(shares)])

    @torch.no_grad()
    def posterior_mode(self, log_marginals: Tensor, labels: Tensor) -> Tensor:
        edges = self._climb(log_marginals, labels, torch.amax)
        return self._descend(edges, 1, lambda terms: terms.argmax(2))[:, 0]

    @torch.no_grad()
    def sample(
        self,
        labels: Tensor,
        count: int,
        log_marginals: Tensor | None = None,
        generator: torch.Generator | None = None,
    ) -> Tensor:
        weights = (
            self._even(labels, self.dtype)
            if log_marginals is None
            else log_marginals.clamp_min(_TINY)
        )
        edges = self._climb(weights, labels)
        return self._descend(edges, count, lambda terms: draw(terms, 1, generator)[..., 0])

    @cached_property
    @torch.inference_mode(False)
    def value_shares(self) -> Tensor:
        labels = torch.arange(len(self.program.labels), device=self.device)
        return self.posterior_log_marginals(self._even(labels, self.dtype), labels).exp()

    @cached_property
    @torch.inference_mode(False)
    def log_counts(self) -> Tensor:
        """The entropy of q(c|y) ∝ p(y|c), which for an exact β is log |C_y|."""
        weights = self.log_chances.T + self.outcomes.log_counts
        return log_sum(weights, 1) - expected_log(weights.softmax(1), self.log_chances.T)

    def _leaf_weights(self, labels: Tensor) -> Tensor:
        return self.log_chances.T.index_select(0, upload(labels, self.device))

    def _by_label(self, by_outcome: Tensor) -> Tensor:
        return log_sum(by_outcome[:, :, None] + self.log_chances, 1)

    def _climb(
        self, log_marginals: Tensor, labels: Tensor, add: Callable[[Tensor, int], Tensor] = log_sum
    ) -> list[Tensor]:
        """For each layer, the weight of all that lies on and below each of its edges."""
        below, edges = self._leaf_weights(labels), []
        for concept, children, _ in reversed(list(self.outcomes.downwards())):
            onward = below.index_select(1, children.flatten()).unflatten(1, children.shape)
            edges.append(onward + log_marginals[:, None, concept, : children.shape[1]])
            below = add(edges[-1], 2)
        return edges[::-1]

    def _descend(self, edges: list[Tensor], count: int, pick: Callable[[Tensor], Tensor]) -> Tensor:
        """`count` paths from the root, as worlds of shape (batch, count, concepts)."""
        nodes, values = edges[0].new_zeros(len(edges[0]), count, dtype=torch.long), {}
        for onward, (concept, children, _) in zip(edges, self.outcomes.downwards(), strict=True):
            values[concept] = pick(onward.take_along_dim(nodes[:, :, None], 1))
            nodes = children[nodes, values[concept]]
        return torch.stack([values[concept] for concept in sorted(values)], 2)
