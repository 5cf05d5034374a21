"""Does a user's data have an input for each concept, or one that carries them all?

A program that declares its inputs has said so already. For any other, the data decides.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from nesy.datasets.cells import unclaimed
from nesy.logic import Concept, NesyError, Program
from nesy.logic.program import SCENE
from nesy.logic.readers.cells import LABEL_NAMES, as_value, is_unknown
from nesy.logic.readers.sheets import column_names, read_named

_SCENE_NAMES = (SCENE, f"{SCENE}_path", "file_name", "img_filename")
TEXT_NAMES = ("text", "sentence", "review", "comment_text")

EITHER_AXIS = (
    "The tensor's second axis has length 3, which may be three colours or an image for each of "
    "three concepts. For one picture that carries them all, give it the shape (examples, 1, 3, "
    "height, width). For a grey image of each concept, give it (examples, 3, 1, height, width)."
)


def declares_inputs(program: Program) -> bool:
    return any(concept.input for concept in program.concepts)


def path_names(program: Program) -> dict[str, tuple[str, ...]]:
    """For each input, the names that its column of paths may have."""
    lone = _SCENE_NAMES if len(program.inputs) == 1 else ()
    names = {name: (name, f"{name}_path", f"{name}_image", *lone) for name in program.inputs}
    return {name: (*dict.fromkeys(aliases),) for name, aliases in names.items()}


def for_table(program: Program, path: Path, features: str | None = None) -> Program:
    """`program`, with the inputs that a table gives it."""
    if declares_inputs(program) or SCENE in map(str.casefold, program.names):
        return program
    if features is not None:
        return program if "{}" in features else program.as_scene()
    lone = [*_SCENE_NAMES, *unclaimed(TEXT_NAMES, program)]
    if set(lone).isdisjoint(map(str.casefold, column_names(path, lone))):
        return program
    aliases = path_names(program).values()
    sheet = read_named(path, {SCENE: lone}, [name for some in aliases for name in some])
    for concept, names in zip(program.concepts, aliases, strict=True):
        column = sheet.column(*(name for name in names if name not in _SCENE_NAMES))
        if column is None or is_value(sheet.columns[column][0], concept):
            return program.as_scene()
    return program


def table_in(program: Program, folder: Path) -> Path:
    """A Hugging Face image folder's file of labels. Any other folder is returned as it is."""
    names = {name.casefold() for c in program.concepts for name in (c.name, c.spell(0))}
    files = (folder.glob(f"{at}metadata.{end}") for at in ("", "*/") for end in ("csv", "jsonl"))
    labels = {*LABEL_NAMES, "y"}
    tables = [f for f in chain(*files) if labels & {*map(str.casefold, column_names(f, [*labels]))}]
    if not tables or any(child.name.casefold() in names for child in folder.glob("*/")):
        return folder
    if len(tables) > 1:
        raise NesyError(
            f"{folder} has {len(tables)} metadata files. Name the one to read, or join them into "
            "one table with a column split."
        )
    return tables[0]


def for_shape(program: Program, shape: Sequence[int]) -> Program:
    """`program`, with the inputs that it has in a tensor. `shape` is that of one example."""
    if declares_inputs(program) or (len(shape) > 1 and shape[0] == len(program.sizes)):
        return program
    is_one = len(shape) == 1 or shape[:1] == (1,) or (len(shape) == 3 and shape[0] == 3)
    return program.as_scene() if is_one else program


def is_ambiguous(program: Program, shape: Sequence[int]) -> bool:
    """Could an example of this shape be a colour picture, or three grey ones?"""
    return not declares_inputs(program) and len(shape) == 3 == shape[0] == len(program.sizes)


def with_inputs_axis(program: Program, shape: Sequence[int]) -> tuple[int, ...]:
    """An example's shape as (inputs, ...). A lone picture or vector may come without that axis."""
    count, given = len(program.inputs), tuple(shape)
    if count == 1 and declares_inputs(program) and (len(given) in (1, 3) or given[:1] != (1,)):
        shape = (1, *given)
    if len(shape) < 2 or shape[0] != count:
        raise NesyError(
            f"inputs must have shape (examples, {count}, ...), one for each of "
            f"{', '.join(program.inputs)}, not ({', '.join(['examples', *map(str, given)])})"
        )
    return tuple(shape)


def is_value(cell: str, concept: Concept) -> bool:
    with suppress(NesyError):
        as_value(cell, concept)
        return True
    return is_unknown(cell, concept)
