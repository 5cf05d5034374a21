"""A frozen encoder reads each input once, and training sees only its features."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from nesy.datasets import ImageTuples, Splits
from nesy.datasets.streamed import Pool
from nesy.models import Backbone, TextEncoder

_PICTURES, _TEXTS = 16, 128
"""How many are read at once."""


@torch.no_grad()
def encode(
    encoder: nn.Module,
    pool: Pool,
    progress: bool,
    used: Tensor | None = None,
    dtype: torch.dtype = torch.float32,
) -> Tensor:
    """What `encoder` makes of each input, on the pool's device. Those not `used` are left at 0."""
    used = torch.arange(len(pool), device=pool.device) if used is None else used
    singles = ImageTuples(pool, used[:, None], used, used)
    device = next(encoder.parameters()).device
    rows = torch.arange(len(used)).split(_PICTURES if len(pool.shape) > 2 else _TEXTS)
    batches = tqdm(singles.batches(rows), "encoding", len(rows), False, disable=not progress)
    features = torch.empty(0)
    for some, inputs in zip(rows, batches, strict=True):
        found = encoder(inputs[:, 0].to(device)).to(pool.device, dtype)
        if not len(features):
            features = found.new_zeros(len(pool), *found.shape[1:])
        features[used[some]] = found
    return features


def embed(texts: Sequence[str], name: str, device: torch.device, progress: bool) -> Tensor:
    """What the text encoder `name` makes of each text: (texts, width), on the CPU."""
    encoder, rows = TextEncoder.named(name), {t: row for row, t in enumerate(sorted({*texts}))}
    vectors = encode(encoder.to(device), encoder.tokenize(list(rows)), progress)
    return vectors[[rows[text] for text in texts]]


def as_features(data: Splits, backbone: Backbone, progress: bool) -> Splits:
    """`data`, which is on the backbone's device, with its features in place of each image."""
    parts = data.parts.values()
    pools: dict[int, Tensor] = {}

    def encoded(part: ImageTuples) -> ImageTuples:
        if id(part.pool) not in pools:
            used = torch.cat([p.indices.flatten() for p in parts if p.pool is part.pool]).unique()
            pools[id(part.pool)] = encode(backbone, part.pool, progress, used).flatten(1)
        return replace(part, pool=pools[id(part.pool)])

    return data.map(encoded)
