"""A trained model outside its run: saved, and asked about new inputs."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from nesy.datasets.arrays import inputs_of, is_archive, read_arrays
from nesy.datasets.images import Images
from nesy.datasets.packed import Packed, pack
from nesy.datasets.table_inputs import read_inputs
from nesy.datasets.tuples import scaled
from nesy.errors import NesyError
from nesy.logic.labels import UNKNOWN
from nesy.logic.paths import is_frame
from nesy.metrics.conformal import ConceptSets
from nesy.metrics.model_outputs import Readings
from nesy.models import Backbone
from nesy.models.lenet import check_pixels
from nesy.models.pretrained import Frozen
from nesy.models.tempered import Tempered
from nesy.models.unpacking import Unpacking
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.tables.inputs import Input
from nesy.tables.schema import Choices, Schema
from nesy.tables.values import read_worlds
from nesy.training.freezing import cut_texts, packed_features
from nesy.training.new_examples import as_in_training, carried, new_examples
from nesy.training.saving import About, Trained, as_trained, write_model
from nesy.training.scoring import of_method
from nesy.training.trajectory import PROBE


@dataclass(frozen=True, eq=False)
class Predictor(Trained):
    """Get one from `run.predictor` or `nesy.load_model`."""

    model: nn.Module

    @property
    def inputs(self) -> list[Input]:
        """What kind each input is, with its columns if it is features."""
        count = len(self.config.program.inputs)
        features = self.features or [()] * count
        if self.media:
            return [Input(m.kind, own) for m, own in zip(self.media, features, strict=True)]
        if not any(features) and (len(self.shape) != 3 or self.shape[0] not in (1, 3)):
            raise NesyError(f"this model reads tensors of shape {self.shape}, and not image files")
        return [Input("features" if own else "images", own) for own in features]

    def read(self, source: Any, split: str | None = None, unit: str | None = None) -> Schema:
        """Find its inputs among the columns of a table, or in a list of examples."""
        choices = Choices(split=split, unit=unit)
        earlier = Choices(split=self.config.split, unit=self.config.unit)
        return new_examples(source, self.config.program, self.inputs, choices, earlier)

    @torch.no_grad()
    def predict(
        self,
        inputs: Any,
        *,
        split: str | None = None,
        unit: str | None = None,
        calibration: Any = None,
        coverage: float | None = None,
        progress: bool = False,
    ) -> Readings:
        """The concepts of new examples, with their probabilities.

        `inputs` is a tensor of shape (examples, inputs, ...), a table or a DataFrame, an .npz, or a
        list with a tuple of image paths for each example. One such tuple will also do, and so will
        a list of paths where an example has one input. A text or a list of features takes the place
        of a path, for an input of that kind. `split` and `unit` name a table's columns of those,
        which are copied to the predictions for an audit. `progress` shows a bar.

        `calibration` is a table of other examples with true concepts, which training never saw.
        Each concept then gets a set that holds its truth with this `coverage`, by default 0.9.
        """
        if calibration is not None:
            sets = self._sets(calibration, 0.9 if coverage is None else coverage, split, progress)
            return _with_sets(self.predict(inputs, split=split, unit=unit, progress=progress), sets)
        if coverage is not None:
            raise NesyError("a coverage needs a calibration, which is a table with true concepts")
        program, device = self.config.program, next(self.model.parameters()).device
        about: dict[str, Any] = {}
        if isinstance(inputs, str | os.PathLike) and is_archive(Path(inputs)):
            inputs = self._archive(Path(inputs).expanduser())
        if isinstance(inputs, str | os.PathLike | list | tuple | Schema) or is_frame(inputs):
            schema = self.read(inputs, split, unit)
            images, indices = self._table(schema, progress)
            columns = carried(schema, images.pixels, indices, self.held_out)
            about = {"images": _shown(schema), "carried": columns}
        else:
            images, indices = self._tensor(torch.as_tensor(inputs))
        model, pool = self.model.eval(), images.pixels
        notes = (*images.notes, *cut_texts(self.config, pool))
        if self._temperature:
            notes += ("Its concepts' probabilities are calibrated, and its labels' are not.",)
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
            **about,
            notes=(*notes, *readings.notes),
            family=self.config.matching_family,
            kinds=tuple(medium.kind for medium in self.media),
        )

    def _sets(self, table: Any, coverage: float, split: str | None, progress: bool) -> ConceptSets:
        schema = self.read(table, split)
        schema.require_truths(self.config.program)
        concepts = self.config.program.concepts
        worlds = torch.from_numpy(read_worlds(schema.table, schema.truths, concepts))
        readings = self.predict(schema, progress=progress)
        if sides := readings.carried.get("split"):
            worlds[torch.tensor([side == "train" for side in sides])] = UNKNOWN
            if (worlds == UNKNOWN).all():
                raise NesyError("the calibration needs true concepts outside the training split")
        return ConceptSets.fit(readings, worlds, coverage)

    @property
    def _temperature(self) -> float | None:
        tempered = (part for part in self.model.modules() if isinstance(part, Tempered))
        return next((part.temperature for part in tempered), None)

    @property
    def _batch(self) -> int:
        """A backbone's activations are far larger than LeNet's."""
        large = any(isinstance(module, Backbone) for module in self.model.modules())
        if large:
            return max(1, 16 // len(self.config.program.inputs))
        return 8 * PROBE if any(self.features) and not self.media else PROBE

    def save(self, path: Folder) -> Path:
        """Write one safetensors file, which holds the program too."""
        path, model = Path(path).expanduser(), self.model
        encoders = self.config.input_encoders
        about = About(
            **as_trained(self),
            mixture=self.config.procedure.state(of_method(model)),
            backbone=self.config.backbone.design if self.config.backbone else None,
            encoders=encoders.designs if encoders else (),
            temperature=self._temperature,
        )
        write_model(path, about, model.state_dict())
        return path

    def _table(self, schema: Schema, progress: bool) -> tuple[Images, Tensor]:
        shapes = (medium.shape for medium in self.media if medium.kind == "images")
        how = as_in_training(next(shapes, self.shape), self.scales, self.model.modules())
        packed = bool(self.media)
        return read_inputs(schema.table, schema.inputs, packed=packed, progress=progress, **how)

    def _archive(self, path: Path) -> Tensor:
        inputs = inputs_of(self.config.program, path, arrays := read_arrays(path))
        unscaled = not self.scales_arrays and len(self.shape) == 2 and "inputs" not in arrays
        return inputs.float() if unscaled else inputs

    def _tensor(self, inputs: Tensor) -> tuple[Images, Tensor]:
        count = len(self.config.program.inputs)
        if self.media:
            if inputs.ndim != 3 or inputs.shape[1] != count:
                raise NesyError("this model takes a table, a list, or a batch of its run's data")
            parts = [
                medium.unpack(rows)
                for medium, rows in zip(self.media, inputs.unbind(1), strict=True)
            ]
            pool = pack([tuple(p) if isinstance(p, list) else p for p in parts], range(count))
            return Images(pool, {}, ()), torch.arange(len(pool)).view(count, -1).T
        if not self.tokens:
            check_pixels(inputs)
        if count == 1 and inputs.shape[1:] == self.shape:
            inputs = inputs[:, None]
        if inputs.shape[1:] != (count, *self.shape) or not len(inputs):
            wanted = ", ".join(map(str, (count, *self.shape)))
            raise NesyError(f"inputs must have shape (examples, {wanted}), not {(*inputs.shape,)}")
        flat = (inputs.float() if inputs.is_floating_point() else inputs).flatten(0, 1)
        return Images(flat, {}, ()), torch.arange(len(flat)).view(-1, count)


def _with_sets(readings: Readings, sets: ConceptSets) -> Readings:
    program = readings.program
    inside = sets(readings)
    has_labels = not (readings.learned or program.relation)
    count = " to ".join(f"{n:,}" for n in sorted({min(sets.examples), max(sets.examples)}))
    note = (
        f"Each concept's set holds its truth {100 * sets.coverage:g}% of the time, if training "
        f"never saw the {count} calibration examples, and they are drawn like "
        f"these. A set has {inside.sum(2).double().mean():.2f} values on average."
    )
    if not inside.any(2).all():
        note += " An empty one is among the model's least sure, and a higher coverage fills it."
    return replace(
        readings,
        sets=inside,
        label_sets=sets.labels(readings, program) if has_labels else None,
        notes=(*readings.notes, note),
    )


def _shown(schema: Schema) -> tuple[tuple[str, ...], ...]:
    """Each example's paths or texts."""
    table = schema.table
    if all(kind == "features" for kind, _ in schema.inputs):
        return ()
    cells = [
        [""] * len(table) if kind == "features" else table.cells(own[0])
        for kind, own in schema.inputs
    ]
    return tuple(zip(*cells, strict=True))
