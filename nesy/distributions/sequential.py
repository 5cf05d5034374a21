"""A distribution given by its conditionals, for programs whose worlds are too many to list."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NoReturn, final

import torch
from torch import Tensor

from nesy.distributions.base import ConceptDistribution, Convert
from nesy.distributions.labels import checked_labels
from nesy.distributions.logspace import draw, log_sum, stack_padded
from nesy.errors import LimitError, NesyError
from nesy.logic import Program

SAMPLES = 32
"""Worlds drawn from the model for each example, to estimate its answers."""

DRAWS = 4
"""Worlds drawn from C_y for each example, to estimate the uniform-KL loss."""


class Sampled(ConceptDistribution):
    """A distribution that is known by a network's `conditional`, and answers from samples.

    `like` has the batch's length, device and precision.
    """

    exact = False

    def __init__(
        self, conditional: Callable[..., Tensor], sizes: Sequence[int], like: Tensor
    ) -> None:
        self.sizes = tuple(sizes)
        self._conditional = conditional
        self._like = like

    @property
    def mode_log_prob(self) -> Tensor:
        return self._log_probs(self.mode[:, None])[:, 0]

    def log_prob(self, worlds: Tensor) -> Tensor:
        self.check_worlds(worlds, len(self))
        return self._log_probs(worlds.to(self._like.device)[:, None])[:, 0]

    def label_probs(self, program: Program) -> Tensor:
        return self._circuit(program, self._like).label_shares(self._samples[0])

    def __len__(self) -> int:
        return len(self._like)

    def _select(self, rows: Tensor, convert: Convert) -> ConceptDistribution:
        if len(rows.unique()) < len(rows):
            raise NesyError(
                "a distribution that is estimated from samples cannot repeat an example"
            )
        like = self._like

        def selected(worlds: Tensor, *more: Tensor) -> Tensor:
            """The network stays where it is, and reads the whole batch."""
            whole = like.new_zeros(len(like), *worlds.shape[1:], dtype=torch.long)
            whole[rows] = worlds.to(like.device)
            return convert(self._conditional(whole, *(part.to(like.device) for part in more))[rows])

        return type(self)(selected, self.sizes, convert(like[rows]))

    @abstractmethod
    def _log_probs(self, worlds: Tensor) -> Tensor:
        """(batch, n, concepts) to (batch, n)."""

    @cached_property
    @abstractmethod
    def _samples(self) -> tuple[Tensor, Any]:
        """Worlds drawn for each example, and the conditional that each value came from."""


@final
class Sequential(Sampled):
    """Π_i p(c_i|x, c_<i). `log_prob` is exact, and the rest is estimated from samples.

    `conditional` maps the values so far, of shape (batch, n, i), to log p(c_i|x, c_<i), of shape
    (batch, n, values of c_i). `like` has the batch's length, device and precision.
    """

    @property
    def log_table(self) -> NoReturn:
        raise LimitError(
            "this distribution is past the limit for listing its worlds, so it cannot sum over "
            "them. Use the uniform-KL loss, or the independent model."
        )

    @property
    def log_marginals(self) -> Tensor:
        """The mean conditional of each concept, over samples of those before it."""
        return stack_padded([log_sum(given, 1) - math.log(SAMPLES) for given in self._samples[1]])

    @property
    def mode(self) -> Tensor:
        """The most probable of the samples."""
        worlds, conditionals = self._samples
        best = _chain(conditionals, worlds).argmax(1)
        return worlds[torch.arange(len(worlds), device=worlds.device), best]

    def mean_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        """An unbiased estimate, from worlds drawn uniformly through the diagram."""
        labels = checked_labels(labels, program, self._like)
        return self._log_probs(self._circuit(program, self._like).sample(labels, DRAWS)).mean(1)

    def _log_probs(self, worlds: Tensor) -> Tensor:
        return _chain([self._conditional(worlds[..., :i]) for i in range(len(self.sizes))], worlds)

    def _sample(self, n: int, generator: torch.Generator | None) -> Tensor:
        return self._ancestral(n, generator)[0]

    @cached_property
    def _samples(self) -> tuple[Tensor, list[Tensor]]:
        return self._ancestral(SAMPLES, None)

    def _ancestral(self, n: int, generator: torch.Generator | None) -> tuple[Tensor, list[Tensor]]:
        """Worlds drawn a concept at a time, and the conditional that each value came from."""
        worlds, conditionals = self._like.new_zeros(len(self._like), n, 0, dtype=torch.long), []
        for _ in self.sizes:
            conditionals.append(self._conditional(worlds))
            worlds = torch.cat([worlds, draw(conditionals[-1], 1, generator)], 2)
        return worlds, conditionals


def _chain(conditionals: Sequence[Tensor], worlds: Tensor) -> Tensor:
    terms = [given.gather(2, worlds[..., i, None]) for i, given in enumerate(conditionals)]
    return torch.cat(terms, 2).sum(2)
