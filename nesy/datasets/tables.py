"""A table with a label in each row, and each input as an image's path, a text or features."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nesy.datasets import cells
from nesy.datasets import features as numeric
from nesy.datasets.image_columns import image_path, images_in
from nesy.datasets.images import SIDE, Images
from nesy.datasets.layouts import TEXT_NAMES, for_table, path_names
from nesy.datasets.memory import check_memory
from nesy.datasets.mixed import InputColumn, input_columns, read_inputs
from nesy.datasets.splits import Splits, own_examples
from nesy.datasets.streamed import first_copies
from nesy.datasets.tuples import ImageTuples
from nesy.logic import NesyError, Program
from nesy.logic.labels import Label
from nesy.logic.readers.cells import LABEL_NAMES
from nesy.logic.readers.labels import is_missing, read_labels
from nesy.logic.readers.layouts import Columns
from nesy.logic.readers.sheets import Sheet, column_names, read_named
from nesy.logic.readers.splits import SPLIT_NAMES, TRAIN, read_splits

NOISE = 0.5
"""The share of impossible labels from which they are no noise, but a sign of the wrong program."""


def image_table(
    program: Program,
    file: str | os.PathLike[str],
    *,
    size: int = SIDE,
    seed: int = 0,
    progress: bool = False,
    features: str | None = None,
    label: str | None = None,
) -> Splits:
    """The rows of `file`, with about a fifth held out. Paths are relative to the file.

    A column such as `a_true` gives the true values of `a`, and may have blanks. A column `split`
    gives the splits. An input's column may hold words in place of paths, and `features` picks
    columns of numbers, as in `"f*"`. `label` names the label's column, or one for each part, with
    commas.
    """
    return read_table(program, file, size, seed, progress, features, label).splits


class TableExamples(NamedTuple):
    splits: Splits
    sheet: Sheet
    training_rows: list[int]
    """The sheet's row for each training example."""
    true_columns: list[str]
    """For each concept, its column of true values, or a name that one may be given."""


def read_table(
    program: Program,
    file: str | os.PathLike[str],
    size: int,
    seed: int,
    progress: bool,
    features: str | None,
    label: str | None,
    packed: bool = False,
) -> TableExamples:
    """`image_table`, with where its examples came from. Images alone can be `packed` too."""
    path = Path(file).expanduser()
    program = for_table(program, path, features)
    of_truths, split_names = true_names(program), cells.unclaimed(SPLIT_NAMES, program)
    of_labels = label_names(program, path, label)
    answers = [*chain(*of_labels.values(), *of_truths), *split_names]
    names: numeric.Features = ()
    if columns := input_columns(program, path, features, packed):
        names = tuple(own if kind == "features" else () for kind, own in columns)
        numeric.check_not_taken(chain(*names), answers, features or "{}_*")
        sheet = columns_sheet(path, columns, of_labels, answers)
    elif features is None:
        sheet = read_named(path, path_names(program) | of_labels, answers)
    else:
        header = column_names(path, answers) or read_named(path, of_labels).header or []
        names = numeric.pick(program, features, header, answers)
        sheet = feature_sheet(path, names, of_labels, answers)

    parts = [sheet.place(*aliases) for aliases in of_labels.values()]
    truths = [sheet.column(*aliases) for aliases in of_truths]
    labels, noise = cells.read_noisy_labels(sheet, parts, program, NOISE)
    if (labels < 0).all():
        raise sheet.fault(0, cells.impossible_label(program, ""))
    worlds = cells.read_worlds(sheet, truths, program)
    if columns:
        images, indices = read_inputs(sheet, columns, size=size, progress=progress)
        for own in filter(None, names):
            numbers = numeric.read_features(sheet, (own,))
            numeric.check_no_answers(numbers, (own,), numeric.answers_of(program, labels, worlds))
    elif names:
        inputs = numeric.read_features(sheet, names)
        numeric.check_no_answers(inputs, names, numeric.answers_of(program, labels, worlds))
        images, indices = pooled(inputs)
    else:
        images, indices = named_images(sheet, program, size=size, progress=progress)
    # Each example goes through the split with its row's number in place of its label.
    rows = torch.arange(len(sheet)).where(labels >= 0, labels)
    examples = ImageTuples(images.pixels, first_copies(images.pixels)[indices], rows, worlds)
    sides = None if (split := sheet.column(*split_names)) is None else _sides(sheet, split)
    numbered = own_examples(program, examples, f"{path.name}, {len(sheet):,} rows", seed, sides)
    splits = numbered.map(lambda part: replace(part, labels=labels[part.labels]))

    notes = [*splits.notes, *filter(None, [noise]), *images.notes]
    if wrong := cells.contradictions(program, labels, worlds):
        notes.append(
            f"In {len(wrong):,} rows, the true concepts give another label than the row's. "
            f"The first is on line {sheet.lines[wrong[0]]}."
        )
    roles = {
        "features": list(chain(*names)),
        "images": [] if names else [sheet.name(c) for c in _path_columns(sheet, program)],
        **{
            k: [own[0] for kind, own in columns if kind == k]
            for k in ("images", "texts")
            if columns
        },
        "labels": [sheet.name(column) for column in parts],
        "true values": [sheet.name(column) for column in truths if column is not None],
    }
    roles["splits"] = [] if split is None else [sheet.name(split)]
    taken = {"", *chain(*roles.values())}
    if unread := [name for name in sheet.header or () if name not in taken]:
        notes.append(f"Columns not read: {listed(unread)}.")
    if not columns and (texts := [name for name in unread if name.casefold() in TEXT_NAMES]):
        notes.append(
            f"It trains on the {'features' if names else 'images'}, and not on {texts[0]}. To read "
            "both, declare an input for each in the rules."
        )
    said = "; ".join(f"{role} from {listed(used)}" for role, used in roles.items() if used)
    notes.append(f"Columns read: {said}.")
    splits = replace(splits, notes=(*notes,), scales=images.scales, features=names)
    true_columns = [
        f"{name}_true" if column is None else sheet.name(column)
        for name, column in zip(program.names, truths, strict=True)
    ]
    return TableExamples(splits, sheet, numbered.train.labels.tolist(), true_columns)


def pooled(inputs: Tensor) -> tuple[Images, Tensor]:
    """(examples, inputs, ...) as a pool, and each example's indices in it."""
    pool = inputs.flatten(0, 1)
    return Images(pool, {}, ()), torch.arange(len(pool)).view(inputs.shape[:2])


def feature_sheet(
    path: Path,
    features: numeric.Features,
    required: dict[str, Sequence[str]] | None = None,
    optional: Sequence[str] = (),
) -> Sheet:
    """A table's columns of features, and any others that are asked for."""
    # As measured: each cell is a Python string until it is converted.
    needed = 8 * path.stat().st_size if path.is_file() else 0
    check_memory(needed, f"reading {path}", "Save the features as an .npz.")
    first = features[0][0]
    return read_named(path, {first: [first], **(required or {})}, [*chain(*features), *optional])


def columns_sheet(
    path: Path,
    columns: Sequence[InputColumn],
    required: dict[str, Sequence[str]] | None = None,
    optional: Sequence[str] = (),
) -> Sheet:
    """A table's columns of inputs of several kinds, and any others that are asked for."""
    firsts = {names[0]: names[:1] for _, names in columns}
    return read_named(
        path, {**firsts, **(required or {})}, [*chain(*(c.names for c in columns)), *optional]
    )


def labels_in(path: Path, names: Columns) -> list[Label]:
    """The different labels in these columns of a table."""
    sheet = read_named(path, names)
    cells = [cell for aliases in names.values() for cell in sheet.columns[sheet.place(*aliases)]]
    rows = [row for row, cell in enumerate(cells) if not is_missing(cell) and cell not in "?-"]
    joined = replace(sheet, lines=sheet.lines * len(names), columns={0: cells}).only_rows(rows)
    return list(dict.fromkeys(read_labels(joined, 0)[0]))


def read_paths(path: Path, program: Program) -> Sheet:
    """A table of which only the columns of paths matter."""
    return read_named(path, path_names(program))


def path_cells(sheet: Sheet, program: Program) -> list[tuple[str, ...]]:
    """Each row's paths, as they are written."""
    return list(zip(*(sheet.columns[c] for c in _path_columns(sheet, program)), strict=True))


def named_files(path: Path, program: Program, features: str | None = None) -> Iterator[Path]:
    """Every image that a table names. The table is read only once the first is asked for."""
    program, rows = for_table(program, path, features), list[Sequence[str]]()
    if columns := input_columns(program, path, features):
        sheet = columns_sheet(path, columns)
        rows += (sheet.columns[sheet.place(*names)] for kind, names in columns if kind == "images")
    elif features is None:
        rows += path_cells(read_paths(path, program), program)
    yield from map(Path, {image_path(path.parent, cell) for row in rows for cell in row if cell})


def named_images(sheet: Sheet, program: Program, **how: Any) -> tuple[Images, Tensor]:
    """`images_in` the columns of a program's inputs."""
    return images_in(sheet, _path_columns(sheet, program), sheet.path.parent, **how)


def label_names(program: Program, path: Path, label: str | None) -> dict[str, Sequence[str]]:
    """The names that the label's column may have, or that the column of each part may."""
    whole, parts = cells.unclaimed([*LABEL_NAMES, "y"], program), cells.part_names(program)
    if label is not None:
        named = [name.strip() for name in label.split(",")]
        if len(named) not in (1, len(parts)):
            count = f"{len(parts)} parts" if parts else "one part"
            raise NesyError(f"the label of {program.name} has {count}, and not {len(named)}")
        return {name: [name] for name in named}
    if parts:
        header = {name.casefold() for name in column_names(path, [*whole, *chain(*parts)])}
        if header.isdisjoint(whole) and not header.isdisjoint(map(str.casefold, chain(*parts))):
            return {names[0]: names for names in parts}
    return {"the label": whole}


def true_names(program: Program, own_names: bool = False) -> list[list[str]]:
    """A concept's own name is free for its true value, unless an input's column has it."""
    forms = (*cells.TRUTH_FORMS, *cells.LOOSE_FORMS, "{}")
    aliases = ([form.format(name) for form in forms] for name in program.names)
    return [
        [alias for alias in names if own_names or alias not in program.inputs] for names in aliases
    ]


def _sides(sheet: Sheet, column: int) -> Tensor:
    """Each row's split."""
    sides = read_splits(sheet, column)
    if TRAIN not in sides or len(set(sides)) < 2:
        raise NesyError(
            f"the column {sheet.name(column)} of {sheet.path} needs both train and test. "
            "Or remove it."
        )
    return torch.tensor(sides)


def listed(names: Sequence[str]) -> str:
    if len(names) <= 24:
        return ", ".join(names)
    return f"{names[0]}, {names[1]}, … {names[-1]} ({len(names):,} columns)"


def _path_columns(sheet: Sheet, program: Program) -> list[int]:
    return [sheet.place(*names) for names in path_names(program).values()]
