"""Concepts: names with finite domains."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from nesy.logic import limits
from nesy.logic.errors import LimitError, NesyError, check_whole


class Concept(NamedTuple):
    """A named variable that takes the values 0, 1, ..., `values` - 1."""

    name: str
    values: int


ConceptList = str | Mapping[str, int] | Sequence[str | tuple[str, int]]
"""`"a,b:10"`, `{"a": 2, "b": 10}` or `["a", ("b", 10)]`."""


def natural_order(names: Iterable[str]) -> list[str]:
    """Distinct names, sorted so that `c2` comes before `c10`."""

    def key(name: str) -> tuple[list[tuple[int, str]], str]:
        parts = re.split(r"([0-9]+)", name.casefold())
        digits = [part.lstrip("0") if i % 2 else part for i, part in enumerate(parts)]
        return [(len(part) if i % 2 else 0, part) for i, part in enumerate(digits)], name

    return sorted(set(names), key=key)


def declare(listed: ConceptList, values: int | None = None) -> tuple[Concept, ...]:
    """Check a list of concepts. Those that state no size get `values`, or else 2."""
    return with_sizes(listed, repeat(2 if values is None else values))


def with_sizes(listed: ConceptList, sizes: Iterable[int]) -> tuple[Concept, ...]:
    """Check a list of concepts. Those that state no size get the one at their place in `sizes`."""
    entries: Iterable[str | tuple[str, int]]
    if isinstance(listed, str):
        entries = [_entry(text) for text in listed.split(",") if text.strip()]
    elif not isinstance(listed, Iterable):
        raise NesyError(f'concepts are listed by name, as in "a,b:10", not as {listed!r}')
    else:
        entries = listed.items() if isinstance(listed, Mapping) else listed
    pairs = zip(entries, sizes, strict=False)
    concepts = tuple(Concept(e, size) if isinstance(e, str) else Concept(*e) for e, size in pairs)
    if not concepts:
        raise NesyError("a program needs at least one concept")
    if len(concepts) > limits.CONCEPTS:
        raise LimitError(f"{len(concepts):,} concepts are past the limit of {limits.CONCEPTS}")
    names = [concept.name for concept in concepts]
    for name, count in concepts:
        if not isinstance(name, str) or not name:
            raise NesyError(f"a concept needs a name, not {name!r}")
        if names.count(name) > 1:
            raise NesyError(f"the concept {name!r} is listed twice")
        check_whole(f"the number of values of {name}", count, 2)
        if count > limits.VALUES:
            raise LimitError(f"{name} has {count:,} values, past the limit of {limits.VALUES}")
    return tuple(Concept(name, int(count)) for name, count in concepts)


def check_world(concepts: Sequence[Concept], world: Sequence[Any]) -> tuple[int, ...]:
    """`world` as plain integers, once each value is known to be in its concept's range."""
    if len(world) != len(concepts):
        names = ", ".join(concept.name for concept in concepts)
        raise NesyError(f"a world has one value for each of {names}, but this has {len(world)}")
    for (name, size), value in zip(concepts, world, strict=True):
        if value not in range(size):
            raise NesyError(f"{name} takes the values 0 to {size - 1}, not {value!r}")
    return tuple(map(int, world))


def describe(concepts: Sequence[Concept], world: Sequence[int]) -> str:
    """A world in words: `a=0, b=1`."""
    return ", ".join(f"{c.name}={value}" for c, value in zip(concepts, world, strict=True))


def spell(world: Sequence[int]) -> str:
    """A world in brief: `(0,1)`."""
    return f"({','.join(map(str, world))})"


def _entry(text: str) -> str | tuple[str, int]:
    match = re.fullmatch(r"\s*([^\s:]+)\s*(?::\s*([0-9]{1,18})\s*)?", text)
    if match is None:
        raise NesyError(f"cannot read the concept {text.strip()!r}: list concepts like a,b:10,c")
    return match[1] if match[2] is None else (match[1], int(match[2]))
