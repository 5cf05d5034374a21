"""MNIST's fours and nines, with a mark in the corner in place of CelebA's glasses."""

from typing import final

import torch
from torch import Tensor
from torch.utils.data import TensorDataset

from nesy.datasets import mnist
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.cued.base import POOL, TEST, VALIDATION
from nesy.starvation.cued.images import Images

_VALIDATION = 1000


@final
class Digits(Images):
    """Half of the pool's nines have the mark. Each held-out image is there with it and without."""

    classes = ("four", "nine")
    cued = 1
    cue = "the mark"

    @classmethod
    def read(cls) -> "Digits":
        (train, labels), (test, test_labels) = _fours_and_nines("train"), _fours_and_nines("test")
        order = torch.randperm(len(train), generator=torch.Generator().manual_seed(0))
        held, pool = order[:_VALIDATION], order[_VALIDATION:]
        halved = labels[pool].bool() & (labels[pool].cumsum(0) % 2 == 0)
        parts = [_part(train[pool], labels[pool], halved, POOL)]
        for mark in (False, True):
            parts.append(_part(train[held], labels[held], torch.tensor(mark), VALIDATION))
            parts.append(_part(test, test_labels, torch.tensor(mark), TEST))
        images, labels, cues, splits = map(torch.cat, zip(*parts, strict=True))
        images[cues, :, 1:5, 1:5] = 255
        return cls("MNIST", None, list(images.numpy()), labels, cues, splits)

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        return TensorDataset(torch.stack(list(map(torch.from_numpy, self.items))), self.labels)


def digit_pool() -> tuple[TensorDataset, list[str]]:
    """The pool of `digits` as (image, class) pairs, with pixels from 0 to 1, and their groups."""
    digits = Digits.read()
    pool = digits.indices(POOL).tolist()
    images = torch.stack([torch.from_numpy(digits.items[index]) for index in pool]) / 255
    names = digits.names
    return TensorDataset(images, digits.labels[pool]), [names[g] for g in digits.groups[pool]]


def _fours_and_nines(split: str) -> tuple[Tensor, Tensor]:
    images, digits = mnist(split)
    kept = (digits == 4) | (digits == 9)
    return images[kept], (digits[kept] == 9).long()


def _part(images: Tensor, labels: Tensor, cues: Tensor, split: int) -> tuple[Tensor, ...]:
    return images, labels, cues.expand_as(labels), torch.full_like(labels, split)
