"""CelebA (Liu et al., 2015), from the user's copy: its Male attribute, with glasses as the cue."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, final

import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.utils.data import TensorDataset
from torchvision.datasets import CelebA
from torchvision.transforms.functional import pil_to_tensor
from tqdm.auto import tqdm

from nesy.logic import NesyError
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.cued.images import Images

_ATTRIBUTES, _PARTITION = "list_attr_celeba.txt", "list_eval_partition.txt"
_IMAGES = "img_align_celeba"
_LAYOUT = f"CelebA's folder holds {_ATTRIBUTES}, {_PARTITION}, and the unzipped {_IMAGES}/."


@final
class Faces(Images):
    """The official partition gives the three splits. Items are the images' paths."""

    classes = ("female", "male")
    cued = 1
    cue = "glasses"

    @classmethod
    def read(cls, folder: Path) -> "Faces":
        folder = folder / "celeba" if (folder / "celeba").is_dir() else folder
        if not folder.is_dir():
            raise NesyError(f"no such folder: {folder}. {_LAYOUT}")
        for name in (_ATTRIBUTES, _PARTITION, _IMAGES):
            if not (folder / name).exists():
                raise NesyError(f"{folder} has no {name}. {_LAYOUT}")
        lists = _Lists(folder, "all")
        if missing := [name for name in ("Male", "Eyeglasses") if name not in lists.attr_names]:
            raise NesyError(
                f"{folder / _ATTRIBUTES} has no column {missing[0]!r} on its second line. "
                f"Use the official file. Its columns are: {', '.join(lists.attr_names)}."
            )
        labels, cues = (lists.attr[:, lists.attr_names.index(n)] for n in ("Male", "Eyeglasses"))
        splits = lists.tables[_PARTITION].data[:, 0]
        present = {path.name for path in (folder / _IMAGES).iterdir()}
        if absent := [name for name in lists.filename if name not in present]:
            raise NesyError(
                f"{folder / _IMAGES} lacks {len(absent):,} of the listed images, such as "
                f"{absent[0]}. Unzip {_IMAGES}.zip there in full."
            )
        content = repr((lists.filename, labels.tolist(), cues.tolist(), splits.tolist()))
        checksum = hashlib.sha256(content.encode()).hexdigest()[:16]
        paths = [folder / _IMAGES / name for name in lists.filename]
        description = f"CelebA's layout, {len(paths):,} images"
        return cls(description, checksum, paths, labels, cues.bool(), splits)

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        if config.weights:
            return _OnDisk(self.items, self.labels)
        paths = tqdm(self.items, "reading", leave=False, disable=not progress)
        return TensorDataset(torch.stack([_face(path, "L", 28) for path in paths]), self.labels)


class _Lists(CelebA):  # type: ignore[misc]
    """torchvision's reader, for any copy or subset in the official layout, and only two lists."""

    base_folder = ""

    def _check_integrity(self) -> bool:
        self.tables: dict[str, Any] = {}
        return True

    def _load_csv(self, filename: str, header: int | None = None) -> Any:
        if filename not in (_ATTRIBUTES, _PARTITION):
            return self.tables[_PARTITION]
        path, allowed = Path(self.root) / filename, (-1, 1) if header else (0, 1, 2)
        try:
            table = super()._load_csv(filename, header)
        except (OSError, ValueError, IndexError) as error:
            raise NesyError(
                f"cannot read {path} ({error}). Use the official file: spaces between its "
                "values, and no blank lines."
            ) from None
        width = len(list(filter(None, table.header))) if header else 1
        if table.data.shape[1:] != (width,) or not set(table.data.unique().tolist()) <= {*allowed}:
            raise NesyError(
                f"each row of {path} must have an image's name and {width} of the values "
                f"{allowed}, with spaces between them. Use the official file."
            )
        if header and table.index != self.tables[_PARTITION].index:
            raise NesyError(f"{path} and {_PARTITION} must list the same images, in one order")
        self.tables[filename] = table
        return table


class _OnDisk:
    on_disk = True

    def __init__(self, paths: Sequence[Path], labels: Tensor) -> None:
        self.paths, self.labels = paths, labels

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        faces = [_face(self.paths[index], "RGB", 178) for index in indices.tolist()]
        return torch.stack(faces), self.labels[indices]


def _face(path: Path, mode: str, side: int) -> Tensor:
    """The square in the middle of the image."""
    try:
        with Image.open(path) as image:
            face: Tensor = pil_to_tensor(ImageOps.fit(image.convert(mode), (side, side)))
    except OSError as error:
        raise NesyError(f"cannot read the image {path} ({error}). Unzip it again.") from None
    return face
