"""An expression or a text of rules as a formula, and the orders that its shape suggests."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

from nesy.logic import limits
from nesy.logic.concepts import Concept, Type
from nesy.logic.diagrams.chances import marginalised
from nesy.logic.diagrams.diagram import Diagram, TooLargeError
from nesy.logic.diagrams.ordering import Order, by_closeness
from nesy.logic.diagrams.parts import Relation, part_by_part
from nesy.logic.language.compiler import compile_expression, compile_parts
from nesy.logic.language.expansion import expand
from nesy.logic.language.rules import read_rules
from nesy.logic.language.syntax import operands, upwards
from nesy.logic.language.terms import Sort, TypedNode, has_names

_CLOSE = 8
"""Concepts in a part of an expression, up to which they count as interacting."""


@dataclass(frozen=True)
class Expression:
    text: str
    concepts: tuple[Concept, ...]

    def compile(self, order: Order, budget: int) -> Diagram:
        chances = read_rules(self.text).chances
        ordered = [self._variables[i] for i in (self._with_chances(order) if chances else order)]
        diagram = compile_expression(self.text, self._term.node, ordered, budget)
        sort = self._term.sort
        diagram = diagram.map(partial(_by_name, sort)) if has_names(sort) else diagram
        layers = {depth: chances[own] for depth, own in enumerate(ordered) if own in chances}
        return marginalised(diagram, layers, budget) if layers else diagram

    @property
    def parts(self) -> tuple[TypedNode, ...]:
        """Those of a label that is a flat tuple, with no chance in it. Empty for any other."""
        parts = self._term.parts
        nested = any(isinstance(part.sort, list) for part in parts)
        return () if nested or read_rules(self.text).chances else parts

    @property
    def is_sum(self) -> bool:
        """Whether its label is one sum, which could be written digit by digit."""
        node = self._term.node
        while node.data == "group":
            node = operands(node)[0]
        return bool(node.data == "sum")

    @lru_cache(maxsize=8)  # noqa: B019 (equal formulas share the result)
    def relation(self) -> Relation | None:
        """β with a layer for each part of its label. None if that is too large in every order."""
        places = {concept.name: index for index, concept in enumerate(self.concepts)}
        trees = [part.node for part in self.parts]
        needs = [
            {places[str(n.children[0])] for n in upwards(t) if n.data == "name"} for t in trees
        ]
        for order in dict.fromkeys([part_by_part(needs, self._orders[0]), self._orders[0]]):
            with suppress(TooLargeError):
                ordered, budget = [self.concepts[i] for i in order], limits.COMPILE_EDGES
                return Relation.of(compile_parts(self.text, trees, ordered, budget), order, budget)
        return None

    def spelled(self, parts: tuple[int, ...]) -> Any:
        """A label with the names of its values."""
        return _by_name(self._term.sort, parts)

    def orders(self) -> list[Order]:
        return [tuple(i for i in order if i < len(self.concepts)) for order in self._orders]

    def _with_chances(self, order: Order) -> Order:
        """Each chance comes straight after the concept that it follows in the likeliest order."""
        after, last = {index: [index] for index in order}, order[0]
        for index in self._orders[0]:
            if index in after:
                last = index
            else:
                after[last].append(index)
        return tuple(variable for index in order for variable in after[index])

    @cached_property
    def _variables(self) -> tuple[Concept, ...]:
        return (*self.concepts, *read_rules(self.text).chances)

    @cached_property
    def _orders(self) -> list[Order]:
        """By the size of each variable's factor, or else as written, and by closeness."""
        places = {concept.name: index for index, concept in enumerate(self._variables)}
        nodes, factors = upwards(self._term.node), dict[int, int]()
        for node in reversed(nodes):
            factor, parts = factors.get(id(node), 1), operands(node)
            if node.data == "product" and all(
                c == "*" for c in node.children if isinstance(c, str)
            ):
                numbers = (str(part.children[0]) for part in parts if part.data == "number")
                factor *= math.prod(int(number[:19]) for number in numbers)
            factors |= {id(part): max(factor, factors.get(id(part), 0)) for part in parts}

        weights: dict[int, int] = {}
        groups: dict[int, set[int]] = {}
        innermost = []
        for node in nodes:
            inner = [groups[id(part)] for part in operands(node)]
            group = groups[id(node)] = set().union(*inner)
            if node.data == "name":
                group.add(place := places[str(node.children[0])])
                weights[place] = max(factors.get(id(node), 1), weights.get(place, 0))
            elif all(len(part) < 2 for part in inner) and len(group) <= _CLOSE:
                innermost.append(group)
        unused = [place for place in places.values() if place not in weights]
        weighed = (*sorted(weights, key=lambda place: -weights[place]), *unused)
        close = by_closeness(len(places), (g for g in groups.values() if len(g) <= _CLOSE))
        # Where few concepts are all close, what is compared directly still tells them apart.
        direct = by_closeness(len(places), innermost)
        return (
            [weighed, close, direct] if len(set(weights.values())) > 1 else [close, direct, weighed]
        )

    def to_dict(self) -> dict[str, Any]:
        return {"expression": self.text}

    @cached_property
    def _term(self) -> TypedNode:
        rules = read_rules(self.text)
        return expand(rules, rules.label, self._variables)

    def __getstate__(self) -> dict[str, Any]:
        # A deep tree would overflow the stack of `pickle`.
        return {"text": self.text, "concepts": self.concepts}


def _by_name(sort: Sort, label: Any) -> Any:
    if isinstance(sort, Type):
        return sort.values[label]
    return tuple(map(_by_name, sort, label)) if sort and has_names(sort) else label
