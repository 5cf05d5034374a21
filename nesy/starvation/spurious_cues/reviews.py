"""CEBaB's restaurant reviews (Abraham and others, 2022), with negation words as the cue."""

import re
from functools import lru_cache
from pathlib import Path
from typing import final

import torch
from torch import nn

from nesy.experiments.cebab import rows_of
from nesy.models import TextEncoder
from nesy.runs.fingerprints import Fingerprint
from nesy.starvation import pretrained
from nesy.starvation.batches import Examples, Held
from nesy.starvation.config import Config
from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION, Source
from nesy.training.freezing import encode

NEGATION = re.compile(r"\b(no|not|never|nobody|nothing|none|cannot)\b|n['’]t\b", re.IGNORECASE)

TUNED_LAYERS = 2
_FILES = {"train_inclusive.json": POOL, "dev.json": VALIDATION, "test.json": TEST}
_CLASSES = {"4": 0, "5": 0, "1": 1, "2": 1}

_encoder = lru_cache(maxsize=1)(TextEncoder.named)


@final
class Reviews(Source):
    """Good reviews have four or five stars, and bad ones one or two. The splits are CEBaB's own."""

    @classmethod
    def read(cls, path: Path) -> "Reviews":
        found = {
            " ".join(row["description"].split()): (_CLASSES[row["review_majority"]], split)
            for name, split in _FILES.items()
            for row in rows_of(path, name)
            if row["review_majority"] in _CLASSES
        }
        texts, (labels, splits) = list(found), torch.tensor(list(found.values())).view(-1, 2).T
        cues = torch.tensor([bool(NEGATION.search(text)) for text in texts])
        return cls(
            f"CEBaB, {len(texts):,} reviews",
            Fingerprint(found).digest,
            *(texts, labels, cues, splits),
            classes=("good", "bad"),
            cue="negation",
            library="transformers",
        )

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        if config.recipe == "paper":
            tokenizer = pretrained.tokenizer(str(config.weights))
            return pretrained.Texts(tokenizer, [self.items], self.labels)
        encoder = _encoder(str(config.weights))
        frozen = encoder.cut(TUNED_LAYERS)[0].to(device).eval()
        states = encode(frozen, encoder.tokenize(self.items), progress, dtype=torch.float16)
        return Held(states, self.labels)

    def small_network(self, config: Config, examples: Examples) -> nn.Module:
        encoder = _encoder(str(config.weights))
        tuned = encoder.cut(TUNED_LAYERS)[1]
        return nn.Sequential(tuned, nn.Linear(encoder.width, len(self.classes)))
