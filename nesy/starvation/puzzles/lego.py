"""LEGO (Zhang et al., 2022): follow a chain of assignments, written in any order."""

from dataclasses import dataclass
from itertools import accumulate
from operator import xor
from random import Random
from string import ascii_lowercase as LETTERS
from typing import ClassVar, final

from nesy.starvation.puzzles.base import Kind, Puzzle

CLAUSES = 4
ONE = len(LETTERS)
"""The token of the constant that a chain starts from."""

P, Q = LETTERS.index("p"), LETTERS.index("q")


@final
@dataclass(frozen=True)
class Chain(Puzzle):
    """Each variable is the one before it, or its negation. The first is 1, or its negation."""

    variables: tuple[int, ...]
    negated: tuple[int, ...]
    order: tuple[int, ...]
    choices: ClassVar[tuple[int, ...]] = (0, 1)

    @property
    def clauses(self) -> tuple[str, ...]:
        """The assignments, in the chain's order."""
        names = [LETTERS[variable] for variable in self.variables]
        links = zip(names[1:], self.negated[1:], names, strict=False)
        later = (f"{name} = {'not ' * negated}{source}" for name, negated, source in links)
        return (f"{names[0]} = {self.answers[0]}", *later)

    @property
    def text(self) -> str:
        clauses = self.clauses
        return "; ".join(clauses[position] for position in self.order)

    @property
    def tokens(self) -> tuple[tuple[int, ...], ...]:
        sources = (ONE, *self.variables)
        return tuple((self.variables[i], sources[i], self.negated[i]) for i in self.order)

    @property
    def answers(self) -> tuple[int, ...]:
        return tuple(accumulate(self.negated, xor, initial=1))[1:]

    @property
    def identity(self) -> tuple[int, ...]:
        return self.variables + self.negated

    @property
    def written(self) -> tuple[int, ...]:
        return self.order

    @property
    def anchors(self) -> tuple[int, ...]:
        text = self.text
        return tuple(text.index(f"{LETTERS[self.variables[i]]} =") for i in self.order)


def draw_pair(kind: Kind, rng: Random) -> tuple[Chain, int | None]:
    """The rule: p and q come together, as `q = not p`. Breaking it gives `q = p`.

    Also returns the position of the answer that the rule speaks of, if it does.
    """
    variables, negated, order = _draw(() if kind == "uniform" else (P, Q), rng)
    position = None
    if kind in ("following", "breaking"):
        position = rng.randrange(1, CLAUSES)
        variables[position - 1 : position + 1] = P, Q
        negated[position] = int(kind == "following")
    return Chain(tuple(variables), tuple(negated), order), position


def draw_constant(kind: Kind, rng: Random) -> tuple[Chain, int | None]:
    """The rule: q is 1. Breaking it makes q 0. Returns as `draw_pair` does."""
    variables, negated, order = _draw(() if kind == "uniform" else (Q,), rng)
    position = None
    if kind in ("following", "breaking"):
        position = rng.randrange(CLAUSES)
        variables[position] = Q
        negated[position] = (sum(negated[:position]) + (kind == "breaking")) % 2
    return Chain(tuple(variables), tuple(negated), order), position


def _draw(without: tuple[int, ...], rng: Random) -> tuple[list[int], list[int], tuple[int, ...]]:
    variables = rng.sample([v for v in range(len(LETTERS)) if v not in without], CLAUSES)
    negated = [rng.getrandbits(1) for _ in range(CLAUSES)]
    return variables, negated, tuple(rng.sample(range(CLAUSES), CLAUSES))
