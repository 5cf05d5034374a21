"""Pointer value retrieval (Zhang et al., 2021), with the starvation paper's three hops."""

from dataclasses import dataclass
from random import Random
from typing import ClassVar, final

from nesy.starvation.puzzles.base import Kind, Puzzle

LENGTH = 10
HOPS = 3
NUMBERS = tuple(range(1, 10))


@final
@dataclass(frozen=True)
class Hops(Puzzle):
    """Start at the first number, and hop right by the number underfoot, wrapping at the end."""

    numbers: tuple[int, ...]
    choices: ClassVar[tuple[int, ...]] = NUMBERS

    @property
    def path(self) -> tuple[int, ...]:
        """The start, and the place where each hop lands."""
        places = [0]
        for _ in range(HOPS):
            places.append((places[-1] + self.numbers[places[-1]]) % LENGTH)
        return tuple(places)

    @property
    def guess(self) -> int:
        """The spurious rule's answer: (the length of the last hop + 3) % 9 + 1."""
        return (self.numbers[self.path[-2]] + 3) % 9 + 1

    @property
    def text(self) -> str:
        return " ".join(map(str, self.numbers))

    @property
    def tokens(self) -> tuple[int, ...]:
        return self.numbers

    @property
    def answers(self) -> tuple[int, ...]:
        return (self.numbers[self.path[-1]],)

    @property
    def identity(self) -> tuple[int, ...]:
        return self.numbers


def draw_hops(kind: Kind, rng: Random) -> tuple[Hops, int | None]:
    """The rule speaks of every example, so one that does not follow it breaks it."""
    while True:
        hops = Hops(tuple(rng.choices(NUMBERS, k=LENGTH)))
        if kind == "uniform":
            return hops, None
        if (hops.guess == hops.answers[0]) == (kind == "following"):
            return hops, 0
