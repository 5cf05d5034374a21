"""A frozen encoder reads each input once, and training sees only its features."""

import copy
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from tqdm.auto import tqdm

from nesy.datasets import ImageTuples, Splits
from nesy.datasets.packed import Medium, Packed, Part, digests_of, pack
from nesy.datasets.shipped import cache_folder
from nesy.datasets.streamed import Pool
from nesy.errors import NesyError, counted, short
from nesy.models import Backbone
from nesy.models.unpacking import Unpacking
from nesy.runs.fingerprints import Fingerprint
from nesy.runs.writing import clear_drafts, make_room, write_atomically
from nesy.training.config import Config
from nesy.training.encoders import is_pretrained

_WORTH_KEEPING = 32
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
    """What `encoder` makes of the `used` inputs, or of all, on the pool's device."""
    used = torch.arange(len(pool), device=pool.device) if used is None else used
    singles = ImageTuples(pool, used[:, None], used, used)
    device = next(encoder.parameters()).device
    rows = torch.arange(len(used)).split(_PICTURES if len(pool.shape) > 2 else _TEXTS)
    batches = tqdm(singles.batches(rows), "encoding", len(rows), False, disable=not progress)
    features = torch.empty(0)
    for some, inputs in zip(rows, batches, strict=True):
        found = encoder(inputs[:, 0].to(device)).to(pool.device, dtype)
        if not len(features):
            features = found.new_zeros(len(used), *found.shape[1:])
        features[some] = found
    return features


def frozen_part(
    config: Config, media: Sequence[Medium], device: torch.device
) -> Backbone | Unpacking | None:
    """A copy of what only runs once over the inputs, and is not trained."""
    if config.input_encoders and config.has_pretrained and not config.finetune:
        return config.input_encoders.front(media).to(device).eval()
    return copy.deepcopy(config.frozen).to(device).eval() if config.frozen else None


def cut_texts(config: Config, pool: Pool) -> list[str]:
    """A note on any texts that are too long for their encoder."""
    if not (config.input_encoders and isinstance(pool, Packed)):
        return []
    notes = []
    for encoder, part in dict.fromkeys(
        zip(config.input_encoders.modules, pool.part_of, strict=True)
    ):
        if isinstance(texts := pool.parts[part], tuple) and (long := encoder.too_long(texts)):
            notes.append(
                f"The encoder reads {encoder.most_tokens:,} tokens, so the end was cut off "
                f"{counted(len(long), 'longer text')}. The first is {short(long[0], 50)!r}"
            )
    return notes


def packed_features(pool: Packed, front: Unpacking, progress: bool) -> tuple[Packed, Tensor]:
    """The pool with features in place of what `front` reads, and how far each input has moved."""
    pairs = list(zip(front.readers, pool.part_of, strict=True))
    parts: dict[tuple[int, int], Part] = {}
    for reader, index in dict.fromkeys(pairs):
        part = pool.parts[index]
        if is_pretrained(front[reader]):
            part = frozen_features(front[reader], part, progress)
        parts[reader, index] = part
    features = pack(list(parts.values()), list(map(list(parts).index, pairs)))
    return replace(features, device=pool.device), features.starts - pool.starts


def frozen_features(
    encoder: Any, inputs: Part, progress: bool, used: Tensor | None = None
) -> Tensor:
    """What a pretrained encoder makes of the `used` inputs, or of all: (inputs, features).

    They are kept on disk, under a digest of the encoder and those inputs.
    """
    rows = torch.arange(len(inputs)) if used is None else used

    def compute() -> Tensor:
        pool = encoder.tokenize(inputs) if isinstance(inputs, tuple) else inputs
        return encode(encoder, pool, progress, used).flatten(1)

    if len(rows) < _WORTH_KEEPING:
        return compute()
    digests = list(digests_of(inputs.cpu() if isinstance(inputs, Tensor) else inputs))
    content = b"".join(digests[row] for row in rows.tolist())
    shape = () if isinstance(inputs, tuple) else inputs.shape[1:]
    key = Fingerprint([encoder.design, encoder.state_dict(), content, *shape]).digest
    features = _cached(key, compute, progress)
    return features if isinstance(inputs, tuple) else features.to(inputs.device)


def _cached(key: str, compute: Callable[[], Tensor], progress: bool) -> Tensor:
    path = cache_folder() / f"encodings-{key}.safetensors"
    with suppress(OSError):
        clear_drafts(path.parent)
    with suppress(OSError, SafetensorError, ValueError):
        # The features are stored under their own digest, so that any damage shows.
        ((digest, features),) = load_file(path).items()
        if digest == Fingerprint([key, features]).digest:
            if progress:
                print(f"Reusing the encodings in {path}", file=sys.stderr)
            return features
    features = compute()
    try:
        make_room(path)
        digest = Fingerprint([key, features]).digest
        write_atomically(path, save({digest: features.cpu().contiguous()}))
    except NesyError as error:
        warnings.warn(f"the encodings are not kept for another run: {error}", stacklevel=1)
    return features


def through_pretrained(
    config: Config, data: Splits, progress: bool
) -> tuple[Splits, Backbone | Unpacking | None]:
    """`data` as training sees it, with a note on cut texts, and any frozen encoder that read it."""
    pool = data.train.pool
    data = replace(data, notes=(*data.notes, *cut_texts(config, pool)))
    backbone = frozen_part(config, getattr(pool, "media", ()), data.train.device)
    if backbone is None:
        return data, None
    return _as_features(data, backbone, progress), backbone


def _as_features(data: Splits, backbone: Backbone | Unpacking, progress: bool) -> Splits:
    """`data`, which is on the backbone's device, with its features in place of each input."""
    if isinstance(backbone, Unpacking):
        pool, moved = packed_features(cast(Packed, data.train.pool), backbone, progress)
        return data.map(lambda p: replace(p, pool=pool, indices=p.indices + moved.to(p.device)))
    parts = data.parts.values()
    pools: dict[int, Tensor] = {}

    def encoded(part: ImageTuples) -> ImageTuples:
        if id(part.pool) not in pools:
            used = torch.cat([p.indices.flatten() for p in parts if p.pool is part.pool]).unique()
            features = frozen_features(backbone, part.pool, progress, used)
            blank = features.new_zeros(len(part.pool), features.shape[1])
            pools[id(part.pool)] = blank.index_put_((used,), features)
        return replace(part, pool=pools[id(part.pool)])

    return data.map(encoded)
