"""Programs given as Python functions."""

import inspect
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any

from nesy.logic import limits
from nesy.logic.concepts import Concept, Numeral, describe
from nesy.logic.diagram import Builder, Diagram, World
from nesy.logic.errors import LimitError, NesyError

Label = int | float | str | tuple["Label", ...]


def parameter_names(function: Callable[..., Any]) -> list[str]:
    """The parameters that `function` must be given. Empty where they are not all named."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return []
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return []
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [p.name for p in parameters if p.kind in positional and p.default is p.empty]


def on_worlds(function: Callable[..., Any], concepts: Sequence[Concept]) -> Callable[[World], Any]:
    """Pass a world to `function`: by name if its parameters are concepts, and else in order.

    A value that has a name is passed as that name.
    """
    names, wanted = [concept.name for concept in concepts], parameter_names(function)
    by_name = wanted and set(wanted) <= set(names)
    places = list(map(names.index, wanted if by_name else names))
    values = [*map(_arguments, concepts)]
    return lambda world: function(*[values[place][world[place]] for place in places])


def _arguments(concept: Concept) -> Sequence[int | str]:
    if concept.type is None or concept.type.numeric:
        return range(concept.values)
    given_as_numbers = concept.type.is_numbers and isinstance(concept.type.values[0], Numeral)
    return concept.numerals if given_as_numbers else concept.type.values


def tabulate(call: Callable[[World], Any], concepts: Sequence[Concept]) -> Diagram:
    """Call a function on every world."""
    sizes = [concept.values for concept in concepts]
    if math.prod(sizes) > limits.FUNCTION_WORLDS:
        raise LimitError(
            f"a function is called on every world, and {math.prod(sizes):,} are past the limit of "
            f"{limits.FUNCTION_WORLDS:,}. Write it as an expression, which lists no worlds."
        )
    results = []
    for world in product(*map(range, sizes)):
        try:
            results.append(as_label(call(world)))
        except Exception as error:
            raise NesyError(
                f"the function failed when {describe(concepts, world)}: "
                f"{type(error).__name__}: {error}"
            ) from error
    return Builder(sizes).tabulate(results)


def as_label(result: Any) -> Label:
    """A result as a plain value that a record can store. True and false become 1 and 0."""
    if hasattr(result, "tolist"):
        result = result.tolist()
    if isinstance(result, Fraction | Decimal):
        result = int(result) if result == int(result) else float(result)
    if isinstance(result, tuple | list):
        return tuple(map(as_label, result))
    if isinstance(result, int) or (isinstance(result, float) and result.is_integer()):
        return int(result)
    if isinstance(result, str) or (isinstance(result, float) and math.isfinite(result)):
        return result
    raise NesyError(f"a label is a number, a string or a tuple of them, not {result!r}")


def label_order(label: Label) -> tuple[int, Any]:
    """A sort key that also orders labels of different types."""
    if isinstance(label, tuple):
        return 2, tuple(map(label_order, label))
    return int(isinstance(label, str)), label
