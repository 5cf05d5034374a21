"""LeNet, as in Appendix C of the independence paper."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from nesy.errors import NesyError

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
            return _pooled(self.second, _pooled(self.first, pixels)).flatten(0, 2).T
        for convolution in (self.first, self.second):
            images = functional.max_pool2d(convolution(images), 2).relu()
        return images.flatten(1)


def _pooled(convolution: nn.Conv2d, pixels: Tensor) -> Tensor:
    """Convolution, pooling and ReLU on (channels, side, side, n), as one matrix product.

    CPU convolution kernels are built for many channels, and LeNet has 1 and 6. Each pooled output
    depends on one 6×6 patch, in which the 5×5 filter has four places. So multiply every patch by
    the four shifted filters and take the largest. With the batch last, every copy is contiguous.
    """
    channels, side, _, count = pixels.shape
    rows, shifts = _layout(channels, side)
    patches = pixels.flatten(0, 2).index_select(0, rows).view(channels * 36, -1)
    filters = convolution.weight.reshape(-1, 25) @ shifts.to(convolution.weight.dtype)
    shape = (convolution.out_channels, side // 2 - 2, side // 2 - 2, count)
    largest: Tensor = _Largest.apply((filters.view(-1, channels * 36) @ patches).view(4, *shape))
    return (largest + cast(Tensor, convolution.bias).view(-1, 1, 1, 1)).relu_()


@cache
@torch.inference_mode(False)
def _layout(channels: int, side: int) -> tuple[Tensor, Tensor]:
    """Which pixels make up each patch, and the (4, 25, 36) map that shifts a filter within one."""
    grid = torch.arange(channels * side * side, device="cpu").view(channels, side, side)
    rows = grid.unfold(1, 6, 2).unfold(2, 6, 2).permute(0, 3, 4, 1, 2).flatten()
    taps = torch.eye(25, device="cpu").view(25, 5, 5)
    shifts = [functional.pad(taps, (x, 1 - x, y, 1 - y)) for y in (0, 1) for x in (0, 1)]
    return rows, torch.stack(shifts).flatten(2)


class _Largest(torch.autograd.Function):
    """`amax(0)`, with the same gradient but without its slow detour through a Boolean mask."""

    @staticmethod
    def forward(ctx: Any, candidates: Tensor) -> Tensor:
        largest = candidates.amax(0)
        ctx.save_for_backward(candidates, largest)
        return largest

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        candidates, largest = (saved.detach() for saved in ctx.saved_tensors)
        winners = torch.eq(candidates, largest, out=torch.empty_like(candidates))
        return winners.mul_(gradients[0] / winners.sum(0))
