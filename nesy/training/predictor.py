"""A trained model outside its run: saved, loaded, and asked about new images."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from nesy.datasets import read_images
from nesy.datasets.columns import read_columns
from nesy.datasets.tables import named_images, path_columns
from nesy.datasets.tuples import scaled
from nesy.logic import NesyError
from nesy.metrics.readings import Readings
from nesy.models import RemappingMixture
from nesy.runs import choose_device
from nesy.runs.devices import repeatable
from nesy.runs.files import Folder, make_room, write_atomically
from nesy.training.config import Config
from nesy.training.networks import check_pixels, network, together
from nesy.training.trajectory import PROBE

FORMAT = 1
_KEY = "nesy-shortcuts"


@dataclass(frozen=True, eq=False)
class Predictor:
    """Get one from `run.predictor` or `nesy.load_model`."""

    model: nn.Module
    config: Config
    shape: tuple[int, ...]
    """Of one concept's input."""
    tokens: bool = False
    """Whether inputs are whole numbers, as for an embedding."""

    @torch.no_grad()
    def predict(self, inputs: Any, *, progress: bool = False) -> Readings:
        """The concepts of new examples, with their probabilities.

        `inputs` is a tensor of shape (examples, concepts, ...), a table's path, or a list with a
        tuple of image paths for each example. One such tuple will also do.
        """
        program, device = self.config.program, next(self.model.parameters()).device
        if isinstance(inputs, str | os.PathLike):
            pool, indices, names = self._table(Path(inputs).expanduser(), progress)
        elif isinstance(inputs, list | tuple):
            pool, indices, names = self._files(inputs, progress)
        else:
            inputs = torch.as_tensor(inputs)
            if not self.tokens:
                check_pixels(inputs)
            if inputs.shape[1:] != (len(program.sizes), *self.shape) or not len(inputs):
                wanted = ", ".join(map(str, (len(program.sizes), *self.shape)))
                raise NesyError(
                    f"inputs must have shape (examples, {wanted}), not {(*inputs.shape,)}"
                )
            pool, names = (
                (inputs.float() if inputs.is_floating_point() else inputs).flatten(0, 1),
                [],
            )
            indices = torch.arange(len(pool)).view(inputs.shape[:2])
        self.model.eval()
        with repeatable(0, device):
            batches = (self.model(scaled(pool[rows].to(device))) for rows in indices.split(PROBE))
            return replace(Readings.of(batches, program), images=tuple(names))

    def save(self, path: Folder) -> Path:
        """Write one safetensors file, which holds the program too."""
        path, model = Path(path).expanduser(), self.model
        about = {
            "format": FORMAT,
            "config": TypeAdapter(Config).dump_python(self.config, mode="json"),
            "shape": self.shape,
            "tokens": self.tokens,
        }
        if isinstance(model, RemappingMixture):
            about["mixture"] = {"merged": model.merged, "sampled": model.sampled}
        # Copies, as safetensors refuses weights that share memory.
        weights = {k: v.detach().cpu().contiguous().clone() for k, v in model.state_dict().items()}
        make_room(path)
        write_atomically(path, save(weights, {_KEY: json.dumps(about)}))
        return path

    def _table(self, path: Path, progress: bool) -> tuple[Tensor, Tensor, list[tuple[str, ...]]]:
        program = self.config.program
        rows = read_columns(path, path_columns(program))
        pool, indices = named_images(path, rows, program, *self._format(), progress)
        return pool, indices, [tuple(row[name] for name in program.names) for _, row in rows]

    def _files(
        self, examples: Sequence[Any], progress: bool
    ) -> tuple[Tensor, Tensor, list[tuple[str, ...]]]:
        names, kinds = self.config.program.names, (str, os.PathLike)
        examples = [examples] if all(isinstance(path, kinds) for path in examples) else examples
        for example in examples:
            whole = isinstance(example, list | tuple) and len(example) == len(names)
            if not whole or not all(isinstance(path, kinds) for path in example):
                raise NesyError(f"each example needs one image path for each of {', '.join(names)}")
        size, channels = self._format()
        paths = [Path(path).expanduser() for example in examples for path in example]
        pool = read_images(paths, size, channels=channels, progress=progress)
        indices = torch.arange(len(paths)).view(-1, len(names))
        return pool, indices, [tuple(map(os.fspath, example)) for example in examples]

    def _format(self) -> tuple[tuple[int, int], int]:
        if len(self.shape) != 3 or self.shape[0] not in (1, 3):
            raise NesyError(f"this model reads tensors of shape {self.shape}, and not image files")
        return (self.shape[1], self.shape[2]), self.shape[0]


def load_model(
    path: Folder, *, encoder: nn.Module | None = None, device: str = "auto"
) -> Predictor:
    """Read what `run.save` wrote. A file holds no code, so pass any encoder of your own again."""
    path, target = Path(path).expanduser(), choose_device(device)
    about, config, weights = _read(path)
    if (encoder is None) != (config.encoder == Config.encoder):
        raise NesyError(
            f"{path} has an encoder of its own, a {config.encoder}. In Python, pass a module of "
            "that design: load_model(path, encoder=...)."
            if encoder is None
            else f"{path} was trained on LeNet, and takes no encoder"
        )
    shape, tokens = tuple(about["shape"]), about["tokens"]
    with repeatable(0, torch.device("cpu")):
        inputs = torch.zeros(2, *shape, dtype=torch.long if tokens else torch.float32)
        model = together(config, [network(config, encoder, inputs) for _ in range(config.networks)])
    try:
        if mixture := about.get("mixture"):
            merged = None if mixture["merged"] is None else tuple(mixture["merged"])
            maps = weights["maps"]
            model = RemappingMixture(model, config.program, maps, merged, mixture["sampled"])
        model.load_state_dict(weights)
    except (RuntimeError, KeyError) as error:
        raise NesyError(f"the weights in {path} do not fit the model: {error}") from None
    return Predictor(model.to(target).eval(), config, shape, tokens)


def _read(path: Path) -> tuple[dict[str, Any], Config, dict[str, Tensor]]:
    if not path.is_file():
        raise NesyError(f"no such file: {path}")
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})[_KEY])
            if (found := about["format"]) == FORMAT:
                config = TypeAdapter(Config).validate_python(about["config"])
                return about, config, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, LookupError, TypeError, ValueError):
        raise NesyError(f"{path} is damaged, or is not a model that nesy saved") from None
    raise NesyError(f"{path} has format {found}: upgrade nesy-shortcuts to read it")
