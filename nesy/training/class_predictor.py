"""A classifier that `groups` has trained: saved, and asked about new rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from nesy.datasets.packed import only_part
from nesy.datasets.streamed import select
from nesy.datasets.table_inputs import read_inputs
from nesy.datasets.tuples import scaled
from nesy.errors import NesyError
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.tables.inputs import Input
from nesy.tables.probabilities import heading
from nesy.tables.schema import Choices, Schema
from nesy.training.classifiers import Classifier
from nesy.training.encoders import from_design
from nesy.training.new_examples import as_in_training, carried, new_examples
from nesy.training.saving import AboutClassifier, write_model

if TYPE_CHECKING:
    from pandas import DataFrame

_BATCH = 64
_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class ClassPredictions:
    """One row for each example."""

    classes: tuple[str, ...]
    probabilities: Tensor
    """Shape (examples, classes)."""
    columns: dict[str, list[str]]
    """The table that was read, as text."""
    notes: tuple[str, ...] = ()

    @property
    def labels(self) -> list[str]:
        """The most probable classes."""
        return [self.classes[index] for index in self.probabilities.argmax(1).tolist()]

    def to_rows(self) -> list[dict[str, Any]]:
        """The table's own columns, then `predicted_label`, `label_confidence` and `p(CLASS)`."""
        shares = self.probabilities.double().round(decimals=7)
        columns: dict[str, Any] = {**self.columns, "predicted_label": self.labels}
        columns["label_confidence"] = shares.amax(1).tolist()
        columns |= dict(zip(map(heading, self.classes), shares.T.tolist(), strict=True))
        rows = zip(*columns.values(), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def to_frame(self) -> DataFrame:
        """The rows as a pandas table."""
        from pandas import DataFrame

        return DataFrame(self.to_rows())

    def __repr__(self) -> str:
        pairs = zip(self.labels[:_SHOWN], self.probabilities.amax(1).tolist(), strict=False)
        lines = [f"{label} ({confidence:.0%})" for label, confidence in pairs]
        if (more := len(self.probabilities) - _SHOWN) > 0:
            lines.append(f"and {more:,} more")
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True, eq=False)
class ClassPredictor:
    """Get one from a report of `groups`, or from `nesy.load_model`."""

    model: nn.Module
    """The part that was trained. A frozen encoder is not in it."""
    classifier: Classifier
    about: AboutClassifier

    @property
    def inputs(self) -> list[Input]:
        return [Input(self.about.kind, self.about.columns)]

    def read(self, source: Any, split: str | None = None, unit: str | None = None) -> Schema:
        """Find its input among a table's columns. No split or unit matters to it."""
        return new_examples(source, None, self.inputs, Choices(split="none", unit="none"))

    @torch.no_grad()
    def predict(self, inputs: Any, *, progress: bool = False) -> ClassPredictions:
        """The classes of a table's rows, or of a list of paths, texts or lists of features."""
        schema = self.read(inputs)
        how = as_in_training(self.about.shape, self.about.scales, [self.classifier.pretrained])
        images, indices = read_inputs(schema.table, schema.inputs, progress=progress, **how)
        part = only_part(images.pixels)
        device = next(self.model.parameters()).device
        pool = self.classifier.encode(part, device, progress)
        batches = (scaled(select(pool, rows)).to(device) for rows in indices[:, 0].split(_BATCH))
        logits = torch.cat([self.model.eval()(batch).cpu() for batch in batches])
        columns = {column: schema.table.cells(column) for column in schema.table.columns}
        columns = carried(schema, images.pixels, indices, self.about.held_out) | columns
        notes = (*images.notes, *self.classifier.cut_texts(part))
        return ClassPredictions(self.about.classes, logits.softmax(1), columns, notes)

    def save(self, path: Folder) -> Path:
        """Write one safetensors file, with the weights of any pretrained encoder."""
        path = Path(path).expanduser()
        encoder = self.classifier.pretrained
        about = replace(self.about, design=encoder.design if encoder else None)
        write_model(path, about, _whole(self.model, self.classifier).state_dict())
        return path

    @classmethod
    @torch.no_grad()
    def restore(
        cls, about: AboutClassifier, weights: dict[str, Tensor], model: Any, encoder: Any
    ) -> ClassPredictor:
        """From a file's contents, and any code of the user's own that it was trained with."""
        for role, code in (("model", model), ("encoder", encoder)):
            if (code is None) == (role in about.own):
                needs = "needs your own" if code is None else "takes no"
                raise NesyError(
                    f"this classifier {needs} {role}, as {role}= or --{role} module:Name"
                )
        with repeatable(0, torch.device("cpu")):
            loaded = from_design(about.design) if about.design else None
            given = about.encoder if encoder is None else encoder
            classifier = Classifier(about.kind, given, model, about.finetune, loaded)
            blank = ("a", "b") if about.kind == "texts" else torch.zeros(2, *about.shape)
            sample: Any = classifier.encode(blank, torch.device("cpu"), False)
            network = classifier.build(sample, len(about.classes))
        _whole(network, classifier).load_state_dict(weights)
        return cls(network.eval(), classifier, about)


def _whole(network: nn.Module, classifier: Classifier) -> nn.Module:
    frozen = None if classifier.finetune else classifier.pretrained
    return nn.Sequential(nn.Identity() if frozen is None else frozen, network)
