"""A user's table, in which one column is the label and another the cue."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict, final

import torch
from torch import Tensor, nn

from nesy.datasets.categories import MISSING, Categories
from nesy.datasets.inputs import InputColumns, Inputs, contents
from nesy.datasets.layouts import TEXT_NAMES
from nesy.datasets.metadata import Metadata, read_metadata
from nesy.logic import NesyError
from nesy.logic.readers.cells import as_number
from nesy.logic.readers.sheets import Sheet
from nesy.logic.readers.splits import SPLIT_NAMES, read_splits
from nesy.runs.fingerprints import Fingerprint
from nesy.starvation.batches import Chosen, Examples, Held
from nesy.starvation.config import Config
from nesy.starvation.run import UNKNOWN
from nesy.starvation.selection import apportion
from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION, Source
from nesy.starvation.spurious_cues.classifiers import Classifier
from nesy.starvation.spurious_cues.holdout import hold_out

MOST_GROUPS = 200
LEAST_EPOCHS, LEAST_STEPS = 5, 600
"""A network that starts from nothing trains for the fewest epochs that give it both."""

_SAMPLE = 4096


class TableOptions(TypedDict, total=False):
    """Where a table's inputs are, and what reads them."""

    features: str | Sequence[str] | None
    """Columns of numbers, as in `"f*"`, `"x,y"` or `["x", "y"]`."""
    input: str | None
    """The column of images' paths or of texts, if it has no usual name."""
    encoder: Any
    """`lenet`, `mlp`, a pretrained model's name or folder, a module, or a factory of modules."""
    model: Any
    """A module or a factory, from a batch of inputs to a logit for each label."""
    finetune: bool
    image_size: int | None


@final
@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedTable(Source):
    """Its items are the rows that can be used. Each group keeps the share that it has there."""

    metadata: Metadata
    label: Categories
    wanted: tuple[int, ...]
    """The splits that the table lacks, which each seed holds out of its training rows."""
    inputs: Inputs
    classifier: Classifier

    @classmethod
    def rows(cls, table: Any, label: str, cue: str | None, *others: str, whole: bool) -> Self:
        """The labels, the cues and the splits, with no inputs yet. `others` must be there too."""
        required = [name for name in (label, cue, *others) if name is not None]
        metadata = read_metadata(table, required, TEXT_NAMES, whole=whole)
        sheet = metadata.sheet
        if cue is not None and sheet.column(cue) == sheet.column(label):
            raise NesyError(f"the label and the cue must be two columns, and both are {label}")
        split = sheet.column(*SPLIT_NAMES)
        splits = torch.tensor([POOL] * len(sheet) if split is None else read_splits(sheet, split))
        labels = Categories.read(sheet, label)
        cues = Categories("", ("",), torch.zeros_like(splits), ())
        cues = cues if cue is None else Categories.read(sheet, cue)
        _check_values(labels, cues)
        if "-1" in labels.values:
            _check_not_hidden(labels.indices == labels.values.index("-1"), splits, sheet)
        unlabelled, uncued = labels.indices == MISSING, cues.indices == MISSING
        untestable = uncued & ~unlabelled & (splits != POOL)
        kept = ~(unlabelled | untestable)
        notes = [
            *labels.notes,
            *cues.notes,
            *_rows(sheet, unlabelled, f"Rows left out, as {labels.column} is blank"),
            *_rows(sheet, untestable, f"Held-out rows left out, as {cues.column} is blank"),
            *_rows(sheet, uncued & kept, f"Rows that only train, as {cues.column} is blank"),
        ]
        lacking = {TEST, VALIDATION} - {*splits[kept].tolist()}
        rows = kept.nonzero().flatten()
        return cls(
            *(f"{sheet.path.name or sheet.path}, {len(rows):,} rows", None, range(len(rows))),
            *(labels.indices[rows], cues.indices.where(~uncued, len(cues.values))[rows]),
            splits[rows],
            classes=labels.values,
            cue=cues.column,
            cue_values=cues.values + (UNKNOWN,) * bool((uncued & kept).any()),
            notes=tuple(notes),
            metadata=replace(metadata, sheet=sheet.only_rows(rows.tolist())),
            label=labels,
            wanted=tuple(lacking),
            inputs=Inputs([], torch.arange(len(rows))),
            classifier=Classifier("features"),
        )

    @classmethod
    def read(
        cls,
        table: Any,
        label: str,
        cue: str | None,
        progress: bool,
        whole: bool = False,
        *,
        features: str | Sequence[str] | None = None,
        input: str | None = None,
        encoder: Any = None,
        model: Any = None,
        finetune: bool = False,
        image_size: int | None = None,
    ) -> Self:
        """The rows with their inputs. With `whole`, the metadata has every column."""
        found = cls.rows(table, label, cue, *filter(None, [input]), whole=whole or bool(features))
        sheet = found.metadata.sheet
        if not len(found.indices(POOL)):
            raise NesyError(f"{sheet.path} has no rows for training: see its column of splits")
        features = features if features is None or isinstance(features, str) else ",".join(features)
        columns = InputColumns.find(sheet, features, input, [label, *SPLIT_NAMES])
        classifier = Classifier(columns.kind, encoder, model, finetune)
        numbers = [as_number(name) for name in found.classes]
        answers = torch.tensor([math.nan if n is None else float(n) for n in numbers])[found.labels]
        side = classifier.side if image_size is None else image_size
        inputs = columns.read(found.metadata, {"the label": answers}, side, progress)
        code = [classifier.encoder, model]
        checksum = Fingerprint([contents(inputs), found.groups, found.splits, code]).digest
        held = inputs.indices[found.indices(TEST)]
        leaked = torch.zeros_like(found.splits, dtype=torch.bool)
        leaked[found.indices(TEST)] = torch.isin(held, inputs.indices[found.indices(POOL)])
        notes = (
            f"Read {columns.note}.",
            *found.notes,
            *_rows(sheet, leaked, "Test rows whose input is in a training row too"),
            *inputs.notes,
            *classifier.notes(inputs, found.classes),
        )
        changes = {"inputs": inputs, "classifier": classifier, "library": classifier.library}
        return replace(found, checksum=checksum, notes=notes, **changes)  # type: ignore[arg-type]

    def split(self, seed: int) -> Self:
        if not self.wanted:
            return self
        groups, wanted = self.groups.where(self.cued_rows, -1), list(self.wanted)
        splits = hold_out(self.splits, groups, self.inputs.indices, wanted, seed)
        names = (("validation", VALIDATION), ("test", TEST))
        lacking = " and ".join(f"a fifth for {name}" for name, split in names if split in wanted)
        note = f"Each seed holds out some of each group's training rows: {lacking}."
        if self.metadata.sheet.column(*SPLIT_NAMES) is None:
            note = f"No column is named split, so every row counts as training. {note}"
        found = replace(self, splits=splits, wanted=(), notes=(*self.notes, note))
        if not all(len(found.indices(split)) for split in (POOL, *wanted)):
            raise NesyError(f"{self.description}: these are too few to train on and to hold out")
        return found

    @property
    def cued_rows(self) -> Tensor:
        """For each row, whether it gives the cue."""
        return torch.tensor([value != UNKNOWN for value in self.cue_values])[self.cues]

    @property
    def names(self) -> list[str]:
        labels = [f"{self.label.column} = {name}" for name in self.classes]
        cues = [f", {self.cue} = {value}" if self.cue else "" for value in self.cue_values]
        return [label + cue for label in labels for cue in cues]

    @property
    def breaking(self) -> list[bool]:
        """The groups that are rarer in training than if the cue told nothing of the label."""
        counts = torch.tensor(self.count(self.indices(POOL))).view(len(self.classes), -1)
        rare = counts * counts.sum() < counts.sum(1, keepdim=True) * counts.sum(0)
        return rare.flatten().tolist()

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
        pool = self.classifier.encode(self.inputs.pool, device, progress)
        return Held(pool, self.labels, self.inputs.indices)

    def network(self, config: Config, examples: Examples) -> nn.Module:
        training = Chosen(examples, self.indices(POOL))
        # Only vectors are standardised, and need more than their shape.
        vectors = training[torch.tensor([0])][0].ndim == 2
        rows = torch.arange(0, len(training), -(-len(training) // (_SAMPLE if vectors else 2)))
        return self.classifier.build(training[rows][0], len(self.classes))


def _check_values(labels: Categories, cues: Categories) -> None:
    for column in (labels, cues) if cues.column else (labels,):
        if len(column.values) < 2:
            raise NesyError(
                f"the column {column.column} has only the value {column.values[0]!r}, so there are "
                f"no groups to compare. {' '.join(column.notes)}".strip()
            )
    if (count := len(labels.values) * len(cues.values)) > MOST_GROUPS:
        most = max(labels, cues, key=lambda column: len(column.values))
        raise NesyError(
            f"the column {most.column} has {len(most.values):,} values, which makes {count:,} "
            f"groups, and the limit is {MOST_GROUPS}. Put a measurement into a few bins."
        )


def _check_not_hidden(minus_one: Tensor, splits: Tensor, sheet: Sheet) -> None:
    if torch.equal(minus_one, splits == TEST):
        raise NesyError(
            f"every test row of {sheet.path} has the label -1, which is how Hugging Face hides a "
            "label. Remove those rows, and a test split will be held out of the others."
        )


def _rows(sheet: Sheet, marked: Tensor, what: str) -> list[str]:
    """A note on the marked rows, if there are any."""
    rows = marked.nonzero().flatten().tolist()
    return [f"{what}: {len(rows):,}. The first is at {sheet.where(rows[0])}."] if rows else []
