"""MultiNLI (Williams et al., 2018), from the user's own file, with negation words as the cue."""

import hashlib
import re
import zlib
from itertools import chain
from pathlib import Path
from typing import final

import torch
from torch import Tensor, nn
from torch.utils.data import TensorDataset

from nesy.errors import NesyError, did_you_mean
from nesy.models import TextEncoder
from nesy.starvation import pretrained
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION, Source
from nesy.tables.reading import read_table
from nesy.training.freezing import frozen_features

NEGATION = re.compile(r"\b(no|never|nobody|nothing)\b", re.IGNORECASE)
"""The words of Sagawa et al. (2020), looked for in the hypothesis."""

_CLASSES, _CUED = ("entailment", "neutral", "contradiction"), 2
_COLUMNS = {
    "premise": ("sentence1", "premise", "prem"),
    "hypothesis": ("sentence2", "hypothesis", "hyp"),
    "label": ("gold_label", "label"),
}


@final
class Pairs(Source):
    """Premises repeat, so each premise goes to one split with all its pairs."""

    @classmethod
    def read(cls, path: Path) -> "Pairs":
        if path.is_dir():
            raise NesyError(f"{path} is a folder. Name one file, such as multinli_1.0_train.jsonl.")
        table = read_table(path, chain(*_COLUMNS.values()))
        *texts, classes = (table.column(*names) for names in _COLUMNS.values())
        rows = zip(*map(table.cells, texts), table.read(classes, cls._label, object), strict=True)
        found = set()
        for row, (premise, hypothesis, label) in enumerate(rows):
            if label is None:
                continue
            if not (premise and hypothesis):
                raise table.fault(row, f"the {'hypothesis' if premise else 'premise'} is empty")
            found.add((" ".join(premise.split()), " ".join(hypothesis.split()), label))
        pairs = sorted(found)
        if not pairs:
            raise NesyError(f"no pair in {path} has a label")
        labels = torch.tensor([label for *_, label in pairs])
        items = [(premise, hypothesis) for premise, hypothesis, _ in pairs]
        cues = torch.tensor([bool(NEGATION.search(hypothesis)) for _, hypothesis in items])
        # Training may not see a pair that breaks the rule, and they are rare: test on them all.
        breaking = {items[i][0] for i in (cues & (labels != _CUED)).nonzero().flatten().tolist()}
        splits = torch.tensor([_split(premise, premise in breaking) for premise, _ in items])
        checksum = hashlib.sha256(repr(pairs).encode()).hexdigest()[:16]
        return cls(
            *(f"{path.name}, {len(pairs):,} pairs", checksum, items, labels, cues, splits),
            classes=_CLASSES,
            cue="negation",
            cued=_CUED,
            library="transformers",
        )

    @staticmethod
    def _label(cell: str) -> int | None:
        if cell == "-":  # MultiNLI's mark for a pair on which its annotators did not agree.
            return None
        if cell.lower() in _CLASSES:
            return _CLASSES.index(cell.lower())
        hint = did_you_mean(cell, _CLASSES)
        if cell.lstrip("-").isdecimal():
            hint = " Data sets number the classes in different orders, so write their names."
        message = f"a label is {', '.join(_CLASSES)}, or - for none, not {cell[:30]!r}.{hint}"
        raise NesyError(message)

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        premises, hypotheses = zip(*self.items, strict=True)
        weights = str(config.weights)
        if config.recipe == "paper":
            tokenizer = pretrained.tokenizer(weights)
            return pretrained.Texts(tokenizer, (premises, hypotheses), self.labels)
        rows = {text: row for row, text in enumerate(sorted({*premises, *hypotheses}))}
        features = frozen_features(TextEncoder.named(weights).to(device), tuple(rows), progress)
        vectors = nn.functional.normalize(features[[rows[text] for text in premises + hypotheses]])
        return TensorDataset(torch.stack(vectors.chunk(2), 1), self.labels)

    def small_network(self, config: Config, examples: Examples) -> nn.Module:
        return _Head(examples[torch.tensor([0])][0].shape[2], len(self.classes))


class _Head(nn.Module):
    """Reads two sentence vectors, their distance and their product, as in InferSent."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4 * width, 64), nn.ReLU(), nn.Linear(64, classes))

    def forward(self, vectors: Tensor) -> Tensor:
        # The vectors have length 1. Scaled so, their entries are about 1, as a layer expects.
        u, v = (vectors * vectors.shape[2] ** 0.5).unbind(1)
        logits: Tensor = self.layers(torch.cat([u, v, (u - v).abs(), u * v], 1))
        return logits


def _split(premise: str, held_out: bool) -> int:
    lot = zlib.crc32(premise.casefold().encode()) % (3 if held_out else 15)
    return (VALIDATION, TEST, TEST)[lot] if lot < 3 else POOL
