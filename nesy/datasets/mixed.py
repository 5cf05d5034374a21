"""A table whose inputs are texts, or are of several kinds: which column is which, and its pool."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from nesy.datasets import features as numeric
from nesy.datasets.cells import LOOSE_FORMS, TRUTH_FORMS, unclaimed
from nesy.datasets.image_columns import has_pictures, image_path, images_in
from nesy.datasets.images import Images
from nesy.datasets.layouts import TEXT_NAMES, is_value, path_names
from nesy.datasets.packed import Kind, Part, pack
from nesy.logic import NesyError, Program
from nesy.logic.program import SCENE
from nesy.logic.readers.sheets import Sheet, column_names, read_named

_LOOKED_AT = 200
_WORDS = re.compile(r"[^\W\d_]+[.!?]*|[^/\\]*\s.*|.*\s.*\s.*", re.DOTALL)


class InputColumn(NamedTuple):
    kind: Kind
    names: tuple[str, ...]
    """The one column of texts or paths, or those of the features."""


def input_columns(
    program: Program, path: Path, features: str | None = None, always: bool = False
) -> tuple[InputColumn, ...]:
    """Where each input is. Empty if all are features or, unless `always`, if all are images."""
    if features is not None and len(program.inputs) == 1:
        return ()
    aliases = _aliases(program)
    every = list(chain(*aliases.values()))
    header = column_names(path, every)
    if {*map(str.casefold, header)}.isdisjoint(map(str.casefold, every)):
        return ()
    sheet = read_named(path, {"an input": every}, every)
    forms = (*TRUTH_FORMS, *LOOSE_FORMS, "{}")
    taken = {n.casefold() for n in (*every, *(f.format(c) for c in program.names for f in forms))}
    spare = [name for name in header if name.casefold() not in taken]

    found = []
    for name, names in aliases.items():
        own, pattern = _own_column(program, sheet, name, names), features or "{}_*"
        patterns = [part.strip().replace("{}", name).casefold() for part in pattern.split(",")]
        matched = [c for c in spare if any(fnmatchcase(c.casefold(), each) for each in patterns)]
        if matched and (own is None or "{}" in (features or "")):
            own = InputColumn("features", numeric.matching(",".join(patterns), matched, ()))
        found.append(own)
    kinds = {column.kind for column in found if column}
    if None in found and "texts" in kinds:
        name = list(program.inputs)[found.index(None)]
        raise NesyError(
            f"{path} has no column for the input {name}. Add one named {name} with texts or paths, "
            f"or name its features {name}_1, {name}_2 and so on, or pick them with --features."
        )
    if None in found or kinds == {"features"} or (kinds == {"images"} and not always):
        return ()
    counted = [column for column in found if column and column.kind == "features"]
    if features is not None and (not counted or (counted[1:] and "{}" not in features)):
        return ()
    return tuple(filter(None, found))


def columns_like(
    program: Program, path: Path, kinds: Sequence[Kind], features: numeric.Features
) -> list[InputColumn]:
    """The columns of another table, for a model that was trained on inputs of these kinds."""
    found = []
    for (name, aliases), kind, names in zip(
        _aliases(program).items(), kinds, features, strict=True
    ):
        if kind != "features":
            usual = path_names(program)[name]
            texts = [name, *(alias for alias in aliases if alias not in usual)]
            texts.sort(key=lambda alias: alias.startswith(SCENE))
            wanted = texts if kind == "texts" else usual
            sheet = read_named(path, {name: wanted})
            names = (sheet.name(sheet.place(*wanted)),)
        found.append(InputColumn(kind, names))
    return found


def typed_examples(
    program: Program, examples: Any, kinds: Sequence[Kind], features: numeric.Features
) -> tuple[Sheet, list[InputColumn]]:
    """Examples that are given in Python or as arguments, as the table that would hold them."""
    triples = zip(program.inputs, kinds, features, strict=True)
    columns = [InputColumn(kind, names or (name,)) for name, kind, names in triples]
    wanted = ", ".join(f"{name} ({kind})" for name, kind in zip(program.inputs, kinds, strict=True))
    if not isinstance(examples, list | tuple) or not examples:
        raise NesyError(f"give a table's path, or a list of examples that each have {wanted}")
    if any(isinstance(first, str | os.PathLike) for first in examples):
        examples = [examples] if columns[1:] else [[example] for example in examples]
    rows = []
    for example in examples:
        if not isinstance(example, list | tuple) or len(example) != len(columns):
            raise NesyError(f"each example needs {wanted}")
        cells = [_cells(given, column) for given, column in zip(example, columns, strict=True)]
        rows.append(list(chain(*cells)))
    header = [name for column in columns for name in column.names]
    by_column = dict(enumerate(map(list, zip(*rows, strict=True))))
    return Sheet(Path("the examples"), header, 0, [*range(1, len(rows) + 1)], by_column), columns


def _cells(given: Any, column: InputColumn) -> list[str]:
    if column.kind != "features":
        if not isinstance(given, str | os.PathLike):
            raise NesyError(f"{column.names[0]} takes {column.kind}, and not {given!r}")
        return [os.fspath(given)]
    numbers = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
    if len(numbers) != len(column.names):
        raise NesyError(
            f"expected a number for each of the features {', '.join(column.names[:12])}"
        )
    return [str(number).strip() for number in numbers]


def _aliases(program: Program) -> dict[str, tuple[str, ...]]:
    """For each input, the names that its column of paths or texts may have."""
    lone = unclaimed(TEXT_NAMES, program) if len(program.inputs) == 1 else ()
    return {name: (*own, f"{name}_text", *lone) for name, own in path_names(program).items()}


def _own_column(
    program: Program, sheet: Sheet, name: str, aliases: Sequence[str]
) -> InputColumn | None:
    """Images go before texts. A concept's values are neither, or it would be told the answer."""
    columns = [column for column in map(sheet.column, aliases) if column is not None]
    concept = program.concepts[program.inputs[name][0]]
    for column in columns:
        heading, cells = sheet.name(column), [*filter(None, sheet.columns[column])][:_LOOKED_AT]
        paths = (image_path(sheet.path.parent, cell) for cell in cells[:3])
        if has_pictures(cells) or any(map(os.path.isfile, paths)):
            return InputColumn("images", (heading,))
        named = heading.casefold() in (*TEXT_NAMES, f"{name}_text".casefold())
        worded = 2 * sum(bool(_WORDS.fullmatch(cell)) for cell in cells) > len(cells)
        if named or (worded and not all(is_value(cell, concept) for cell in cells)):
            return InputColumn("texts", (heading,))
    return None


def read_inputs(sheet: Sheet, columns: Sequence[InputColumn], **how: Any) -> tuple[Images, Tensor]:
    """One pool, and each row's indices in it. `how` is for `load_images`."""
    parts: list[Part] = []
    part_of, indices = [0] * len(columns), torch.empty(len(sheet), len(columns), dtype=torch.long)
    images = Images(torch.empty(0), {}, ())

    def add(places: list[int], part: Part, inside: Tensor) -> None:
        indices[:, places] = inside + sum(map(len, parts))
        for place in places:
            part_of[place] = len(parts)
        parts.append(part)

    for kind in ("images", "texts"):
        if places := [place for place, column in enumerate(columns) if column.kind == kind]:
            found = [sheet.place(*columns[place].names) for place in places]
            if kind == "images":
                images, inside = images_in(sheet, found, sheet.path.parent, **how)
            add(places, *((images.pixels, inside) if kind == "images" else texts_in(sheet, found)))
    for place, (kind, names) in enumerate(columns):
        if kind == "features":
            numbers = numeric.read_features(sheet, (names,))[:, 0]
            add([place], numbers, torch.arange(len(sheet))[:, None])
    return images._replace(pixels=pack(parts, part_of)), indices


def texts_in(sheet: Sheet, columns: Sequence[int]) -> tuple[tuple[str, ...], Tensor]:
    """Each different text of these columns, and each row's indices among them."""
    places: dict[str, int] = {}
    indices = []
    for column in columns:
        texts = [" ".join(cell.replace("\0", " ").split()) for cell in sheet.columns[column]]
        if "" in texts:
            raise sheet.fault(texts.index(""), f"the column {sheet.name(column)} has no text")
        indices.append([places.setdefault(text, len(places)) for text in texts])
    return tuple(places), torch.tensor(indices).T
