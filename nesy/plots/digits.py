"""Inputs inside figures."""

import math
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import pad

from nesy.errors import NesyError


def picture(images: Tensor, *, stacked: bool = False, **placement: Any) -> dict[str, Any]:
    """A plotly layout image of `images`, (n, channels, height, width), in a row or `stacked`."""
    if images.ndim == 2 and images.is_floating_point():
        images = _as_squares(images)
    if images.ndim != 4 or images.shape[1] not in (1, 3):
        raise NesyError(f"this figure draws images, and not inputs of shape {(*images.shape[1:],)}")
    if not images.is_floating_point():
        images = images / 255
    sheet = images[0]
    if len(images) > 1:  # A grey line goes round each.
        framed = pad(images, (1, 0, 1, 0), value=0.5).unbind()
        sheet = pad(torch.cat(framed, 1 if stacked else 2), (0, 1, 0, 1), value=0.5)
    # Browsers blur a small image as they enlarge it.
    sheet = torch.kron(sheet.contiguous(), torch.ones(1, 3, 3))
    return {
        "source": as_image(sheet.clamp(0, 1)),
        "xanchor": "center",
        "yanchor": "middle",
        **placement,
    }


def as_image(pixels: Tensor) -> Image.Image:
    """From bytes, or floats from 0 to 1, of shape (channels, height, width)."""
    pixels = (255 * pixels).byte() if pixels.is_floating_point() else pixels
    return Image.fromarray(pixels.permute(1, 2, 0).squeeze(2).numpy(force=True))


def _as_squares(features: Tensor) -> Tensor:
    """Each vector as a grey square, from black for its least number to white for its greatest."""
    least, most = features.aminmax(dim=1, keepdim=True)
    side = math.ceil(math.sqrt(features.shape[1]))
    shades = (features - least) / (most - least).clamp_min(1e-12)
    return pad(shades, (0, side**2 - shades.shape[1])).view(-1, 1, side, side)
