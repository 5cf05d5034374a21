"""Concepts: names with finite domains, their types, and the inputs that carry them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from numbers import Integral
from string import ascii_lowercase
from typing import Any, NamedTuple

from nesy.errors import LimitError, NesyError, check_choice, check_whole, did_you_mean
from nesy.logic import limits

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Numeral(str):
    """The name of a value that was given as a number. A Python function gets that number."""


class Type(NamedTuple):
    """Values with names. They are numbered in the order given."""

    name: str
    values: tuple[str, ...]

    @property
    def numeric(self) -> bool:
        """Are its values just 0, 1, 2 and so on?"""
        return all(name == str(number) for number, name in enumerate(self.values))

    @property
    def is_numbers(self) -> bool:
        """Is each value a whole number, as in 1, 2, 3? An expression then computes with those."""
        return all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in self.values)

    @property
    def numbers(self) -> tuple[int, ...]:
        """The number that each value is. Empty for names, unless they are a `digit`'s."""
        if self.name == "digit" and set(self.values) <= set(DIGITS):
            return tuple(map(DIGITS.index, self.values))
        return tuple(map(int, self.values)) if self.is_numbers else ()


class _Sized(NamedTuple):
    name: str
    values: int


class Concept(_Sized):
    """A named variable that takes the values 0, 1, ..., `values` - 1. It unpacks as that pair."""

    type: Type | None = None
    """The names of its values, if they have any."""
    input: str | None = None
    """The input that carries it. None where it has one of its own."""

    def __new__(
        cls, name: str, values: int, type: Type | None = None, input: str | None = None
    ) -> Concept:
        concept = super().__new__(cls, name, values)
        concept.type, concept.input = type, input
        return concept

    @property
    def numerals(self) -> Sequence[int]:
        """The number that a table or a support writes for each value: itself, or else its place."""
        return (self.type and self.type.numbers) or range(self.values)

    def spell(self, value: int) -> str:
        """The name of a value, or else its number."""
        return self.type.values[value] if self.type and value >= 0 else str(value)

    def number(self, value: Any) -> int:
        """A value that is given by its name or its number."""
        if self.type and isinstance(value, str) and value in self.type.values:
            return self.type.values.index(value)
        if value not in range(self.values):
            raise self.refuse(repr(value), value if isinstance(value, str) else "")
        return int(value)

    def refuse(self, shown: str, word: str = "") -> NesyError:
        """The error for something that is none of its values."""
        if self.type is None or self.type.numeric:
            return NesyError(f"{self.name} takes the values 0 to {self.values - 1}, not {shown}")
        names, hint = self.type.values, did_you_mean(word, self.type.values)
        return NesyError(f"{self.name} takes the values {', '.join(names)}, not {shown}.{hint}")

    def __eq__(self, other: object) -> bool:
        declared = (getattr(other, "type", None), getattr(other, "input", None))
        return super().__eq__(other) is True and (self.type, self.input) == declared

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = _Sized.__hash__


ConceptList = str | Mapping[str, int | str] | Sequence[str | tuple[str, int | str]]
"""`"a,b:10"`, `{"a": 2, "b": 10}` or `["a", ("b", 10)]`. A type's name may stand for a number."""

Types = Mapping[str, Sequence[str] | Sequence[int]]
"""The values of each type, as in `{"shape": ["circle", "square"]}`."""

Inputs = Mapping[str, Sequence[str]]
"""The concepts that each input carries, as in `{"first": ["s1", "c1"]}`."""


def natural_order(names: Iterable[str]) -> list[str]:
    """Distinct names, sorted so that `c2` comes before `c10`."""

    def key(name: str) -> tuple[list[tuple[int, str]], str]:
        parts = re.split(r"([0-9]+)", name.casefold())
        digits = [part.lstrip("0") if i % 2 else part for i, part in enumerate(parts)]
        return [(len(part) if i % 2 else 0, part) for i, part in enumerate(digits)], name

    return sorted(set(names), key=key)


def default_names(count: int) -> list[str]:
    """For concepts that a file does not name."""
    if count > limits.CONCEPTS:
        raise LimitError(f"{count:,} concepts are past the limit of {limits.CONCEPTS}")
    return list(ascii_lowercase[:count]) if count <= 26 else [f"x{i + 1}" for i in range(count)]


def declare(
    listed: ConceptList,
    values: int | None = None,
    types: Types | None = None,
    inputs: Inputs | None = None,
) -> tuple[Concept, ...]:
    """Check a list of concepts. Those that state no size get `values`, or else 2."""
    named = {name: as_type(name, words) for name, words in (types or {}).items()}
    concepts = with_sizes(listed, repeat(2 if values is None else values), named)
    if unused := named.keys() - {concept.type.name for concept in concepts if concept.type}:
        name = min(unused)
        raise NesyError(f'no concept has the type {name!r}. List one, as in concepts="a:{name}".')
    carriers: dict[str, str] = {}
    for carrier, carried in (inputs or {}).items():
        for name in re.findall(r"[^\s,]+", carried) if isinstance(carried, str) else carried:
            check_choice("concept", name, [concept.name for concept in concepts])
            if carriers.setdefault(name, carrier) != carrier:
                raise NesyError(f"{name} is in two inputs, {carriers[name]} and {carrier}")
    if clash := set(carriers.values()) & {c.name for c in concepts if c.name not in carriers}:
        raise NesyError(f"{min(clash)} names an input, and a concept that has an input of its own")
    return tuple(Concept(*c, c.type, carriers.get(c.name, c.input)) for c in concepts)


def as_type(name: str, values: Sequence[Any]) -> Type:
    """Check the names of a type's values. They must differ in more than their letter case."""
    values = re.findall(r"[^\s,]+", values) if isinstance(values, str) else values
    words = [Numeral(value) if isinstance(value, Integral) else str(value) for value in values]
    if len(words) < 2:
        raise NesyError(f"the type {name} needs at least two values")
    if len(words) > limits.VALUES:
        raise LimitError(f"{name} has {len(words):,} values, past the limit of {limits.VALUES}")
    folded = [word.casefold() for word in words]
    if twice := [word for word in words if folded.count(word.casefold()) > 1]:
        raise NesyError(f"the type {name} lists {twice[0]!r} twice")
    return Type(name, tuple(words))


def with_sizes(
    listed: ConceptList, sizes: Iterable[int], types: Mapping[str, Type] | None = None
) -> tuple[Concept, ...]:
    """Check a list of concepts. Those that state no size get the one at their place in `sizes`."""
    entries: Iterable[str | tuple[str, int | str]]
    if isinstance(listed, str):
        entries = [_entry(text, types) for text in listed.split(",") if text.strip()]
    elif not isinstance(listed, Iterable):
        raise NesyError(f'concepts are listed by name, as in "a,b:10", not as {listed!r}')
    else:
        entries = listed.items() if isinstance(listed, Mapping) else listed
    pairs = zip(entries, sizes, strict=False)
    concepts = [_concept((e, size) if isinstance(e, str) else e, types) for e, size in pairs]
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
    return tuple(Concept(c.name, int(c.values), c.type, c.input) for c in concepts)


def check_world(concepts: Sequence[Concept], world: Sequence[Any]) -> tuple[int, ...]:
    """`world` as plain integers. Each value is given by its number or its name."""
    if len(world) != len(concepts):
        names = ", ".join(concept.name for concept in concepts)
        raise NesyError(f"a world has one value for each of {names}, but this has {len(world)}")
    return tuple(map(Concept.number, concepts, world))


def describe(concepts: Sequence[Concept], world: Sequence[int]) -> str:
    """A world in words: `a=0, s=circle`."""
    return ", ".join(f"{c.name}={c.spell(v)}" for c, v in zip(concepts, world, strict=True))


def spell(world: Sequence[int], concepts: Sequence[Concept] = ()) -> str:
    """A world in brief: `(0,1)`, or with its `concepts`, `(0,circle)`."""
    return f"({','.join(map(Concept.spell, concepts, world) if concepts else map(str, world))})"


def _concept(entry: tuple[str, Any], types: Mapping[str, Type] | None) -> Concept:
    if isinstance(entry, Concept):
        return entry
    name, size = entry
    if types and isinstance(size, str):
        check_choice("type", size, types)
        return Concept(name, len(types[size].values), types[size])
    return Concept(name, size)


def _entry(text: str, types: Mapping[str, Type] | None) -> str | tuple[str, int | str]:
    match = re.fullmatch(r"\s*([^\s:]+)\s*(?::\s*(?:([0-9]{1,18})|([^\W\d]\w*))\s*)?", text)
    if match is None or (match[3] and not types):
        raise NesyError(f"cannot read the concept {text.strip()!r}: list concepts like a,b:10,c")
    name, size, type_name = match.groups()
    return (name, int(size) if size else type_name) if size or type_name else name
