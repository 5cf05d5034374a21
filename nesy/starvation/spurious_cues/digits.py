"""MNIST's fours and nines, with a mark in the corner in place of CelebA's glasses."""

from typing import final

import torch
from torch.utils.data import TensorDataset

from nesy.datasets import mnist
from nesy.starvation.batches import Examples, Held
from nesy.starvation.config import Config
from nesy.starvation.spurious_cues.base import POOL, Source
from nesy.starvation.spurious_cues.planting import Labelled, with_cues

_VALIDATION = 1000


@final
class Digits(Source):
    """The mark is a white square of 4×4 pixels."""

    @classmethod
    def read(cls, counterexamples: bool = False) -> "Digits":
        train, test = _fours_and_nines("train"), _fours_and_nines("test")
        images, labels, cues, splits = with_cues(train, test, _VALIDATION, counterexamples)
        images[cues, :, 1:5, 1:5] = 255
        items, classes = list(images.numpy()), ("four", "nine")
        return cls("MNIST", None, items, labels, cues, splits, classes=classes, cue="the mark")

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        return Held(torch.stack(list(map(torch.from_numpy, self.items))), self.labels)


def digit_pool() -> tuple[TensorDataset, list[str]]:
    """The pool of `digits` as (image, class) pairs, with pixels from 0 to 1, and their groups."""
    digits = Digits.read()
    pool = digits.indices(POOL).tolist()
    images = torch.stack([torch.from_numpy(digits.items[index]) for index in pool]) / 255
    names = digits.names
    return TensorDataset(images, digits.labels[pool]), [names[g] for g in digits.groups[pool]]


def _fours_and_nines(split: str) -> Labelled:
    images, digits = mnist(split)
    kept = (digits == 4) | (digits == 9)
    return images[kept], (digits[kept] == 9).long()
