"""A table's columns of paths to images."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nesy.datasets.folders import image_endings
from nesy.datasets.images import Images, load_images
from nesy.logic.readers.sheets import Sheet


def images_in(
    sheet: Sheet, columns: Sequence[int], root: Path, **how: Any
) -> tuple[Images, Tensor]:
    """Each file that `columns` name, read once by `load_images`, and each row's indices in them."""
    rows, firsts = list(zip(*(sheet.columns[c] for c in columns), strict=True)), dict[str, int]()
    for row, paths in enumerate(rows):
        for column, cell in zip(columns, paths, strict=True):
            if not cell:
                raise sheet.fault(row, f"the column {sheet.name(column)} has no image")
            firsts.setdefault(cell, row)
    files, first_rows = [image_path(root, cell) for cell in firsts], list(firsts.values())
    for file, row in zip(files, first_rows, strict=True):
        if not os.path.isfile(file):  # noqa: PTH113 (Path's version raises on a long name)
            raise sheet.fault(row, f"no such image: {file}. Paths are relative to the table.")
    images = load_images(files, place=lambda i: sheet.where(first_rows[i]), **how)
    places = {cell: index for index, cell in enumerate(firsts)}
    return images, torch.tensor([[places[cell] for cell in paths] for paths in rows])


def image_path(root: Path, cell: str) -> str:
    # A table made on Windows has backslashes.
    return str(root / os.path.expanduser(cell.replace("\\", "/")))  # noqa: PTH111


def has_pictures(cells: Sequence[str]) -> bool:
    """Most cells must end as an image's file does, since a text may happen to."""
    endings = tuple(image_endings())
    return 2 * sum(cell.lower().endswith(endings) for cell in cells) > len(cells)
