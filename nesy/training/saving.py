"""The file of a saved model: its weights, and what is needed to build it again."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from nesy.datasets.packed import Medium
from nesy.datasets.splits import HeldOut
from nesy.errors import NesyError
from nesy.models.pretrained import Design
from nesy.models.text import TextDesign
from nesy.runs.store import first_fault
from nesy.runs.writing import make_room, write_atomically
from nesy.tables.inputs import Kind
from nesy.training.config import StoredConfig

FORMAT = 1
_KEY = "nesy-shortcuts"


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained:
    """What a model was trained with and on. A file may lack the keys that have a default."""

    config: StoredConfig
    shape: tuple[PositiveInt, ...]
    """Of one input."""
    tokens: bool
    """Whether inputs are whole numbers, as for an embedding."""
    scales: dict[str, tuple[float, float]] | None = None
    """Which values were black and white in its training images, if those had more than 8 bits.
    None for a file that does not say, whose images each go by their own type."""
    features: tuple[tuple[str, ...], ...] = ()
    """For each input, the columns of a table that it was trained on."""
    scales_arrays: bool = False
    """False for a model that learned an .npz's grey images, one array an input, from 0 to 255."""
    media: tuple[Medium, ...] = ()
    """What each input is, where they are texts or of several kinds."""
    held_out: HeldOut | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class About(Trained):
    """The file's metadata."""

    mixture: dict[str, Any] | None = None
    """The method's state."""
    backbone: Design | None = None
    encoders: tuple[Design | TextDesign | str | None, ...] = ()
    """Where each input has its own: a pretrained one's design, our name, or None for the user's."""
    temperature: PositiveFloat | None = None


@dataclass(frozen=True)
class AboutClassifier:
    """The metadata of a model from `groups`, which has `classes` in place of a config."""

    classes: tuple[str, ...]
    kind: Kind
    columns: tuple[str, ...]
    shape: tuple[PositiveInt, ...]
    scales: dict[str, tuple[float, float]]
    encoder: str | None
    """Our name for it, or a pretrained one's."""
    finetune: bool
    own: tuple[str, ...]
    """Which of `model` and `encoder` were the user's own code."""
    held_out: HeldOut | None
    design: Design | TextDesign | None = None


def as_trained(source: Trained) -> dict[str, Any]:
    """The fields that a predictor and its file share."""
    return {name: getattr(source, name) for name in Trained.__annotations__}


def write_model(path: Path, about: About | AboutClassifier, state: Mapping[str, Tensor]) -> None:
    # Copies, as safetensors refuses weights that share memory.
    weights = {name: part.detach().cpu().contiguous().clone() for name, part in state.items()}
    fields = {"format": FORMAT, **TypeAdapter(type(about)).dump_python(about, mode="json")}
    fields["checksum"] = _checksum(fields, weights)
    make_room(path)
    write_atomically(path, save(weights, {_KEY: json.dumps(fields)}))


def read_model(path: Path) -> tuple[About | AboutClassifier, dict[str, Tensor]]:
    if not path.is_file():
        raise NesyError(f"no such file: {path}")
    try:
        with safe_open(path, "pt") as file:
            fields = json.loads((file.metadata() or {})[_KEY])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        found = int(fields["format"])
    except (SafetensorError, OSError, LookupError, TypeError, ValueError):
        raise NesyError(f"{path} is damaged, or is not a model that nesy saved") from None
    if found != FORMAT:
        raise NesyError(f"{path} has format {found}: upgrade nesy-shortcuts to read it")
    try:
        kind: Any = AboutClassifier if "classes" in fields else About
        about = TypeAdapter(kind).validate_python(fields)
    except ValidationError as error:
        raise NesyError(f"{path} is damaged ({first_fault(error)})") from None
    stored = fields.pop("checksum", None)
    if stored is not None and stored != _checksum(fields, weights):
        raise NesyError(f"{path} is damaged: it does not match its checksum. Use another copy.")
    if broken := [name for name, part in weights.items() if part.isnan().any()]:
        raise NesyError(f"{path} is damaged: the weights {broken[0]} hold NaN")
    return about, weights


def _checksum(fields: Mapping[str, Any], weights: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for name, part in sorted(weights.items()):
        digest.update(f"{name} {part.dtype} {(*part.shape,)}".encode())
        digest.update(part.reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
