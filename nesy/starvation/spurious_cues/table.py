"""A user's table with its inputs, ready to be trained on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, final

import torch
from torch import Tensor, nn

from nesy.datasets.holding_out import copies_in
from nesy.datasets.images import Images
from nesy.datasets.packed import digests_of, only_part
from nesy.datasets.table_inputs import inputs_digest, read_inputs
from nesy.errors import NesyError
from nesy.models.pretrained import interpolation_for
from nesy.runs.fingerprints import Fingerprint
from nesy.starvation.batches import Examples, Held, subset
from nesy.starvation.config import Config
from nesy.starvation.selection import apportion
from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION, Source
from nesy.starvation.spurious_cues.rows import GroupedRows, TableOptions, choices_of
from nesy.starvation.tallies import BLANK
from nesy.tables import splitting
from nesy.tables.schema import Schema
from nesy.training.class_predictor import ClassPredictor
from nesy.training.classifiers import Classifier
from nesy.training.encoders import contents_of
from nesy.training.saving import AboutClassifier

LEAST_EPOCHS, LEAST_STEPS = 5, 600
"""A network that starts from nothing trains for the fewest epochs that give it both."""

_SAMPLE = 4096


@final
@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedTable(GroupedRows[Tensor], Source):
    """Rows with their inputs. Each group keeps the share that it has in the table."""

    images: Images
    """Its `pixels` are the pool of inputs, of whatever kind."""
    inputs: Tensor
    """Each row's index in that pool."""
    classifier: Classifier
    validates: bool = True
    """Whether rows are held out for validation, where the table has none."""

    @classmethod
    def read(
        cls,
        table: Any,
        label: str | None,
        cue: str | Sequence[str] | None,
        progress: bool,
        options: TableOptions,
    ) -> Self:
        schema = Schema.infer(table, None, choices := choices_of(label, cue, options))
        schema = schema.with_inputs([schema.finder.lone(choices.features, choices.input)])
        rows = GroupedRows.of(schema, options.get("threshold"))
        kind = schema.inputs[0].kind
        classifier = Classifier(
            kind, options.get("encoder"), options.get("model"), bool(options.get("finetune"))
        )
        size = options.get("image_size")
        if size is not None and kind != "images":
            raise NesyError(f"an image size is for images, and this table's inputs are {kind}")
        size = classifier.side if size is None else size
        answers = {"the label": torch.from_numpy(rows.label.indices)}
        how: dict[str, Any]
        how = {"size": size, "interpolation": interpolation_for([classifier.pretrained])}
        images, indices = read_inputs(
            schema.table, schema.inputs, answers=answers, progress=progress, **how
        )
        part = only_part(images.pixels)
        notes = [*schema.notes, *rows.notes, *images.notes, *classifier.cut_texts(part)]
        if kind == "images" and not classifier.library:
            notes.append(
                f"Images are resized to {size} pixels a side (see --image-size). "
                "For photographs, give a pretrained encoder, as in --encoder resnet18."
            )
        if classifier.model is not None:
            notes.append(f"The model's logits stand for, in order: {', '.join(rows.classes)}.")
        memberships, splits = map(torch.from_numpy, (rows.memberships, rows.splits))
        data = [b"".join(digests_of(part)), indices, memberships, rows.names, splits]
        data.append(torch.from_numpy(splitting.ties_in(schema)))
        code = [classifier.encoder, contents_of(classifier.encoder), classifier.model]
        fields: dict[str, Any] = vars(rows) | {"notes": tuple(notes), "library": classifier.library}
        for name in ("labels", "cues", "splits", "every_cue"):
            fields[name] = torch.from_numpy(fields[name])
        fields["checksum"] = Fingerprint([data, code]).digest
        return cls(**fields, images=images, inputs=indices[:, 0], classifier=classifier)

    @property
    def cued_rows(self) -> Tensor:
        """For each row, whether it gives some cue."""
        return torch.tensor([value != BLANK for value in self.cue_values])[self.cues]

    def split(self, seed: int) -> Self:
        labelled = self.splits != splitting.LEFT_OUT
        strata = self.groups.where(labelled & self.cued_rows, -1).numpy()
        copies = copies_in(self.images.pixels, self.inputs[:, None])
        rows = splitting.split(self.schema, seed, copies, strata if self.validates else None)
        splits = torch.from_numpy(rows.sides).where(labelled, splitting.LEFT_OUT)
        # Remedies go by the worst group of validation, which rows with no cue must not be.
        uncued = (splits == VALIDATION) & ~self.cued_rows
        splits[uncued] = splitting.LEFT_OUT
        notes = [*self.notes, *rows.notes]
        notes += self.schema.table.counted(uncued.numpy(), "Validation rows left out, with no cue")
        clusters = torch.from_numpy(splitting.clusters(rows.ties))
        source = replace(self, splits=splits, clusters=clusters, notes=tuple(notes))
        needed = {POOL, TEST, VALIDATION} if self.validates else {POOL, TEST}
        if not needed <= set(splits.unique().tolist()):
            units = f"values of {self.schema.unit}" if self.schema.unit else "rows"
            raise NesyError(f"{self.description}: too few {units} to train on and to hold out")
        return source

    def quotas(self, config: Config) -> list[int]:
        pool, size = self.count(self.indices(POOL)), config.start or config.size
        if config.size > sum(pool):
            raise NesyError(
                f"the table has {sum(pool):,} rows for training, so the size cannot be "
                f"{config.size:,}"
            )
        return list(apportion(dict(enumerate(pool)), size).values())

    def config(self, size: int, longest: int | None = None, **settings: Any) -> Config:
        """A run on this table. By default its epochs suit a training set of `longest` rows."""
        own = self.classifier
        settings = {name: value for name, value in settings.items() if value is not None}
        if "steps" not in settings:
            batches = Config("table", longest or size, None, epochs=1).training
            least = math.ceil(LEAST_STEPS / batches.steps_for(longest or size))
            settings.setdefault("epochs", max(LEAST_EPOCHS, 0 if own.finetune else least))
        settings.setdefault("lr", own.lr)
        return Config("table", size, None, weights=own.name, finetune=own.finetune, **settings)

    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        pool = self.classifier.encode(only_part(self.images.pixels), device, progress)
        return Held(pool, self.labels, self.inputs)

    def small_network(self, config: Config, examples: Examples) -> nn.Module:
        training = subset(examples, self.indices(POOL))
        # Only vectors are standardised, and need more than their shape.
        vectors = training[torch.tensor([0])][0].ndim == 2
        rows = torch.arange(0, len(training), -(-len(training) // (_SAMPLE if vectors else 2)))
        return self.classifier.build(training[rows][0], len(self.classes))

    def predictor(self, model: nn.Module) -> ClassPredictor:
        """A network that seed 0 trained on this table, ready for new rows."""
        own = self.classifier
        is_named = isinstance(own.encoder, str)
        held_out = None
        if not self.schema.split:
            tested = tuple(self.split(0).indices(TEST).tolist())
            held_out = inputs_digest(self.images.pixels, self.inputs), tested
        about = AboutClassifier(
            held_out=held_out,
            classes=self.classes,
            kind=own.kind,
            columns=self.schema.inputs[0].columns,
            shape=() if own.kind == "texts" else tuple(self.images.pixels.shape[1:]),
            scales=dict(self.images.scales),
            encoder=own.encoder if is_named and (own.library or own.model is None) else None,
            finetune=own.finetune,
            own=("model",) * (own.model is not None) + ("encoder",) * (not is_named),
        )
        return ClassPredictor(model, own, about)
