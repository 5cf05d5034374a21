"""A frozen encoder reads each input once, and training sees only its features."""

import copy
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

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
from nesy.models import Backbone, TextEncoder
from nesy.models.unpacking import Unpacking
from nesy.runs.fingerprints import Fingerprint
from nesy.runs.writing import clear_drafts, make_room, write_atomically
from nesy.training.config import Config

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


def frozen_part(
    config: Config, media: Sequence[Medium], device: torch.device
) -> Backbone | Unpacking | None:
    """A copy of what only runs once over the inputs, and is not trained."""
    encoders = None if config.finetune else config.input_encoders
    front = encoders.front(media) if encoders else copy.deepcopy(config.frozen)
    return None if front is None else front.to(device).eval()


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
    parts = {
        pair: _stored(front[pair[0]], pool.parts[pair[1]], progress)
        for pair in dict.fromkeys(pairs)
    }
    features = pack(list(parts.values()), list(map(list(parts).index, pairs)))
    return replace(features, device=pool.device), features.starts - pool.starts


def _stored(encoder: nn.Module, part: Part, progress: bool) -> Part:
    """The features of `part`, kept on disk under a digest of the encoder and the inputs."""
    if not isinstance(encoder, Backbone | TextEncoder):
        return part
    key = Fingerprint([encoder.design, encoder.state_dict(), b"".join(digests_of(part))]).digest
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
    inputs = cast(TextEncoder, encoder).tokenize(part) if isinstance(part, tuple) else part
    features = encode(encoder, inputs, progress).flatten(1)
    try:
        if len(features) >= _WORTH_KEEPING:
            make_room(path)
            digest = Fingerprint([key, features]).digest
            write_atomically(path, save({digest: features.contiguous()}))
    except NesyError as error:
        warnings.warn(f"the encodings are not kept for another run: {error}", stacklevel=1)
    return features


def as_features(data: Splits, backbone: Backbone | Unpacking, progress: bool) -> Splits:
    """`data`, which is on the backbone's device, with its features in place of each input."""
    if isinstance(backbone, Unpacking):
        pool, moved = packed_features(cast(Packed, data.train.pool), backbone, progress)
        return data.map(lambda p: replace(p, pool=pool, indices=p.indices + moved.to(p.device)))
    parts = data.parts.values()
    pools: dict[int, Tensor] = {}

    def encoded(part: ImageTuples) -> ImageTuples:
        if id(part.pool) not in pools:
            used = torch.cat([p.indices.flatten() for p in parts if p.pool is part.pool]).unique()
            pools[id(part.pool)] = encode(backbone, part.pool, progress, used).flatten(1)
        return replace(part, pool=pools[id(part.pool)])

    return data.map(encoded)
