"""Typed terms, built from the few operators that the compiler knows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple, NoReturn

from lark import Token, Tree

from nesy.errors import LimitError, pointing_at
from nesy.logic import limits
from nesy.logic.concepts import Concept, Type
from nesy.logic.language.rules import Rules
from nesy.logic.language.syntax import Node

Sort = Type | list["Sort"] | None
"""A type with named values, the sorts of a tuple's parts, or None for a number."""


class TypedNode(NamedTuple):
    node: Node
    """Terms share their nodes, so a definition is compiled once however often it is used."""
    sort: Sort = None
    meanings: Mapping[Type, int] | None = None
    """For the name of a value: its number in each type that has it."""
    parts: tuple[TypedNode, ...] = ()
    """For a tuple that is written out."""


class Terms:
    """Makes terms, and refuses those whose types do not fit. `at` is their place in the text."""

    def __init__(self, rules: Rules, concepts: Sequence[Concept]) -> None:
        self.rules, self.concepts = rules, {concept.name: concept for concept in concepts}
        self._made = 0

    def make(self, kind: str, at: Node, *children: TypedNode | str, sort: Sort = None) -> TypedNode:
        self._made += 1 + len(children)
        if self._made > limits.TERMS:
            self.too_large(at, f"the definitions expand past the limit of {limits.TERMS:,} terms")

        def child(part: TypedNode | str) -> Node | Token:
            if isinstance(part, TypedNode):
                return part.node
            return part if isinstance(part, Token) else Token("", part, at.meta.start_pos)

        return TypedNode(Tree(kind, [*map(child, children)], at.meta), sort)

    def chain(self, kind: str, at: Node, operator: str, terms: Iterable[TypedNode]) -> TypedNode:
        """`terms` with `operator` between each two."""
        return self.make(kind, at, *[part for term in terms for part in (operator, term)][1:])

    def connect(self, kind: str, at: Node, terms: Iterable[TypedNode]) -> TypedNode:
        return self.make(kind, at, *map(self.truth, terms))

    def truth(self, term: TypedNode) -> TypedNode:
        if isinstance(sort := term.sort, Type):
            written, hint = self.written(term), ""
            if not term.meanings:
                hint = f"Did you mean  {written} == {sort.values[0]} ?"
            self.fail(term.node, f"{written} is a {sort.name}, and not true or false", hint)
        return term

    def compare(self, at: Node, left: TypedNode, operator: str, right: TypedNode) -> TypedNode:
        lefts, rights = left.parts, right.parts
        if operator in ("==", "!=") and len(lefts) == len(rights) > 1:
            pairs = (self.compare(at, a, operator, b) for a, b in zip(lefts, rights, strict=True))
            return self.connect("both" if operator == "==" else "either", at, pairs)
        return self.chain("comparison", at, operator, self.alike([left, right]))

    def choose(self, at: Node, test: TypedNode, yes: TypedNode, no: TypedNode) -> TypedNode:
        yes, no = self.alike([yes, no])
        return self.make("choice", at, yes, self.truth(test), no, sort=yes.sort or no.sort)

    def alike(self, terms: Sequence[TypedNode]) -> list[TypedNode]:
        """The terms as one type. A name that several types share is read as that type's."""
        first = next((term for term in terms if not term.meanings), terms[0])
        settled = []
        for term in terms:
            if isinstance(first.sort, Type) and first.sort in (meanings := term.meanings or {}):
                term = self.make("number", term.node, str(meanings[first.sort]), sort=first.sort)
            if term.sort != first.sort and (has_names(term.sort) or has_names(first.sort)):
                self._mismatch(first, term)
            settled.append(term)
        return settled

    def written(self, term: TypedNode) -> str:
        return " ".join(self.rules.written(term.node).split())[:60]

    def fail(self, at: Node, message: str, hint: str = "") -> NoReturn:
        self.rules.fail(at.meta.start_pos, message, hint)

    def too_large(self, at: Node, message: str) -> NoReturn:
        raise LimitError(pointing_at(self.rules.text, at.meta.start_pos, message))

    def _mismatch(self, first: TypedNode, other: TypedNode) -> NoReturn:
        def kind(term: TypedNode) -> str:
            if isinstance(term.sort, Type):
                return f"a {term.sort.name}"
            return "a tuple" if term.sort else "a number"

        def nearest(word: str, sort: Sort, apart_from: str = "") -> list[str]:
            names = [n for n, c in self.concepts.items() if c.type == sort and n != apart_from]
            return get_close_matches(word, names, 1, 0) if isinstance(sort, Type) else []

        one, two, hints = self.written(first), self.written(other), []
        if isinstance(first.sort, Type):
            hints.append(f"The values of {first.sort.name} are {', '.join(first.sort.values)}.")
        if other.meanings:
            hints += [f"Did you mean {n!r} for {one}?" for n in nearest(one, other.sort)]
        elif other.sort:
            hints += [f"Did you mean {n!r}?" for n in nearest(two, first.sort, one)]
        elif isinstance(first.sort, Type) and two in map(str, range(len(first.sort.values))):
            hints.append(f"Did you mean {first.sort.values[int(two)]!r}?")
        message = f"{two} is {kind(other)}, but {one} is {kind(first)}"
        self.fail(other.node, message, " ".join(hints))


def has_names(sort: Sort) -> bool:
    """False for a number, or a tuple of numbers."""
    return any(map(has_names, sort)) if isinstance(sort, list) else sort is not None
