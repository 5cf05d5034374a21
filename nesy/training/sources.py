"""A user's own data in a config."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nesy.datasets import Splits, array_file, image_folder, image_table, layouts, tensor_splits
from nesy.datasets.arrays import inputs_of, is_archive, read_arrays
from nesy.datasets.folders import image_files
from nesy.datasets.tables import named_files
from nesy.datasets.tensors import as_tensors, example_shape, tensors_name
from nesy.logic import NesyError, Program
from nesy.runs.fingerprints import Fingerprint, file_digest
from nesy.settings import Settings
from nesy.training.parts import Part


def as_source(program: Program, data: Any) -> Any:
    """A folder's or a file's path, `Splits`, a tuple of tensors, or a large `Dataset`."""
    if isinstance(data, str | os.PathLike):
        return layouts.table_in(program, Path(data).expanduser())
    return data if isinstance(data, Splits) else as_tensors(data)


def fields_for(given: Program, source: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The program with the inputs that the data has, its family, and an encoder for features."""
    encoder, family, features = map(settings.get, ("encoder", "family", "features"))
    if isinstance(source, Path) and not is_archive(source):
        program = given if source.is_dir() else layouts.for_table(given, source, features)
    else:
        program = layouts.for_shape(given, shape := _example_shape(given, source))
        features = len(layouts.with_inputs_axis(program, shape)) == 2
        if layouts.is_ambiguous(program, shape) and encoder in ("lenet", "mlp"):
            raise NesyError(layouts.EITHER_AXIS)
    return {
        "program": program,
        "family": "shared" if program is not given and family == given.family else family,
        "encoder": "mlp" if features and encoder == "lenet" else encoder,
    }


def _example_shape(program: Program, source: Any) -> tuple[int, ...]:
    if isinstance(source, Splits):
        return source.train.indices.shape[1], *source.train.pool.shape[1:]
    if isinstance(source, Path):
        source = (inputs_of(program, source, read_arrays(source)),)
    return example_shape(source)


def files_of(program: Program, path: Path, features: object = None) -> Iterator[Path]:
    """Every file that some data is read from."""
    if path.is_dir():
        yield from image_files(path)
    else:
        yield path
        yield from () if features or is_archive(path) else named_files(path, program)


def data_part(program: Program, source: Any, features: str | None) -> Part:
    if isinstance(source, Path):
        path = source.absolute()
        files = files_of(program, path, features)
        content = {(os.path.relpath(file, path), file_digest(file)) for file in files}
        return Part("data", path.name, Fingerprint(content).digest, path)
    name = source.name if isinstance(source, Splits) else tensors_name(source)
    return Part("data", name, Fingerprint(source).digest, source)


def own_splits(settings: Settings, source: Any, side: int, progress: bool = False) -> Splits:
    """The user's data, split by the seed. Image files become squares of this `side`."""
    program, seed = settings.program, settings.seed
    if isinstance(source, Splits):
        return source
    how: dict[str, Any] = {"size": side, "seed": seed, "progress": progress}
    if isinstance(source, Path) and not source.is_dir() and not is_archive(source):
        return image_table(program, source, features=settings.features, label=settings.label, **how)
    if settings.features or settings.label:
        raise NesyError("features and label name columns of a table, and this data is no table")
    if not isinstance(source, Path):
        return tensor_splits(program, source, seed=seed)
    if source.is_dir():
        return image_folder(program, source, **how)
    return array_file(program, source, seed=seed)
