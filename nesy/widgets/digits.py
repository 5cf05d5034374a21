"""The small digits that a browser trains on."""

import base64
from functools import cache

from torch import Tensor
from torch.nn import functional

from nesy.datasets import mnist

_COUNTS = {"train": 600, "test": 100}


@cache
def shades(value: int) -> dict[str, Tensor]:
    """The first MNIST images of a digit in each split, at 14×14 and in shades from 0 to 15."""
    images = {}
    for split, count in _COUNTS.items():
        pixels, digits = mnist(split)
        small = functional.avg_pool2d(pixels[digits == value][:count].float(), 2)
        images[split] = (small / 17).round().byte()
    return images


def small_digits(value: int) -> dict[str, str]:
    """Those images in base64, with two pixels in a byte."""
    packed = {}
    for split, images in shades(value).items():
        high, low = images.view(-1, 2).T
        packed[split] = base64.b64encode((16 * high + low).numpy().tobytes()).decode()
    return packed
