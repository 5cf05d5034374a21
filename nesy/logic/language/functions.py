"""Programs given as Python functions."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from nesy.errors import LimitError, NesyError
from nesy.logic import limits
from nesy.logic.concepts import Concept, Numeral, describe
from nesy.logic.diagrams.chances import Chances
from nesy.logic.diagrams.diagram import Builder, Diagram, World
from nesy.logic.labels import as_label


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
    """Call a function on every world. A leaf is None where it gives no label."""
    sizes = [concept.values for concept in concepts]
    if math.prod(sizes) > limits.FUNCTION_WORLDS:
        raise LimitError(
            f"a function is called on every world, and {math.prod(sizes):,} are past the limit of "
            f"{limits.FUNCTION_WORLDS:,}. Write it as an expression, which lists no worlds."
        )
    results: list[object] = []
    for world in product(*map(range, sizes)):
        try:
            results.append(_leaf(call(world)))
        except Exception as error:
            raise NesyError(
                f"the function failed when {describe(concepts, world)}: "
                f"{type(error).__name__}: {error}"
            ) from error
    return Builder(sizes).tabulate(results)


def _leaf(result: Any) -> object:
    """A label, or a dict of their probabilities. None, inf and nan are no label."""
    if isinstance(result, Mapping):
        return Chances.checked(result)
    plain = result.tolist() if hasattr(result, "tolist") else result
    if plain is None or (isinstance(plain, float) and not math.isfinite(plain)):
        return None
    return as_label(plain)
