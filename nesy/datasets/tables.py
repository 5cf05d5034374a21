"""A table with a column of image paths for each concept, and a column of labels."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from nesy.datasets import cells
from nesy.datasets.columns import Columns, Row, read_columns
from nesy.datasets.images import SIDE, first_copies, read_images
from nesy.datasets.splits import Splits, apart, hold_out
from nesy.datasets.tuples import ImageTuples
from nesy.logic import NesyError, Program
from nesy.logic.readers.files import fault

_SPLIT = "the split"
_SIDES = ("train", "training", "test", "testing", "val", "valid", "validation", "dev")


def image_table(
    program: Program,
    file: str | os.PathLike[str],
    *,
    size: int = SIDE,
    seed: int = 0,
    progress: bool = False,
) -> Splits:
    """The rows of `file`, with about a fifth held out. Paths are relative to the file.

    A column such as `a_true` gives the true values of `a`, and may have blanks. A column `split`
    of `train` and `test` chooses the test set.
    """
    path = Path(file).expanduser()
    required = {**path_columns(program), **cells.label_column(program)}
    split = {} if "split" in program.names else {_SPLIT: ["split"]}
    rows = read_columns(path, required, {**cells.truth_columns(program), **split})
    labels, worlds = cells.read_labels(path, rows, program), cells.read_worlds(path, rows, program)
    pool, indices = named_images(path, rows, program, size, progress=progress)
    examples = ImageTuples(pool, first_copies(pool)[indices], labels, worlds)
    name = f"{path.name}, {len(rows):,} rows"
    if _SPLIT in rows[0].cells:
        splits = apart(examples, *_sides(path, rows), name)
    else:
        splits = hold_out(examples, name, seed=seed)
    if wrong := cells.contradictions(program, labels, worlds):
        note = (
            f"In {len(wrong):,} rows, the true concepts give another label than the row's. "
            f"The first is on line {rows[wrong[0]].line}."
        )
        return replace(splits, notes=(*splits.notes, note))
    return splits


def _sides(path: Path, rows: Sequence[Row]) -> tuple[Tensor, Tensor]:
    """Which rows are for training, and which for testing. Validation rows are neither."""
    for line, row in rows:
        if row[_SPLIT].lower() not in _SIDES:
            raise fault(path, line, f"a split is train, test or val, not {row[_SPLIT][:30]!r}")
    sides = [row[_SPLIT].lower().removesuffix("ing") for _, row in rows]
    if not {"train", "test"} <= set(sides):
        raise NesyError(f"the column split of {path} needs both train and test. Or remove it.")
    train, test = (torch.tensor([side == word for side in sides]) for word in ("train", "test"))
    return train, test


def path_columns(program: Program) -> Columns:
    """The names that each concept's column of paths may have."""
    return {name: (name, f"{name}_path", f"{name}_image") for name in program.names}


def named_images(
    path: Path,
    rows: Sequence[Row],
    program: Program,
    size: int | tuple[int, int],
    channels: int | None = None,
    progress: bool = False,
) -> tuple[Tensor, Tensor]:
    """Each file that `rows` name, read once, and each row's indices among them."""
    firsts: dict[str, tuple[int, int]] = {}
    for line, row in rows:
        for name in program.names:
            if not row[name]:
                raise fault(path, line, f"the column {name} has no image")
            firsts.setdefault(row[name], (len(firsts), line))
    lines = [line for _, line in firsts.values()]
    # A table made on Windows has backslashes.
    files = [path.parent / os.path.expanduser(cell.replace("\\", "/")) for cell in firsts]  # noqa: PTH111
    for file, line in zip(files, lines, strict=True):
        if not os.path.isfile(file):  # noqa: PTH113 (Path's version raises on a long name)
            raise fault(path, line, f"no such image: {file}. Paths are relative to the table.")
    pool = read_images(
        files,
        size,
        channels=channels,
        place=lambda i: f"{path}, line {lines[i]}",
        progress=progress,
    )
    indices = [[firsts[row[name]][0] for name in program.names] for _, row in rows]
    return pool, torch.tensor(indices)
