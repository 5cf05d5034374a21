"""The named tasks. No other module knows any particular program."""

import re
from dataclasses import dataclass

from nesy.logic.diagram import World
from nesy.logic.errors import NesyError, did_you_mean


@dataclass(frozen=True)
class Task:
    """A program, and the worlds seen in training: a condition, a list, or None for all."""

    expression: str
    values: int = 2
    concepts: str | None = None
    support: str | tuple[World, ...] | None = None
    balanced: bool = False
    """Whether its data sets draw each label equally often."""


def _in_both_orders(*pairs: tuple[int, int]) -> tuple[World, ...]:
    return (*pairs, *((b, a) for a, b in pairs))


# The first two are the independence paper's. The rest are rsbench's (Bortolotti et al., 2024),
# except the long addition.
TASKS = {
    "xor": Task("a xor b"),
    "traffic-lights": Task("not a or not b"),
    "mnist-addition": Task("a + b", 10),
    "mnist-half": Task("a + b", 5, support=_in_both_orders((0, 0), (0, 1), (2, 3), (2, 4))),
    "mnist-even-odd": Task(
        "a + b",
        10,
        support=_in_both_orders((0, 6), (2, 8), (4, 6), (4, 8), (1, 5), (3, 7), (1, 9), (3, 9)),
    ),
    "mnmath": Task("(d1 + d2 == d3 + d4, d5 * d6 == d7 * d8)", 10, balanced=True),
    "four-digit-addition": Task("1000*a + 100*b + 10*c + d + 1000*e + 100*f + 10*g + h", 10),
    "driving": Task(
        "((green or follow or clear) and not (red or sign or obstacle), red or sign or obstacle)",
        concepts="green,follow,clear,red,sign,obstacle",
        support="not (green and red) and not (clear and obstacle)",
    ),
}

TWO_BIT_PROGRAMS = (
    "a xor b",
    "a and b",
    "a or b",
    "a -> b",
    "b -> a",
    "a",
    "b",
    "a + b",
    "a - b",
    "b + 1 if a else 0",
    "a + 1 if b else 0",
    "2 if a else b",
    "2 if b else a",
    "(a, b)",
)
"""One program for each way to split the four worlds of bits a and b into two or more labels."""


def task_name(text: str, *, concepts_listed: bool) -> str | None:
    """The task that `text` names, or None for an expression.

    A mistyped name such as `trafic-lights` is also a valid subtraction, so a lone word of three
    letters or more is taken for a task unless the concepts are listed.
    """
    word = text.strip()
    if word.lower() in TASKS:
        return word.lower()
    if concepts_listed or not re.fullmatch(r"\w+(-\w+)*", word):
        return None
    if not re.search(r"[A-Za-z]{3}", word) or word.lower() in ("true", "false"):
        return None
    instead = (
        f"To subtract, add spaces: {word.replace('-', ' - ')}"
        if "-" in word
        else "To use it as a concept, list the concepts."
    )
    raise NesyError(
        f"unknown task {word!r}.{did_you_mean(word, TASKS)}\n"
        f"The tasks are {', '.join(TASKS)}. {instead}"
    )
