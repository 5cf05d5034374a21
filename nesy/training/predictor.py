"""A trained model outside its run: saved, and asked about new inputs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from nesy.datasets.arrays import inputs_of, is_archive, read_arrays
from nesy.datasets.depth import Scales
from nesy.datasets.features import Features, read_features
from nesy.datasets.images import Images, load_images
from nesy.datasets.mixed import columns_like, read_inputs, typed_examples
from nesy.datasets.packed import Medium, Packed
from nesy.datasets.tables import (
    columns_sheet,
    feature_sheet,
    named_images,
    path_cells,
    pooled,
    read_paths,
)
from nesy.datasets.tuples import scaled
from nesy.logic import NesyError
from nesy.metrics.model_outputs import Readings
from nesy.models import Backbone
from nesy.models.lenet import check_pixels
from nesy.models.pretrained import Frozen
from nesy.models.unpacking import Unpacking
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.training.config import Config
from nesy.training.freezing import cut_texts, packed_features
from nesy.training.saving import About, write_model
from nesy.training.scoring import of_method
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
    media: tuple[Medium, ...] = ()
    """What each input is, where they are texts or of several kinds."""

    @torch.no_grad()
    def predict(self, inputs: Any, *, progress: bool = False) -> Readings:
        """The concepts of new examples, with their probabilities.

        `inputs` is a tensor of shape (examples, inputs, ...), the path of a table or an .npz, or a
        list with a tuple of image paths for each example. One such tuple will also do, and so will
        a list of paths where an example has one input. A text or a list of features takes the place
        of a path, for an input of that kind.
        """
        program, device = self.config.program, next(self.model.parameters()).device
        if self.media:
            images, indices, names = self._packed(inputs, progress)
        elif isinstance(inputs, str | os.PathLike):
            images, indices, names = self._file(Path(inputs).expanduser(), progress)
        elif isinstance(inputs, list | tuple):
            images, indices, names = self._files(inputs, progress)
        else:
            images, indices, names = self._tensor(torch.as_tensor(inputs))
        model, pool = self.model.eval(), images.pixels
        notes = (*images.notes, *cut_texts(self.config, pool))
        if isinstance(model, Frozen) and isinstance(model.backbone, Unpacking):
            pool, moved = packed_features(cast(Packed, pool), model.backbone, progress)
            model, indices = model.model, indices + moved
        with repeatable(0, device):
            batches = (scaled(pool[rows].to(device)) for rows in indices.split(self._batch))
            readings = Readings.of(map(model, batches), program)
        if len(broken := readings.marginals.isnan().flatten(1).any(1).nonzero()):
            raise NesyError(
                f"the model gives NaN for example {int(broken[0])}. Either its weights are "
                "damaged, or that input is not finite."
            )
        return replace(
            readings,
            images=tuple(names),
            notes=(*notes, *readings.notes),
            family=self.config.matching_family,
            kinds=tuple(medium.kind for medium in self.media),
        )

    @property
    def _batch(self) -> int:
        """A backbone's activations are far larger than LeNet's."""
        large = any(isinstance(module, Backbone) for module in self.model.modules())
        return max(1, 16 // len(self.config.program.inputs)) if large else PROBE

    def save(self, path: Folder) -> Path:
        """Write one safetensors file, which holds the program too."""
        path, model = Path(path).expanduser(), self.model
        encoders = self.config.input_encoders
        about = About(
            config=self.config,
            shape=(*self.shape,),
            tokens=self.tokens,
            mixture=self.config.procedure.state(of_method(model)),
            scales=None if self.scales is None else dict(self.scales),
            features=self.features,
            backbone=self.config.backbone.design if self.config.backbone else None,
            scales_arrays=self.scales_arrays,
            media=self.media,
            encoders=encoders.designs if encoders else (),
        )
        write_model(path, about, model.state_dict())
        return path

    def _packed(self, inputs: Any, progress: bool) -> Inputs:
        program, kinds = self.config.program, [medium.kind for medium in self.media]
        if isinstance(inputs, str | os.PathLike):
            columns = columns_like(program, path := Path(inputs).expanduser(), kinds, self.features)
            sheet = columns_sheet(path, columns)
        else:
            sheet, columns = typed_examples(program, inputs, kinds, self.features)
        shape = next((medium.shape for medium in self.media if medium.kind == "images"), (1, 1, 1))
        how = {"size": shape[1:], "channels": shape[0], "scales": self.scales, "progress": progress}
        shown = [
            [""] * len(sheet) if kind == "features" else sheet.columns[sheet.place(*names)]
            for kind, names in columns
        ]
        return *read_inputs(sheet, columns, **how), list(zip(*shown, strict=True))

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
