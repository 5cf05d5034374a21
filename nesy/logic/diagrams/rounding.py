"""Labels that only floating-point rounding tells apart, such as 0.3 and 0.1 + 0.2, are one."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from nesy.logic.diagrams.diagram import Diagram
from nesy.logic.labels import Label

Number = int | float


def without_rounding(beta: Diagram) -> tuple[Diagram, tuple[str, ...]]:
    """β with the shortest spelling of each such number, and a note if any label changed."""
    if not (shortest := _shortest(beta.leaves)):
        return beta, ()
    rounded, meant = next(iter(shortest.items()))
    note = f"Labels that differ only by rounding are one label, as {rounded!r} and {meant!r} are."
    return beta.map(lambda label: _respelled(label, shortest)), (note,)


def nearly(label: Label, labels: Iterable[Label]) -> Label | None:
    """The one of `labels` that differs from `label` by no more than rounding."""
    labels = list(labels)
    shortest = _shortest([label, *labels])
    wanted = _respelled(label, shortest)
    return next((other for other in labels if _respelled(other, shortest) == wanted), None)


def _shortest(labels: Iterable[Label]) -> dict[Number, Number]:
    """For each number that is a rounded form of another, that other."""
    numbers = sorted(set(_numbers(labels)))
    if all(isinstance(number, int) for number in numbers):
        return {}
    # A difference that should be 0 keeps the rounding error of its operands.
    zero = 1e-15 * max(-numbers[0], numbers[-1])
    groups = [[numbers[0]]]
    for below, above in pairwise(numbers):
        exact = isinstance(below, int) and isinstance(above, int)
        if exact or not math.isclose(below, above, rel_tol=1e-13, abs_tol=min(zero, 1e-9)):
            groups.append([])
        groups[-1].append(above)
    meant = ((group, min(group, key=lambda number: len(repr(number)))) for group in groups)
    return {number: best for group, best in meant for number in group if number != best}


def _numbers(labels: Iterable[Label]) -> Iterator[Number]:
    for label in labels:
        if isinstance(label, tuple):
            yield from _numbers(label)
        elif not isinstance(label, str):
            yield label


def _respelled(label: Label, shortest: Mapping[Number, Number]) -> Label:
    if isinstance(label, tuple):
        return tuple(_respelled(part, shortest) for part in label)
    return label if isinstance(label, str) else shortest.get(label, label)
