"""A ground program as plain data, and the concepts that its random choices are."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from nesy.errors import NesyError
from nesy.logic.concepts import Concept, Type, as_type, declare, natural_order
from nesy.logic.labels import Label


class Choice(NamedTuple):
    """One ground instance of a neural predicate, an annotated disjunction or a fact."""

    statement: int
    predicate: str
    arguments: tuple[str, ...]
    """A network's inputs, or else the arguments that all its heads share."""
    values: tuple[str, ...]
    network: str | None
    chances: tuple[float, ...] = ()
    """The probability of each value, where the file gives them as numbers."""


class Atom(NamedTuple):
    choice: Hashable
    value: int


class Gate(NamedTuple):
    is_and: bool
    children: tuple[int, ...]


class Ground(NamedTuple):
    query: str
    has_variables: bool
    constants: Sequence[str]
    """The terms of the query that have no variable, in order."""
    choices: dict[Hashable, Choice]
    nodes: dict[int, Atom | Gate]
    """Each comes after its children. As in ProbLog, -n negates the node n, and 0 is true."""
    answers: list[tuple[Label, int]]

    @property
    def chances(self) -> dict[Hashable, Choice]:
        """Beside a neural predicate, no network reads a choice whose probabilities are given."""
        neural = any(choice.network for choice in self.choices.values())
        return {key: choice for key, choice in self.choices.items() if neural and choice.chances}


def as_concepts(ground: Ground) -> dict[Hashable, Concept]:
    """The concept of each choice, in the order of the query's constants and then of the file."""
    if not ground.choices:
        raise NesyError(
            f"{ground.query} depends on no neural predicate or probabilistic fact, so there is "
            "no concept. Check the query's constants."
        )
    places = {constant: place for place, constant in enumerate(dict.fromkeys(ground.constants))}
    spelled = natural_order(_name(*choice.arguments) for choice in ground.choices.values())
    ranks = {name: rank for rank, name in enumerate(spelled)}

    chances = ground.chances

    def carrier(choice: Choice) -> str | None:
        on_a_constant = len(choice.arguments) == 1 and choice.arguments[0] in places
        is_input = choice.network or (on_a_constant and not choice.arguments[0].isdecimal())
        return _name(*choice.arguments) if is_input and choice.arguments else None

    def position(key: Hashable) -> tuple[int, int, int]:
        choice = ground.choices[key]
        first = places.get(choice.arguments[0], len(places)) if carrier(choice) else len(places)
        return first, choice.statement, ranks[_name(*choice.arguments)]

    keys = sorted((key for key in ground.choices if key not in chances), key=position)
    choices = [ground.choices[key] for key in keys]
    carried = Counter(map(carrier, choices))
    concepts: dict[str, Concept] = {}
    for choice, type in zip(choices, _types(choices), strict=True):
        name, input = _name(choice.predicate, *choice.arguments), carrier(choice)
        if input and carried[input] == 1:
            # Beside a fact such as burglary, hears(john) is better named in full.
            if choice.network or None not in carried:
                name = input if input.isidentifier() else name
            input = None
        name = _unused(name, [*concepts])
        concepts[name] = Concept(name, len(choice.values), type, input)
    return dict(zip(keys, declare([*concepts.values()]), strict=True))


def _types(choices: Sequence[Choice]) -> list[Type | None]:
    """Values need a type where they have names, or where several networks read them."""
    several = len({choice.network for choice in choices} - {None}) > 1
    types: dict[tuple[str | None, tuple[str, ...]], Type] = {}
    for choice in choices:
        if (key := (choice.network, choice.values)) not in types:
            taken = [type.name for type in types.values()]
            types[key] = as_type(_unused(_name(choice.predicate), taken), choice.values)
    found = [(choice, types[choice.network, choice.values]) for choice in choices]
    return [type if (several and c.network) or not type.numeric else None for c, type in found]


def _name(*terms: str) -> str:
    """Terms as one name that rules and tables can use: `edge(1,2)` is `edge_1_2`."""
    return "_".join(re.findall(r"\w+", " ".join(terms))) or "choice"


def _unused(name: str, taken: Sequence[str]) -> str:
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(candidate for candidate in names if candidate not in taken)
