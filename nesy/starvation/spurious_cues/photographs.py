"""CIFAR-10's cars and trucks (Krizhevsky, 2009), with a faint red line as the cue."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, final

import numpy as np
import torch
from torch import Tensor, nn

from nesy.datasets import read_images
from nesy.errors import NesyError
from nesy.models import Backbone
from nesy.runs.fingerprints import Fingerprint
from nesy.starvation.batches import Examples, Held
from nesy.starvation.config import Config
from nesy.starvation.spurious_cues.base import Source
from nesy.starvation.spurious_cues.planting import Labelled, with_cues
from nesy.tables.image_files import image_files
from nesy.training.encoders import load_encoder
from nesy.training.freezing import encode

STRENGTH = 0.5
"""How much of the line's colour is blended in."""

SIDE, ENLARGED = 32, 64
_VALIDATION = 500
_FOLDERS = (("truck", "trucks"), ("automobile", "car", "cars"))
_LAYOUT = "It needs train/ and test/, each with automobile/ and truck/, or cifar-10-batches-py/."


@final
class Photographs(Source):
    """In the small recipe, a ResNet's first stage reads each picture once. The next two train."""

    @classmethod
    def read(cls, folder: Path | None, counterexamples: bool) -> "Photographs":
        """From folders of pictures, or through torchvision. With no folder, it downloads them."""
        if folder is not None and folder.name == "cifar-10-batches-py":
            folder = folder.parent
        if folder is None or (folder / "cifar-10-batches-py").is_dir():
            name, (train, test) = "CIFAR-10", (_official(folder, side) for side in (True, False))
        else:
            name, (train, test) = "a folder", (_pictures(folder, s) for s in ("train", "test"))
        held = min(_VALIDATION, len(train[0]) // 4)
        images, labels, cues, splits = with_cues(train, test, held, counterexamples)
        images[cues] = with_line(images[cues])
        description = f"{name}, {len(train[0]) + len(test[0]):,} photographs"
        found = (Fingerprint([images, labels]).digest, list(images.numpy()), labels, cues, splits)
        return cls(description, *found, classes=("truck", "car"), cue="the line")

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        images = torch.from_numpy(np.stack(self.items))
        if config.recipe == "paper":
            return Held(images, self.labels)
        backbone, stages = _resnet(config)
        early = nn.Sequential(*stages[: stages.index(backbone.network.layer2)])
        # The recipe's own enlargement, whatever the weights.
        shape = (3, ENLARGED, ENLARGED)
        design = replace(backbone.design, input_size=shape, interpolation="bilinear")
        frozen = Backbone(design, copy.deepcopy(early)).to(device).eval()
        return Held(encode(frozen, images, progress, dtype=torch.float16), self.labels)

    def small_network(self, config: Config, examples: Examples) -> nn.Module:
        resnet: Any = _resnet(config)[0].network
        tuned = copy.deepcopy([resnet.layer2, resnet.layer3[0]])
        width = resnet.feature_info[3]["num_chs"]
        head = (nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, len(self.classes)))
        model: nn.Module = nn.Sequential(*tuned, *head).to(memory_format=torch.channels_last)
        return model


def with_line(images: Tensor) -> Tensor:
    """Bytes of shape (n, 3, side, side), with a red line one pixel wide down the middle."""
    lined, middle = images.clone(), images.shape[3] // 2
    red = torch.tensor([255.0, 0, 0])[:, None]
    lined[..., middle] = images[..., middle].float().lerp(red, STRENGTH).round().byte()
    return lined


def _resnet(config: Config) -> tuple[Backbone, list[Any]]:
    backbone = load_encoder(str(config.weights))
    if not all(hasattr(backbone.network, stage) for stage in ("layer2", "layer3")):
        raise NesyError(f"this task tunes two stages of a ResNet, and {config.weights} has none")
    return backbone, list(backbone.network.children())


def _pictures(folder: Path, split: str) -> Labelled:
    piles = []
    for names in _FOLDERS:
        places = (p for p in folder.glob("*/*") if p.parent.name.casefold() == split)
        place = next((p for p in places if p.name.casefold() in names), None)
        if place is None or not (files := sorted(image_files(place))):
            raise NesyError(f"{folder} has no pictures in {split}/{names[0]}. {_LAYOUT}")
        piles.append(read_images(files, SIDE, channels=3))
    return torch.cat(piles), torch.arange(2).repeat_interleave(torch.tensor([*map(len, piles)]))


def _official(folder: Path | None, train: bool) -> Labelled:
    """torchvision checks each file against its published checksum before it opens it."""
    from torchvision.datasets import CIFAR10

    try:
        data = CIFAR10(folder or torch.hub.get_dir(), train, download=folder is None)
    except (OSError, RuntimeError) as error:
        raise NesyError(
            f"torchvision cannot get CIFAR-10 ({error}). Give a folder as --data. {_LAYOUT}"
        ) from None
    classes = torch.tensor(data.targets)
    trucks, cars = (classes == data.class_to_idx[names[0]] for names in _FOLDERS)
    kept = trucks | cars
    return torch.from_numpy(data.data).permute(0, 3, 1, 2)[kept], cars[kept].long()
