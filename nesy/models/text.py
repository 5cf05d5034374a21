"""A Hugging Face text model as an encoder, by its name on the Hub or from a folder."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any, final

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nesy.logic import NesyError
from nesy.models.pretrained import loading, require

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MOST_TOKENS = 128
"""Longer texts are cut."""

_PADDING = -1
_TOGETHER = 16


def tokenizer(name: str) -> Any:
    transformers = require("transformers")
    with loading(name) as source:
        return transformers.AutoTokenizer.from_pretrained(source, padding_side="right")


def transformer(name: str) -> Any:
    transformers = require("transformers")
    transformers.utils.logging.disable_progress_bar()
    with loading(name) as source:
        return transformers.AutoModel.from_pretrained(source, use_safetensors=True).float()


@final
class TextEncoder(nn.Module):
    """The mean of a text's token states: from what `tokenize` gives to (texts, width)."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        super().__init__()
        self.network, self.tokenizer = network, tokenizer
        self.width: int = network.config.hidden_size

    @classmethod
    def named(cls, name: str = MINILM) -> TextEncoder:
        """From a name on the Hub, or from a folder."""
        with torch.random.fork_rng([]):
            return cls(transformer(name), tokenizer(name)).eval()

    def tokenize(self, texts: Sequence[str]) -> Tensor:
        """Shape (texts, tokens of the longest), with −1 after each text's end."""
        found = self.tokenizer(list(texts), truncation=True, max_length=MOST_TOKENS).input_ids
        return pad_sequence(list(map(torch.tensor, found)), True, _PADDING)

    def forward(self, tokens: Tensor) -> Tensor:
        return _means(self.network, "input_ids", tokens.clamp_min(0), tokens != _PADDING)

    def cut(self, tuned: int) -> tuple[nn.Module, nn.Module]:
        """The same encoder in two parts, of which the second has the last `tuned` layers."""
        if not hasattr(getattr(self.network, "encoder", None), "layer"):
            raise NesyError(f"{self.network.name_or_path} does not have the layers of a BERT")
        early, late = copy.deepcopy(self.network), copy.deepcopy(self.network)
        early.encoder.layer = early.encoder.layer[:-tuned]
        late.encoder.layer = late.encoder.layer[-tuned:]
        late.embeddings, late.pooler = _AsGiven(), None
        return _EarlyLayers(early), _LateLayers(late)


class _EarlyLayers(nn.Module):
    """From tokens to their states, (texts, tokens, width), which are 0 after a text's end."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor) -> Tensor:
        states = torch.zeros(*tokens.shape, self.network.config.hidden_size, device=tokens.device)
        for rows, some in _read(self.network, "input_ids", tokens.clamp_min(0), tokens != _PADDING):
            states[rows, : some.shape[1]] = some
        return states


class _LateLayers(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, states: Tensor) -> Tensor:
        return _means(self.network, "inputs_embeds", states, states.any(2))


class _AsGiven(nn.Module):
    def forward(self, inputs_embeds: Tensor, **_: Any) -> Tensor:
        return inputs_embeds


def _read(network: Any, key: str, inputs: Tensor, mask: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Some rows at a time, and their states. Texts of like length go together, to save padding."""
    lengths = mask.sum(1)
    for rows in lengths.argsort(stable=True).split(_TOGETHER):
        kept = rows, slice(int(lengths[rows].max()))
        output = network(**{key: inputs[kept]}, attention_mask=mask[kept].long())
        yield rows, output.last_hidden_state * mask[kept][:, :, None]


def _means(network: Any, key: str, inputs: Tensor, mask: Tensor) -> Tensor:
    rows, states = zip(*_read(network, key, inputs, mask), strict=True)
    sums = torch.cat([some.sum(1) for some in states])[torch.cat(rows).argsort()]
    return sums / mask.sum(1, keepdim=True)
