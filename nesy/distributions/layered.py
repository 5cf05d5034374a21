"""A distribution that brings its own label layer."""

from typing import final

import torch
from torch import Tensor

from nesy.distributions.base import ConceptDistribution
from nesy.logic import Program


@final
class Layered(ConceptDistribution):
    """`inner`, whose labels come through `layer`, whichever program is asked about."""

    def __init__(self, inner: ConceptDistribution, layer: Program) -> None:
        self.inner, self.layer = inner, layer
        self.sizes, self.exact = inner.sizes, inner.exact

    @property
    def log_table(self) -> Tensor:
        return self.inner.log_table

    @property
    def log_marginals(self) -> Tensor:
        return self.inner.log_marginals

    @property
    def mode(self) -> Tensor:
        return self.inner.mode

    def log_prob(self, worlds: Tensor) -> Tensor:
        return self.inner.log_prob(worlds)

    def label_log_probs(self, program: Program) -> Tensor:
        return self.inner.label_log_probs(self.layer)

    def label_probs(self, program: Program) -> Tensor:
        return self.inner.label_probs(self.layer)

    def label_log_prob(self, program: Program, labels: Tensor) -> Tensor:
        return self.inner.label_log_prob(self.layer, labels)

    def _sample(self, n: int, generator: torch.Generator | None) -> Tensor:
        return self.inner.sample(n, generator=generator)

    def _given(self, program: Program, labels: Tensor) -> ConceptDistribution:
        return self.inner._given(self.layer, labels)
