"""A user's own data in a config."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from nesy.datasets import Splits, array_file, image_folder, layouts, tensor_splits
from nesy.datasets.arrays import inputs_of, is_archive, read_arrays
from nesy.datasets.folders import image_files
from nesy.datasets.mixed import input_columns
from nesy.datasets.packed import Kind, Packed
from nesy.datasets.tables import label_names, labels_in, named_files, read_table
from nesy.datasets.tensors import as_tensors, example_shape, tensors_name
from nesy.logic import NesyError, Program
from nesy.runs.fingerprints import Fingerprint, file_digest
from nesy.settings import Settings, settled_family
from nesy.training.input_encoders import InputEncoders, by_input
from nesy.training.parts import Part


def as_source(program: Program, data: Any) -> Any:
    """A folder's or a file's path, `Splits`, a tuple of tensors, or a large `Dataset`."""
    if isinstance(data, str | os.PathLike):
        return layouts.table_in(program, Path(data).expanduser())
    return data if isinstance(data, Splits) else as_tensors(data)


def fields_for(given: Program, source: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The program with the data's inputs and labels, its family, and encoders that fit."""
    encoder, family, features = map(settings.get, ("encoder", "family", "features"))
    kinds: Sequence[Kind] = ()
    if _is_table(source):
        program = layouts.for_table(given, source, features)
        one_by_one = by_input(encoder) is not None or isinstance(encoder, InputEncoders)
        kinds = [column.kind for column in input_columns(program, source, features, one_by_one)]
    elif isinstance(source, Path) and source.is_dir():
        program = given
    else:
        program = layouts.for_shape(given, shape := _example_shape(given, source))
        features = len(layouts.with_inputs_axis(program, shape)) == 2
        if layouts.is_ambiguous(program, shape) and encoder in ("lenet", "mlp"):
            raise NesyError(layouts.EITHER_AXIS)
        if isinstance(source, Splits) and isinstance(source.train.pool, Packed):
            kinds = [medium.kind for medium in source.train.pool.media]
    fields = {
        "program": program if program.has_rule else _with_labels(program, source, settings),
        "family": "shared" if program is not given and family == given.family else family,
        "encoder": "mlp" if features and not kinds and encoder == "lenet" else encoder,
    }
    return fields | with_encoders(program, kinds, fields) if kinds else fields


def with_encoders(
    program: Program, kinds: Sequence[Kind], fields: Mapping[str, Any]
) -> dict[str, Any]:
    """An encoder for each input. Inputs that cannot share one make the family `separate`."""
    given, family = fields["encoder"] or "lenet", fields["family"] or "shared"
    if isinstance(given, InputEncoders):
        given = dict(zip(given.inputs, given.given, strict=True))
    encoders = InputEncoders.of(program, kinds, given)
    shares = encoders.can_share(program, settled_family(program, family))
    return {"encoder": encoders, "family": family if shares else "separate"}


def _is_table(source: Any) -> bool:
    return isinstance(source, Path) and not source.is_dir() and not is_archive(source)


def _with_labels(program: Program, source: Any, settings: Mapping[str, Any]) -> Program:
    """Where the rules give no label, the labels are those that the data has."""
    if _is_table(source):
        return program.with_labels(
            labels_in(source, label_names(program, source, settings.get("label")))
        )
    if isinstance(source, Splits):
        count = max(int(part.labels.max()) for part in source.parts.values()) + 1
        return program if count <= len(program.labels) else program.with_labels(range(count))
    if isinstance(source, Path) and not source.is_dir():
        source = None, torch.as_tensor(read_arrays(source).get("labels", 1))
    if not isinstance(source, tuple):
        raise NesyError("rules that give no label need a table, an .npz or tensors with the labels")
    return program.with_labels(range(int(source[1].nan_to_num(0).max()) + 1))


def _example_shape(program: Program, source: Any) -> tuple[int, ...]:
    if isinstance(source, Splits):
        return source.train.indices.shape[1], *source.train.pool.shape[1:]
    if isinstance(source, Path):
        source = (inputs_of(program, source, read_arrays(source)),)
    return example_shape(source)


def files_of(program: Program, path: Path, features: str | None = None) -> Iterator[Path]:
    """Every file that some data is read from."""
    if path.is_dir():
        yield from image_files(path)
    else:
        yield path
        yield from () if is_archive(path) else named_files(path, program, features)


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
    if _is_table(source):
        how |= {"features": settings.features, "label": settings.label}
        return read_table(
            program, source, packed=by_input(settings.encoder) is not None, **how
        ).splits
    if settings.features or settings.label:
        raise NesyError("features and label name columns of a table, and this data is no table")
    if not isinstance(source, Path):
        return tensor_splits(program, source, seed=seed)
    if source.is_dir():
        return image_folder(program, source, **how)
    return array_file(program, source, seed=seed)
