"""MNIST, read from the files that ship with the project."""

import gzip
import zlib
from functools import cache

import torch
from torch import Tensor

from nesy.datasets.shipped import data_folder
from nesy.errors import NesyError, check_choice

DIGITS = 10
_PREFIXES = {"train": "train", "test": "t10k"}


@cache
def mnist(split: str) -> tuple[Tensor, Tensor]:
    """The images of "train" or "test" as bytes, shape (n, 1, 28, 28), and their digits."""
    check_choice("split", split, _PREFIXES)
    images = _read(f"{_PREFIXES[split]}-images-idx3-ubyte.gz", header=16)
    digits = _read(f"{_PREFIXES[split]}-labels-idx1-ubyte.gz", header=8)
    return images.view(-1, 1, 28, 28), digits.long()


def _read(name: str, header: int) -> Tensor:
    path = data_folder() / "mnist" / name
    try:
        content = bytearray(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, zlib.error) as error:
        raise NesyError(f"cannot read {path} ({error}). Install the project again.") from None
    return torch.frombuffer(content, dtype=torch.uint8, offset=header)
