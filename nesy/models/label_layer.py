"""A β that is learned with the concepts, as in a concept bottleneck model."""

from collections.abc import Callable
from typing import NoReturn, final

import torch
from torch import Tensor, nn
from torch.nn import functional

from nesy.distributions.layered import Layered
from nesy.errors import NesyError, check_choice
from nesy.logic import Program
from nesy.logic.diagrams.chances import check_table
from nesy.logic.diagrams.diagram import Builder
from nesy.logic.program import check_listable
from nesy.settings import HEADS

GAIN = 10.0
"""Logits are this many times the weights, so that few weights keep pace with a whole network."""


@final
class LabelLayer(nn.Module):
    """p(y|c), as a `table` with a row for each world, or `linear` in the one-hot values.

    It takes only the concepts and the labels from the program that it is made for. Give a loss its
    own `program`, as in `losses.semantic(concepts, layer.program, labels)`.
    """

    codes: Tensor | None

    def __init__(self, program: Program, head: str = "table") -> None:
        super().__init__()
        self.check(program)
        check_choice("head", head, HEADS)
        codes = None
        if head == "linear":
            columns = zip(torch.tensor(list(program.worlds())).T, program.sizes, strict=True)
            codes = torch.cat([functional.one_hot(*column) for column in columns], 1).float()
        self.register_buffer("codes", codes, persistent=False)
        rows = program.world_count if codes is None else codes.shape[1]
        # A random table may rule the truth out. One network for both bits of XOR, for example,
        # cannot fit a table that starts as its negation, and stops reading its inputs instead.
        self.weights = nn.Parameter(torch.zeros(rows, len(program.labels)))
        self.program = _Learned(program, self)

    @staticmethod
    def check(program: Program) -> None:
        """Refuse a program with more worlds than the layer can sum over."""
        check_listable(program.sizes, "a learned label layer")
        check_table(program.world_count, len(program.labels))

    def forward(self) -> Tensor:
        """log p(y|c), shape (worlds, labels)."""
        logits = self.weights if self.codes is None else self.codes @ self.weights
        return (GAIN * logits).log_softmax(1)


@final
class WithLabelLayer(nn.Module):
    """A `model` of concepts, whose labels come from `layer`."""

    def __init__(self, model: nn.Module, layer: LabelLayer) -> None:
        super().__init__()
        self.model, self.layer = model, layer

    def forward(self, images: Tensor) -> Layered:
        return Layered(self.model(images), self.layer.program)


class _Learned(Program):
    """A noisy program with an outcome for each world, whose table is the layer's."""

    noisy = True

    def __init__(self, source: Program, log_chances: Callable[[], Tensor]) -> None:
        vars(self).update(vars(source.with_labels(source.labels)))
        self.outcomes = source.with_beta(Builder(source.sizes).tabulate(range(source.world_count)))
        self.log_chances = log_chances

    @property
    def chances(self) -> tuple[tuple[float, ...], ...]:
        return tuple(map(tuple, self.log_chances().exp().tolist()))

    @property
    def within_support(self) -> NoReturn:
        raise NesyError("a learned label layer does not say which worlds are seen")

    __eq__, __hash__ = object.__eq__, object.__hash__
