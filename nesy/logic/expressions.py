"""An expression as a formula, and the orders that its shape suggests."""

import math
from dataclasses import dataclass
from typing import Any

from lark import Tree

from nesy.logic.compiler import compile_expression
from nesy.logic.concepts import Concept
from nesy.logic.diagram import Diagram
from nesy.logic.ordering import Order, by_closeness
from nesy.logic.syntax import Node, parse

_CLOSE = 8
"""Concepts in a part of an expression, up to which they count as interacting."""


@dataclass(frozen=True)
class Expression:
    text: str
    concepts: tuple[Concept, ...]

    def compile(self, order: Order, budget: int) -> Diagram:
        ordered = [self.concepts[index] for index in order]
        return compile_expression(self.text, parse(self.text), ordered, budget)

    def orders(self) -> list[Order]:
        """By the size of each concept's factor, or else as written, and by closeness."""
        places = {concept.name: index for index, concept in enumerate(self.concepts)}
        factors: dict[int, int] = {}
        groups: list[set[int]] = []

        def visit(node: Node, factor: int) -> set[int]:
            if node.data == "name" and (place := places.get(str(node.children[0]))) is not None:
                factors[place] = max(factor, factors.get(place, 0))
                return {place}
            parts = [child for child in node.children if isinstance(child, Tree)]
            if node.data == "product" and all(c == "*" for c in node.children if c not in parts):
                numbers = (str(part.children[0]) for part in parts if part.data == "number")
                factor *= math.prod(int(number[:19]) for number in numbers)
            group = set().union(*[visit(part, factor) for part in parts])
            groups.extend([group] * (len(group) <= _CLOSE))
            return group

        visit(parse(self.text), 1)
        unused = [place for place in places.values() if place not in factors]
        weighed = (*sorted(factors, key=lambda place: -factors[place]), *unused)
        close = by_closeness(len(places), groups)
        return [weighed, close] if len(set(factors.values())) > 1 else [close, weighed]

    def to_dict(self) -> dict[str, Any]:
        return {"expression": self.text}
