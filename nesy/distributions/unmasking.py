"""A distribution whose worlds are made by unmasking their concepts in a random order."""

import math
from functools import cached_property
from typing import final

import torch
from torch import Tensor

from nesy.distributions.factorised import Factorised
from nesy.distributions.logspace import draw, log_sum
from nesy.distributions.sequential import Sampled
from nesy.logic.program import check_listable

MASK = -1
"""In place of a concept's value, while it is masked."""

SAMPLES = 256
"""Worlds drawn for each example, to estimate its answers."""

ORDERS = 8
"""Orders of unmasking over which the probability of a given world is averaged."""

_COPIED = 30.0
"""The logit of an unmasked concept's value. It is finite, so that every loss is."""


@final
class Unmasking(Sampled):
    """The mean over orders σ of Π_i p(c_σ(i)|x, the concepts before it). All of it is estimated.

    `conditional` takes partly masked worlds, (batch, n, concepts), and the concept to read in
    each, (n,). It gives that concept's log probabilities, (batch, n, values).
    """

    def masked(self) -> Tensor:
        """A world for each example with every concept masked, shape (batch, concepts)."""
        return self._like.new_full((len(self._like), len(self.sizes)), MASK, dtype=torch.long)

    def denoised(self, partial: Tensor) -> Factorised:
        """p(c|x, c_t) for one partly masked world an example. Unmasked concepts are copied."""
        places = torch.arange(len(self.sizes), device=partial.device)
        read = self._conditional(partial[:, None].expand(-1, len(places), -1), places)
        values = torch.arange(max(self.sizes), device=partial.device)
        copied = _COPIED * (partial[..., None] == values).to(read)
        return Factorised(read.where(partial[..., None] == MASK, copied), self.sizes)

    @property
    def log_marginals(self) -> Tensor:
        """The mean of the conditionals from which each concept was drawn."""
        return log_sum(self._samples[1], 1) - math.log(SAMPLES)

    @property
    def mode(self) -> Tensor:
        """The commonest of the samples."""
        worlds = self._samples[0]
        alike = worlds.new_ones(len(worlds), SAMPLES, SAMPLES, dtype=torch.bool)
        for values in worlds.unbind(2):
            alike &= values[:, None] == values[..., None]
        return worlds.take_along_dim(alike.sum(2).argmax(1)[:, None, None], 1)[:, 0]

    @cached_property
    def log_table(self) -> Tensor:
        check_listable(self.sizes, "this distribution")
        worlds = self._worlds(torch.arange(math.prod(self.sizes), device=self._like.device))
        return self._log_probs(worlds.expand(len(self._like), -1, -1))

    def _log_probs(self, worlds: Tensor) -> Tensor:
        """Every world has the same orders, so they sum to 1."""
        count, chains = worlds.shape[1], []
        for order in self._fixed_orders:
            turns, chain = order.argsort(), self._like.new_zeros(worlds.shape[:2])
            for turn, places in enumerate(order[:, None].expand(-1, count)):
                read = self._conditional(worlds.masked_fill(turns >= turn, MASK), places)
                values = worlds.take_along_dim(places[None, :, None], 2)
                chain = chain + read.gather(2, values)[..., 0]
            chains.append(chain)
        return log_sum(torch.stack(chains), 0) - math.log(ORDERS)

    def _sample(self, n: int, generator: torch.Generator | None) -> Tensor:
        return self._unmask(self._orders(n, generator), generator)[0]

    @cached_property
    def _samples(self) -> tuple[Tensor, Tensor]:
        return self._unmask(self._balanced_orders(SAMPLES), None)

    @cached_property
    def _fixed_orders(self) -> Tensor:
        return self._balanced_orders(ORDERS)

    def _orders(self, n: int, generator: torch.Generator | None = None) -> Tensor:
        device = self._like.device
        return torch.rand(n, len(self.sizes), generator=generator, device=device).argsort(1)

    def _balanced_orders(self, n: int) -> Tensor:
        """Each order comes with its reverse, which takes noise out of the estimates."""
        orders = self._orders(n // 2)
        return torch.cat([orders, orders.flip(1)])

    def _unmask(self, orders: Tensor, generator: torch.Generator | None) -> tuple[Tensor, Tensor]:
        """A world for each order, and the conditional that each of its values came from."""
        worlds, conditionals = self.masked()[:, None].expand(-1, len(orders), -1), []
        for places in orders.T:
            conditionals.append(self._conditional(worlds, places))
            index = places[:, None].expand(len(worlds), -1, -1)
            worlds = worlds.scatter(2, index, draw(conditionals[-1], 1, generator))
        turns = orders.argsort(1)[None, :, :, None]
        return worlds, torch.stack(conditionals, 2).take_along_dim(turns, 2)
