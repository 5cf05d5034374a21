"""The one way from a name, a module or a factory to an encoder, for both papers."""

import copy
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nesy import models
from nesy.errors import NesyError
from nesy.models import LeNetEncoder, MLPEncoder
from nesy.models.pretrained import Backbone, Design, Pretrained
from nesy.settings import declared
from nesy.training.parts import name_of

ENCODERS: dict[str, Any] = {"lenet": LeNetEncoder, "mlp": MLPEncoder}
"""Any other name is a pretrained model's, or its folder's."""

Contents = tuple[bytes | None, ...]


def make_encoder(spec: Any, sample: Tensor, *, frozen: bool = False) -> nn.Module:
    """A new encoder to train, on inputs such as `sample`.

    A module may be pretrained, and is copied. A factory gives new weights each time. An encoder
    that is `frozen` has read the inputs already, so a hidden layer takes its place.
    """
    source: Any = MLPEncoder if frozen else load_encoder(spec)
    if declared(source, "for_inputs"):
        fitted: nn.Module = source.for_inputs(sample)
        return fitted
    encoder = copy.deepcopy(source) if isinstance(source, nn.Module) else source()
    if not isinstance(encoder, nn.Module):
        raise NesyError(f"the encoder factory {name_of(source)} must return a torch.nn.Module")
    return encoder.cpu().eval()


def load_encoder(spec: Any, kind: str = "images", contents: Contents | None = None) -> Any:
    """The class or the pretrained module that a name stands for. Anything else stays as it is."""
    if not isinstance(spec, str):
        return spec
    if spec in ENCODERS:
        return ENCODERS[spec]
    return _pretrained(spec, kind, contents_of(spec) if contents is None else contents)


@lru_cache(maxsize=6)
def _pretrained(name: str, kind: str, contents: Contents) -> Pretrained:
    """Loaded once for all the configs of a sweep, and again if its folder's contents change."""
    if kind == "texts":
        return models.TextEncoder.named(name, most_tokens=None)
    return Backbone.named(name)


def from_design(design: Any) -> Pretrained:
    """A pretrained encoder with new weights, for those of a saved model to be loaded into."""
    if isinstance(design, Design):
        return Backbone(design).eval()
    return models.TextEncoder.built(design)


def is_pretrained(spec: Any) -> bool:
    """Is it timm's, or a text model? Nothing is loaded to tell."""
    return spec not in ENCODERS if isinstance(spec, str) else isinstance(spec, Pretrained)


def is_per_input(spec: Any) -> bool:
    """Is it an `InputEncoders`? That module is loaded only with a user's own data."""
    return bool(declared(type(spec), "per_input"))


def contents_of(spec: Any) -> Contents:
    """A digest of each file, where `spec` names a folder."""
    from nesy.runs.fingerprints import file_digest

    if not isinstance(spec, str) or not spec or spec in ENCODERS:
        return ()
    folder = Path(spec).expanduser()
    return tuple(map(file_digest, sorted(folder.iterdir()))) if folder.is_dir() else ()


@torch.no_grad()
def width_of(encoder: nn.Module, inputs: Tensor) -> int:
    """How many features it makes of one input."""
    try:
        return int(encoder(inputs.cpu())[0].numel())
    except RuntimeError as error:
        raise NesyError(
            f"the encoder fails on a batch of shape {tuple(inputs.shape)}: {error}"
        ) from error
