"""Does a user's tensor have an input for each concept, or one that carries them all?

A program that declares its inputs has said so already. For any other, the data decides.
"""

from collections.abc import Sequence

from nesy.errors import NesyError
from nesy.logic import Program

EITHER_AXIS = (
    "The tensor's second axis has length 3, which may be three colours or an image for each of "
    "three concepts. For one picture that carries them all, give it the shape (examples, 1, 3, "
    "height, width). For a grey image of each concept, give it (examples, 3, 1, height, width)."
)


def declares_inputs(program: Program) -> bool:
    return any(concept.input for concept in program.concepts)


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
