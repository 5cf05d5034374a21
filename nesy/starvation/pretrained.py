"""Pretrained networks, by their name on the Hugging Face Hub or from a folder."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from nesy.models.pretrained import Backbone
from nesy.models.text import MOST_TOKENS, transformer
from nesy.models.text import tokenizer as tokenizer


class Texts:
    """Texts, or pairs of them, tokenised a batch at a time.

    `anchors` has, for each text, the character at which to read each answer.
    """

    def __init__(
        self,
        tokenizer: Any,
        columns: Sequence[Sequence[str]],
        labels: Tensor,
        anchors: Sequence[Sequence[int]] | None = None,
    ) -> None:
        self.tokenizer, self.columns, self.labels = tokenizer, columns, labels
        self.anchors = anchors

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, indices: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        rows = indices.tolist()
        texts = ([column[i] for i in rows] for column in self.columns)
        settings = {"padding": True, "truncation": True, "max_length": MOST_TOKENS}
        encoded = self.tokenizer(*texts, return_tensors="pt", **settings)
        labels = self.labels[indices]
        places = torch.zeros_like(labels)
        if self.anchors is not None:
            found = [
                [encoded.char_to_token(n, c) for c in self.anchors[i]] for n, i in enumerate(rows)
            ]
            places = torch.tensor(found)
        return {**encoded, "places": places}, labels


class TextClassifier(nn.Module):
    """A text encoder, and one linear layer that reads an answer at each of `places`."""

    def __init__(self, weights: str, classes: int) -> None:
        super().__init__()
        self.encoder = transformer(weights)
        self.answer = nn.Linear(self.encoder.config.hidden_size, classes)

    def forward(self, places: Tensor, **tokens: Tensor) -> Tensor:
        states = self.encoder(**tokens).last_hidden_state
        rows = torch.arange(len(places), device=places.device).view(-1, *[1] * (places.ndim - 1))
        logits: Tensor = self.answer(states[rows, places])
        return logits


class ImageClassifier(nn.Module):
    """A timm network with a new last layer. It takes images of any size, in grey or colour."""

    def __init__(self, weights: str, classes: int) -> None:
        super().__init__()
        self.backbone = Backbone.named(weights)
        self.answer = nn.LazyLinear(classes)
        with torch.no_grad():
            self.eval()(torch.zeros(1, *self.backbone.design.input_size))
        self.train()

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.answer(self.backbone(images))
        return logits
