"""CelebA (Liu et al., 2015), from the user's copy: its Male attribute, with glasses as the cue."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import final

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from tqdm.auto import tqdm

from nesy.datasets.streamed import Streamed
from nesy.errors import NesyError
from nesy.logic.spelling import shown
from nesy.starvation.batches import Examples, Held
from nesy.starvation.config import Config
from nesy.starvation.spurious_cues.base import Source
from nesy.tables.published import CELEBA_ATTRIBUTES, CELEBA_IMAGES, CELEBA_PARTITION
from nesy.tables.reading import read_table
from nesy.tables.sides import read_sides

_SIDE = 178
_LAYOUT = (
    f"CelebA's folder holds {CELEBA_ATTRIBUTES}, {CELEBA_PARTITION}, "
    f"and the unzipped {CELEBA_IMAGES}/."
)


@final
class Faces(Source):
    """The official partition gives the three splits. Items are the images' paths."""

    @classmethod
    def read(cls, folder: Path) -> "Faces":
        folder = folder / "celeba" if (folder / "celeba").is_dir() else folder
        if not folder.is_dir():
            raise NesyError(f"no such folder: {folder}. {_LAYOUT}")
        for name in (CELEBA_ATTRIBUTES, CELEBA_PARTITION, CELEBA_IMAGES):
            if not (folder / name).exists():
                raise NesyError(f"{folder} has no {name}. {_LAYOUT}")
        try:
            table = read_table(folder / CELEBA_ATTRIBUTES, ["Male", "Eyeglasses", "image_id"])
            labels, cues = (
                table.read(table.column(n), _bit).tolist() for n in ("Male", "Eyeglasses")
            )
            names = table.cells(table.column("image_id"))
            splits = read_sides(table, [table.column("partition")]).tolist()
        except NesyError as error:
            raise NesyError(f"{error}\nUse CelebA's official files.") from None
        present = {path.name for path in table.root.iterdir()}
        if absent := [name for name in names if name not in present]:
            raise NesyError(
                f"{table.root} lacks {len(absent):,} of the listed images, such as "
                f"{absent[0]}. Unzip {CELEBA_IMAGES}.zip there in full."
            )
        checksum = hashlib.sha256(repr((names, labels, cues, splits)).encode()).hexdigest()[:16]
        return cls(
            *(f"CelebA's layout, {len(names):,} images", checksum),
            [table.root / name for name in names],
            *(torch.tensor(labels), torch.tensor(cues).bool(), torch.tensor(splits)),
            classes=("female", "male"),
            cue="glasses",
        )

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        if config.weights:
            shape = torch.Size((len(self.items), 3, _SIDE, _SIDE))
            on_disk = Streamed(partial(_colour_faces, self.items), shape, torch.arange(shape[0]))
            return Held(on_disk, self.labels)
        paths = tqdm(self.items, "reading", leave=False, disable=not progress)
        return Held(torch.stack([_face(path, "L", 28) for path in paths]), self.labels)


def _bit(cell: str) -> int:
    if cell not in ("-1", "1"):
        raise NesyError(f"an attribute is -1 or 1, not {shown(cell)}")
    return int(cell == "1")


def _colour_faces(paths: Sequence[Path], indices: list[int]) -> Tensor:
    return torch.stack([_face(paths[index], "RGB", _SIDE) for index in indices])


def _face(path: Path, mode: str, side: int) -> Tensor:
    """The square in the middle of the image."""
    try:
        with Image.open(path) as image:
            face = np.array(ImageOps.fit(image.convert(mode), (side, side)))
    except OSError as error:
        raise NesyError(f"cannot read the image {path} ({error}). Unzip it again.") from None
    return torch.from_numpy(face).view(side, side, -1).permute(2, 0, 1)
