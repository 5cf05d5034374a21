"""Reading a user's image files into one tensor."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from torch import Tensor
from tqdm.auto import tqdm

from nesy.logic import LimitError, NesyError, limits
from nesy.logic.errors import check_whole

SIDE = 28
# Under what is transparent. Black ink would vanish on black, and white ink on white.
_BACKDROP = (128, 128, 128, 255)


def read_images(
    paths: Sequence[Path],
    size: int | tuple[int, int] = SIDE,
    *,
    channels: int | None = None,
    place: Callable[[int], str] | None = None,
    progress: bool = False,
) -> Tensor:
    """Bytes of shape (images, channels, height, width). Each image is stretched to `size`.

    `channels` is 3 if any image has colour, and otherwise 1. `place` says, in an error, where the
    image with an index was named.
    """
    sides = size if isinstance(size, tuple) else (size, size)
    height, width = (check_whole("the image size", side, 1, 4096) for side in sides)
    if (needed := len(paths) * height * width * 3) > limits.IMAGE_BYTES:
        raise LimitError(
            f"{len(paths):,} images of {height}×{width} take {needed / 1e9:.1f} GB, past the limit "
            f"of {limits.IMAGE_BYTES / 1e9:g} GB. Use a smaller image size, or fewer images."
        )
    pixels = np.empty((len(paths), height, width, 3), np.uint8)
    coloured = channels == 3
    for index, path in enumerate(tqdm(paths, "reading", leave=False, disable=not progress)):
        try:
            image = _resized(path, (width, height))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            where = f"{place(index)}: " if place else ""
            raise NesyError(f"{where}cannot read the image {path}: {_cause(error)}") from None
        pixels[index] = np.asarray(image.convert("L").convert("RGB") if channels == 1 else image)
        coloured = coloured or bool((pixels[index] != pixels[index, :, :, :1]).any())
    return torch.from_numpy(pixels[..., : 3 if coloured else 1]).permute(0, 3, 1, 2).contiguous()


def first_copies(pool: Tensor) -> Tensor:
    """For each entry of `pool`, the index of the first that equals it."""
    firsts: dict[bytes, int] = {}
    rows = pool.reshape(len(pool), -1).contiguous().view(torch.uint8).numpy()
    digests = (hashlib.blake2b(row, digest_size=16).digest() for row in rows)
    return torch.tensor([firsts.setdefault(digest, index) for index, digest in enumerate(digests)])


def _resized(path: Path, size: tuple[int, int]) -> Image.Image:
    with Image.open(path) as file:
        file.draft(None, (2 * max(size),) * 2)
        image = ImageOps.exif_transpose(file)
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow clips deep images to 255, where it should scale them.
        deep = np.asarray(image, np.float32)
        white = 65535 if image.mode.startswith("I;16") or deep.max() > 255 else 255
        white = 1 if image.mode == "F" and deep.max() <= 1 else white
        image = Image.fromarray((deep * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, _BACKDROP)
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return image.convert("RGB").resize(size, Image.Resampling.BILINEAR)


def _cause(error: Exception) -> str:
    if isinstance(error, UnidentifiedImageError):
        return "it is damaged, or not an image"
    return str(getattr(error, "strerror", None) or error).lower()
