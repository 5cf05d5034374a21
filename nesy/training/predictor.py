"""A trained model outside its run: saved, loaded, and asked about new images."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor, nn

from nesy.datasets.arrays import inputs_of, is_archive, read_arrays
from nesy.datasets.depth import Scales
from nesy.datasets.features import Features, read_features
from nesy.datasets.images import Images, load_images
from nesy.datasets.tables import feature_sheet, named_images, path_cells, pooled, read_paths
from nesy.datasets.tuples import scaled
from nesy.logic import NesyError
from nesy.metrics.model_outputs import Readings
from nesy.models import MODELS, Backbone
from nesy.models.lenet import check_pixels
from nesy.models.pretrained import Frozen
from nesy.runs import choose_device
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.training.config import Config
from nesy.training.networks import network
from nesy.training.parts import UNKNOWN
from nesy.training.saving import About, read_model, write_model
from nesy.training.trajectory import PROBE

Inputs = tuple[Images, Tensor, list[tuple[str, ...]]]
"""A pool, each example's indices in it, and each example's paths where files were read."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """Get one from `run.predictor` or `nesy.load_model`."""

    model: nn.Module
    config: Config
    shape: tuple[int, ...]
    """Of one input."""
    tokens: bool = False
    """Whether inputs are whole numbers, as for an embedding."""
    scales: Scales | None = field(default_factory=dict)
    """Which values were black and white in its training images, if those had more than 8 bits.
    None for a file that does not say, whose images each go by their own type."""
    features: Features = ()
    """For each input, the columns of a table that it was trained on."""
    scales_arrays: bool = True
    """False for a model that learned an .npz's grey images, one array an input, from 0 to 255."""

    @torch.no_grad()
    def predict(self, inputs: Any, *, progress: bool = False) -> Readings:
        """The concepts of new examples, with their probabilities.

        `inputs` is a tensor of shape (examples, inputs, ...), the path of a table or an .npz, or a
        list with a tuple of image paths for each example. One such tuple will also do, and so will
        a list of paths where an example has one input.
        """
        program, device = self.config.program, next(self.model.parameters()).device
        if isinstance(inputs, str | os.PathLike):
            images, indices, names = self._file(Path(inputs).expanduser(), progress)
        elif isinstance(inputs, list | tuple):
            images, indices, names = self._files(inputs, progress)
        else:
            images, indices, names = self._tensor(torch.as_tensor(inputs))
        self.model.eval()
        with repeatable(0, device):
            batches = (
                scaled(images.pixels[rows].to(device)) for rows in indices.split(self._batch)
            )
            readings = Readings.of(map(self.model, batches), program)
        if len(broken := readings.marginals.isnan().flatten(1).any(1).nonzero()):
            raise NesyError(
                f"the model gives NaN for example {int(broken[0])}. Either its weights are "
                "damaged, or that input is not finite."
            )
        family = self.config.matching_family
        return replace(readings, images=tuple(names), notes=images.notes, family=family)

    @property
    def _batch(self) -> int:
        """A backbone's activations are far larger than LeNet's."""
        large = any(isinstance(module, Backbone) for module in self.model.modules())
        return max(1, 16 // len(self.config.program.inputs)) if large else PROBE

    def save(self, path: Folder) -> Path:
        """Write one safetensors file, which holds the program too."""
        path, model = Path(path).expanduser(), self.model
        state = self.config.procedure.state(model.model if isinstance(model, Frozen) else model)
        design = self.config.backbone.design if self.config.backbone else None
        scales = None if self.scales is None else dict(self.scales)
        inputs = (self.config, (*self.shape,), self.tokens)
        about = About(*inputs, state, scales, self.features, design, self.scales_arrays)
        write_model(path, about, model.state_dict())
        return path

    def _tensor(self, inputs: Tensor) -> Inputs:
        if not self.tokens:
            check_pixels(inputs)
        shape = (len(self.config.program.inputs), *self.shape)
        if shape[0] == 1 and inputs.shape[1:] == self.shape:
            inputs = inputs[:, None]
        if inputs.shape[1:] != shape or not len(inputs):
            wanted = ", ".join(map(str, shape))
            raise NesyError(f"inputs must have shape (examples, {wanted}), not {(*inputs.shape,)}")
        return *pooled(inputs.float() if inputs.is_floating_point() else inputs), []

    def _file(self, path: Path, progress: bool) -> Inputs:
        program = self.config.program
        if is_archive(path):
            inputs = inputs_of(program, path, arrays := read_arrays(path))
            unscaled = not self.scales_arrays and len(self.shape) == 2 and "inputs" not in arrays
            return self._tensor(inputs.float() if unscaled else inputs)
        if self.features:
            return self._tensor(read_features(feature_sheet(path, self.features), self.features))
        sheet = read_paths(path, program)
        images, indices = named_images(sheet, program, **self._format(), progress=progress)
        return images, indices, path_cells(sheet, program)

    def _files(self, examples: Sequence[Any], progress: bool) -> Inputs:
        names, kinds = tuple(self.config.program.inputs), (str, os.PathLike)
        if all(isinstance(path, kinds) for path in examples):
            examples = [[path] for path in examples] if examples and not names[1:] else [examples]
        for example in examples:
            whole = isinstance(example, list | tuple) and len(example) == len(names)
            if not whole or not all(isinstance(path, kinds) for path in example):
                raise NesyError(f"each example needs one image path for each of {', '.join(names)}")
        paths = [Path(path).expanduser() for example in examples for path in example]
        images = load_images(paths, **self._format(), progress=progress)
        indices = torch.arange(len(paths)).view(-1, len(names))
        return images, indices, [tuple(map(os.fspath, example)) for example in examples]

    def _format(self) -> dict[str, Any]:
        if len(self.shape) != 3 or self.shape[0] not in (1, 3):
            raise NesyError(f"this model reads tensors of shape {self.shape}, and not image files")
        return {"size": tuple(self.shape[1:]), "channels": self.shape[0], "scales": self.scales}


def load_model(
    path: Folder,
    *,
    model: Callable[..., nn.Module] | None = None,
    encoder: Callable[..., Any] | None = None,
    method: Callable[..., Any] | None = None,
    device: str = "auto",
) -> Predictor:
    """Read what `run.save` wrote.

    A file holds no code, so pass any `model`, `encoder` or `method` of your own again.
    """
    path, target = Path(path).expanduser(), choose_device(device)
    about, weights = read_model(path)
    if model is None and about.config.part("model"):
        model = MODELS.get(about.config.model)
    if about.backbone and encoder is None:
        with repeatable(0, torch.device("cpu")):
            encoder = Backbone(about.backbone).eval()
    config = _with_code(path, about.config, {"model": model, "encoder": encoder, "method": method})
    inputs = torch.zeros(2, *about.shape, dtype=torch.long if about.tokens else torch.float32)
    try:
        with repeatable(0, torch.device("cpu")):
            built = _untrained(config, inputs, about.mixture, weights)
        built.load_state_dict(weights)
    except (RuntimeError, KeyError, TypeError, ValidationError) as error:
        raise NesyError(f"the weights in {path} do not fit the model: {error}") from None
    inputs_are = (about.shape, about.tokens, about.scales, about.features, about.scales_arrays)
    return Predictor(built.to(target).eval(), config, *inputs_are)


def _untrained(config: Config, inputs: Tensor, state: Any, weights: dict[str, Tensor]) -> nn.Module:
    if backbone := config.frozen:
        with torch.no_grad():
            inputs = backbone(inputs).flatten(1)
        weights = {name.removeprefix("model."): part for name, part in weights.items()}
    built = config.procedure.restore(lambda: network(config, inputs), state, weights)
    return Frozen(backbone, built) if backbone else built


def _with_code(path: Path, stored: Config, given: dict[str, Any]) -> Config:
    things = {}
    for role, thing in given.items():
        part = stored.part(role)
        if part is None and thing is None:
            continue
        now = None if thing is None else replace(stored, **{role: thing}).part(role)
        if part is None:
            if now is not None:
                raise NesyError(f"{path} was trained with our {role}, and takes no {role}")
            continue
        if thing is None:
            raise NesyError(
                f"{path} needs your own {role}, {part.name}. "
                f"Pass it again: load_model(path, {role}=...), or --{role} module:Name."
            )
        # An encoder's digest covers its first weights, which the file replaces.
        if role != "encoder" and part.digest not in (UNKNOWN, now and now.digest):
            warnings.warn(
                f"this {role} differs from the {part.name} that {path} was trained with, in its "
                "code or its hyperparameters, so its predictions may differ too",
                stacklevel=3,
            )
        things[part] = thing
    return stored.holding(things)
