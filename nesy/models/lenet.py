"""LeNet, as in Appendix C of the independence paper."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from nesy.errors import NesyError
from nesy.models.fast_convolution import pooled

FEATURES = 256


def check_pixels(inputs: Tensor) -> None:
    """Refuse whole numbers of a type whose range is anyone's guess."""
    if not inputs.is_floating_point() and inputs.dtype != torch.uint8:
        raise NesyError(f"pixels must be floats, or uint8 from 0 to 255, not {inputs.dtype}")


def classifier(inputs: int, outputs: int) -> nn.Sequential:
    """LeNet's dense layers."""
    return nn.Sequential(
        nn.Linear(inputs, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, outputs)
    )


class LeNetEncoder(nn.Module):
    """Two rounds of 5×5 convolution, 2×2 max-pooling and ReLU: (n, 1, 28, 28) to (n, 256).

    It also reads colour, and other squares whose side is a multiple of 4 from 16.
    """

    stackable = True
    stacked = False
    """Set where the module runs under `torch.vmap`, which has no rule for the CPU's short cut."""

    def __init__(self, channels: int = 1, side: int = 28) -> None:
        super().__init__()
        self.shape = (channels, side, side)
        self.check(self.shape)
        self.features = 16 * (side // 4 - 3) ** 2
        self.first, self.second = nn.Conv2d(channels, 6, 5), nn.Conv2d(6, 16, 5)

    @classmethod
    def for_inputs(cls, sample: Tensor) -> Self:
        """One that reads inputs like `sample`."""
        cls.check(sample.shape[1:])
        check_pixels(sample)
        return cls(*sample.shape[1:3])

    @classmethod
    def bytes_per_pixel(cls, shape: Sequence[int]) -> tuple[int, int]:
        """The memory that it takes to train and to test, as measured."""
        cls.check(shape)
        return 150 + 40 * shape[0], 100 + 35 * shape[0]

    @staticmethod
    def check(shape: Sequence[int]) -> None:
        """Refuse a shape of input that no LeNet reads."""
        if len(shape) != 3 or shape[1] != shape[2] or shape[1] < 16 or shape[1] % 4:
            raise NesyError(
                "LeNet reads images of shape (channels, side, side), with a side that is a "
                f"multiple of 4 from 16, not {tuple(shape)}. Resize them, or pass an encoder."
            )

    def forward(self, images: Tensor) -> Tensor:
        if images.shape[1:] != self.shape:
            raise NesyError(f"LeNet reads images of shape {self.shape}, not {(*images.shape[1:],)}")
        if images.device.type == "cpu" and not self.stacked:
            pixels = images.permute(1, 2, 3, 0).contiguous()
            return pooled(self.second, pooled(self.first, pixels)).flatten(0, 2).T
        for convolution in (self.first, self.second):
            images = functional.max_pool2d(convolution(images), 2).relu()
        return images.flatten(1)
