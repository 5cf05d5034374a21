"""An .npz of features or images, with their labels."""

import math
import os
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib import format as npy
from torch import Tensor

from nesy.datasets.checks import answers_of, check_no_answers
from nesy.datasets.splits import Splits
from nesy.datasets.tensors import split_tensors
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.logic.program import SCENE
from nesy.tables.reading import from_frame
from nesy.tables.schema import Choices, Schema


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def array_file(program: Program, file: str | os.PathLike[str], *, seed: int = 0) -> Splits:
    """The examples of an .npz, with about a fifth held out.

    It has an array for each input, or one named `inputs`, and `labels` and perhaps `worlds`. Those
    are as for `tensor_splits`. Other arrays may give a split or a unit, as a table's columns do.
    """
    path = Path(file).expanduser()
    arrays = read_arrays(path)
    inputs = inputs_of(program, path, arrays)
    if "labels" not in arrays:
        raise NesyError(f"{path} has no array named labels. It holds: {', '.join(arrays)}.")
    answers = [_tensor(arrays[name]) for name in ("labels", "worlds") if name in arrays]
    used = {"inputs", SCENE, "labels", "worlds", *map(str.casefold, program.inputs)} & arrays.keys()
    try:
        schema, unread = _beside(path, used, len(inputs))
        splits = split_tensors(program, (inputs, *answers), seed, schema)
        if len(splits.train.pool.shape) == 2:
            vectors, labels, worlds = splits.train[:]
            names = tuple(f"at index {index}" for index in range(vectors[0].numel()))
            check_no_answers(vectors, names, answers_of(program, labels, worlds))
    except NesyError as error:
        raise NesyError(f"{path}: {error}") from None
    notes = (*splits.notes, *[f"Arrays not read: {', '.join(unread)}."] * bool(unread))
    return replace(splits, name=f"{path.name}, {len(inputs):,} examples", notes=notes)


def _beside(path: Path, used: set[str], count: int) -> tuple[Schema | None, list[str]]:
    """The other arrays with an entry for each example, as a table, and the names left unread."""
    import pandas as pd

    columns = {}
    with np.load(path) as archive:
        others = [name for name in archive.files if name.casefold() not in used]
        for name in others:
            with suppress(ValueError):  # An array of objects could be read only by unpickling it.
                if (array := archive[name]).shape == (count,):
                    columns[name] = array.astype(str)
    if not columns:
        return None, others
    schema = Schema.infer(from_frame(pd.DataFrame(columns), path.name), None, Choices())
    return schema, [name for name in others if name not in (*schema.split, schema.unit)]


def read_arrays(path: Path, lone: str = "inputs") -> dict[str, np.ndarray]:
    """Every array of numbers, by its name in lower case, or a .npy as `lone`. None is unpickled."""
    if not path.is_file():
        raise NesyError(f"no such file: {path}")
    try:
        if isinstance(file := np.load(path, allow_pickle=False), np.ndarray):
            return {lone: file}
        with file:
            return {name.casefold(): file[name] for name in file.files if _has_numbers(file, name)}
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error):
        raise NesyError(f"{path} is damaged, or is not an .npz of arrays of numbers") from None


def inputs_of(program: Program, path: Path, arrays: dict[str, np.ndarray]) -> Tensor:
    """The inputs of all the examples as one tensor. Images stay bytes, to be scaled to 0 to 1."""
    names = [name.casefold() for name in program.inputs]
    if set(names) <= arrays.keys() and all(arrays[name].ndim > 1 for name in names):
        if len({arrays[name].shape for name in names}) > 1:
            shapes = ", ".join(f"{name} {tuple(arrays[name].shape)}" for name in names)
            raise NesyError(f"in {path}, the inputs must all have one shape, and not {shapes}")
        return torch.stack([_tensor(arrays[name], 2) for name in names], 1)
    for name in ("inputs", SCENE):
        if name in arrays:
            return _tensor(arrays[name], 3)
    raise NesyError(
        f"{path} needs an array named inputs, or one for each of {', '.join(program.inputs)}. "
        f"Its arrays of numbers are: {', '.join(arrays) or 'none'}."
    )


def _has_numbers(file: Any, name: str) -> bool:
    """By its header, as an array of objects could be read only by unpickling it."""
    with file.zip.open(f"{name}.npy" if f"{name}.npy" in file.zip.namelist() else name) as member:
        first = npy.read_magic(member) == (1, 0)
        header = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(member)
    return header[2].kind in "biuf"


def _tensor(array: np.ndarray, axes_of_features: float = math.inf) -> Tensor:
    """Bytes with more axes than features have are pixels."""
    if array.dtype == np.uint8 and array.ndim > axes_of_features:
        return torch.from_numpy(array)
    return torch.from_numpy(array.astype(np.float32, copy=False))
