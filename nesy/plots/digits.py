"""Digit images inside figures."""

from typing import Any

import torch
from torch import Tensor
from torchvision.transforms.functional import to_pil_image
from torchvision.utils import make_grid


def picture(images: Tensor, *, stacked: bool = False, **placement: Any) -> dict[str, Any]:
    """A plotly layout image of `images`, shape (n, 1, 28, 28), side by side or `stacked`."""
    if not images.is_floating_point():
        images = images / 255
    sheet = make_grid(images, nrow=1 if stacked else len(images), padding=1, pad_value=0.5)
    # Browsers blur a small image as they enlarge it.
    sheet = torch.kron(sheet.contiguous(), torch.ones(1, 3, 3))
    return {
        "source": to_pil_image(sheet[:1]),
        "xanchor": "center",
        "yanchor": "middle",
        **placement,
    }
