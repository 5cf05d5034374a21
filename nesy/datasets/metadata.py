"""Tables of examples as data sets publish them: Waterbirds, CelebA and Hugging Face's folders."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from nesy.datasets.folders import image_files
from nesy.logic import NesyError
from nesy.logic.readers.cells import SIDES
from nesy.logic.readers.files import fault, open_text
from nesy.logic.readers.sheets import Sheet, read_named
from nesy.logic.readers.splits import SPLIT_NAMES

IMAGE_NAMES = ("image", "image_path", "img_filename", "file_name", "filename", "image_id", "path")
"""The names of a column of images' paths."""

CELEBA_IMAGES = "img_align_celeba"
_MAY_BE_SPLITS = ("set", "subset", "dataset", "fold", "phase", "stage", "mode", "usage")
_PARTITION = "list_eval_partition"


@dataclass(frozen=True)
class Metadata:
    """A row for each example, and the folder that its paths are relative to."""

    sheet: Sheet
    root: Path

    @property
    def files(self) -> set[Path]:
        """Those that the rows came from."""
        return {*getattr(self.sheet, "files", ()), self.sheet.path}


def read_metadata(
    table: Any, required: Sequence[str], optional: Sequence[str] = (), *, whole: bool = False
) -> Metadata:
    """A table's file, an image folder or a DataFrame, with any splits as a column.

    It has at least the `required` columns and those of the `optional` that are there, or with
    `whole` every column.
    """
    if hasattr(table, "columns"):
        found = Metadata(_from_frame(Path("the DataFrame"), table, 1), Path())
    else:
        path, known = Path(table).expanduser(), [*optional, *IMAGE_NAMES, *SPLIT_NAMES]
        known += _MAY_BE_SPLITS
        found = (_from_folder if path.is_dir() else _from_file)(path, required, known, whole)
    (sheet := found.sheet).require(required)
    if sheet.column(*SPLIT_NAMES) is not None:
        return found
    # A column of the words train and test gives the splits, whatever its name.
    for column, cells in sheet.columns.items():
        words = {cell.casefold() for cell in cells} - {""}
        if len(words) > 1 and words <= {*SIDES} and column not in map(sheet.column, required):
            return replace(found, sheet=sheet.with_column("split", cells))
    return found


def _from_file(path: Path, required: Sequence[str], known: Sequence[str], whole: bool) -> Metadata:
    if _is_attribute_list(path):
        sheet = _from_list(path, 3, skiprows=1)
    else:
        sheet = read_named(path, {name: [name] for name in required}, known, whole=whole)
    if sheet.column("image_id") is None:
        return Metadata(sheet, path.parent)
    # CelebA keeps its splits in a second file. Kaggle's copy has its images a folder further down.
    lists = [p for end in (".txt", ".csv") if (p := path.with_name(_PARTITION + end)).is_file()]
    if lists and sheet.column(*SPLIT_NAMES) is None:
        sheet = _with_partition(sheet, lists[0])
    roots = (path.parent / CELEBA_IMAGES / CELEBA_IMAGES, path.parent / CELEBA_IMAGES)
    return Metadata(sheet, next(filter(Path.is_dir, roots), path.parent))


def _is_attribute_list(path: Path) -> bool:
    """CelebA's has a count, then the attributes' names, then rows that start with a file's."""
    with open_text(path) as file:
        count, names, row = (file.readline().split() for _ in range(3))
    return bool(re.fullmatch(r"\d+", " ".join(count))) and len(row) == len(names) + 1 > 1


def _from_list(path: Path, first_line: int, **how: Any) -> Sheet:
    import pandas as pd

    try:
        with open_text(path) as file:
            frame = pd.read_csv(file, sep=r"\s+", dtype="category", skip_blank_lines=False, **how)
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise NesyError(f"cannot read {path}: {str(error).strip()}") from None
    frame = frame if "image_id" in frame else frame.reset_index(names="image_id")
    sheet, filled = _from_frame(path, frame, first_line), frame.notna().sum(axis=1).tolist()
    for row, count in enumerate(filled):
        if 0 < count < frame.shape[1]:
            message = f"expected {frame.shape[1]} values with spaces between them, not {count}"
            raise sheet.fault(row, message)
    return sheet.only_rows([row for row, count in enumerate(filled) if count])


def _from_frame(path: Path, frame: Any, first_line: int) -> Sheet:
    if not len(frame):
        raise NesyError(f"{path} has no rows")
    columns = {
        place: [str(cell).strip() for cell in cells.astype(object).where(cells.notna(), "")]
        for place, (_, cells) in enumerate(frame.items())
    }
    lines = list(range(first_line, first_line + len(frame)))
    return Sheet(path, list(map(str, frame.columns)), first_line - 1, lines, columns)


def _with_partition(sheet: Sheet, path: Path) -> Sheet:
    names = ["image_id", "partition"]
    listed = (
        _from_list(path, 1, names=names)
        if path.suffix == ".txt"
        else read_named(path, {name: [name] for name in names})
    )
    splits = dict(zip(*(listed.columns[listed.place(name)] for name in names), strict=True))
    images = sheet.columns[sheet.place("image_id")]
    for row, image in enumerate(images):
        if image not in splits:
            raise sheet.fault(row, f"{path.name} has no split for {image}")
    return sheet.with_column("partition", [splits[image] for image in images])


def _from_folder(
    root: Path, required: Sequence[str], known: Sequence[str], whole: bool
) -> Metadata:
    """Its metadata files or, where it has none, a subfolder for each label."""
    if (attributes := root / "list_attr_celeba.txt").is_file():
        return _from_file(attributes, required, known, whole)
    places = ("", "*/", "*/*/")
    patterns = [f"{place}metadata.{end}" for place in places for end in ("csv", "jsonl")]
    files = sorted(chain.from_iterable(map(root.glob, patterns)))
    if len({file.parent for file in files}) < len(files):
        raise NesyError(f"{root} has a metadata.csv beside a metadata.jsonl. Name the one to read.")
    if files:
        sheet = _joined(root, [_from_file(file, required, known, whole).sheet for file in files])
    else:
        sheet = _by_subfolder(root)
    if (images := sheet.column(*IMAGE_NAMES)) is None or sheet.column(*SPLIT_NAMES) is not None:
        return Metadata(sheet, root)
    splits = [_split_in(cell) for cell in sheet.columns[images]]
    if any(splits) and not all(splits):
        row = splits.index("")
        raise sheet.fault(row, f"{sheet.columns[images][row]} is in no folder train, val or test")
    return Metadata(sheet.with_column("split", splits) if any(splits) else sheet, root)


def _split_in(cell: str) -> str:
    return next((name for name in Path(cell).parent.parts if name.casefold() in SIDES), "")


def _by_subfolder(root: Path) -> Sheet:
    files = sorted(file.relative_to(root) for file in image_files(root))
    if not files:
        raise NesyError(f"{root} has no metadata.csv, no metadata.jsonl and no images")
    labels = ["" if (name := file.parent.name).casefold() in SIDES else name for file in files]
    columns = {0: [file.as_posix() for file in files], 1: labels}
    return Sheet(root, ["file_name", "label"], 0, list(range(1, len(files) + 1)), columns)


@dataclass(frozen=True)
class _Joined(Sheet):
    """The rows of several files, each of which an error still points at."""

    files: list[Path]

    def where(self, row: int) -> str:
        return f"{self.files[row]}, line {self.lines[row]}"

    def header_fault(self, message: str) -> NesyError:
        return fault(self.files[0], self.header_line, message)

    def only_rows(self, rows: Sequence[int]) -> Sheet:
        kept: Any = super().only_rows(rows)
        joined: _Joined = replace(kept, files=[self.files[row] for row in rows])
        return joined


def _joined(root: Path, sheets: Sequence[Sheet]) -> Sheet:
    """One sheet, with paths relative to `root`. A column that a file lacks is blank in its rows."""
    names = {sheet.name(c).casefold(): sheet.name(c) for sheet in sheets for c in sheet.columns}
    columns: dict[int, list[str]] = {place: [] for place in range(len(names))}
    for sheet in sheets:
        folder, images = sheet.path.parent.relative_to(root), sheet.column(*IMAGE_NAMES)
        for name, cells in zip(names.values(), columns.values(), strict=True):
            own = [""] * len(sheet) if (c := sheet.column(name)) is None else sheet.columns[c]
            cells += [cell and (folder / cell).as_posix() for cell in own] if c == images else own
    lines = [line for sheet in sheets for line in sheet.lines]
    files = [sheet.path for sheet in sheets for _ in sheet.lines]
    return _Joined(root, list(names.values()), sheets[0].header_line, lines, columns, files)
