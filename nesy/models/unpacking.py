"""Encoders for inputs of different kinds, which come as the rows of a packed pool."""

from collections.abc import Sequence
from typing import Any, final

import torch
from torch import Tensor, nn
from torch.nn import functional

from nesy.datasets.packed import Medium
from nesy.models.text import TextEncoder
from nesy.models.wiring import Wiring


@final
class Unpacking(Wiring):
    """(batch, inputs, row) to (batch, inputs, features), filled out with zeros to the widest."""

    def __init__(
        self, encoders: Sequence[nn.Module], readers: list[int], media: Sequence[Medium]
    ) -> None:
        nn.ModuleList.__init__(self, encoders)
        self.readers, self.media = readers, tuple(media)

    def forward(self, inputs: Tensor) -> Tensor:
        found = self.read([medium.unpack(inputs[:, i]) for i, medium in enumerate(self.media)])
        width = max(features[0].numel() for features in found)
        rows = [features.flatten(1) for features in found]
        return torch.stack([functional.pad(row, (0, width - row.shape[1])) for row in rows], 1)

    def read(self, inputs: Sequence[Any]) -> list[Tensor]:
        """What each encoder makes of its texts or its tensor."""
        found = []
        for reader, given in zip(self.readers, inputs, strict=True):
            if isinstance(encoder := self[reader], TextEncoder):
                given = encoder.tokenize(given).to(encoder.network.device)
            found.append(encoder(given))
        return found
