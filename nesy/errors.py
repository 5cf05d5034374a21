"""The errors that bad input raises, and helpers to word them."""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from numbers import Integral, Real
from typing import Any


class NesyError(ValueError):
    """Bad input. The message names the cause and is meant to be shown as it is."""


class LimitError(NesyError):
    """Input past one of the limits in `nesy.logic.limits`."""


def did_you_mean(word: str, choices: Collection[str]) -> str:
    """A sentence that offers the nearest choice, or nothing where none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""


def is_near(word: str, meant: str) -> bool:
    """Is `word` so like `meant` that it is almost surely a slip?"""
    return bool(get_close_matches(word.casefold(), [meant], 1, 0.8))


def check_choice(kind: str, word: str, choices: Collection[str]) -> None:
    """Refuse a `word` that is not among the `choices`."""
    if not isinstance(word, str) or word not in choices:
        hint = did_you_mean(str(word), choices)
        raise NesyError(f"unknown {kind} {word!r}.{hint} Choose from: {', '.join(choices)}.")


def check_whole(name: str, number: Any, least: int, most: float = math.inf) -> int:
    """`number` as a plain integer. Anything but a whole number in range is refused."""
    whole = isinstance(number, Integral) and not isinstance(number, bool)
    if not whole or not least <= int(number) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise NesyError(f"{name} must be a whole number {span}, not {number!r}")
    return int(number)


def check_positive(name: str, number: Any, *, or_zero: bool = False) -> float:
    """`number` as a plain float. Anything but a finite number above 0 is refused."""
    real = isinstance(number, Real) and not isinstance(number, bool)
    if not real or not (0 < float(number) < math.inf or (or_zero and number == 0)):
        raise NesyError(f"{name} must be {'0 or ' * or_zero}a positive number, not {number!r}")
    return float(number)


def check_share(name: str, number: Any) -> float:
    """`number` as a plain float. Anything but a fraction from 0 to 1 is refused."""
    real = isinstance(number, Real) and not isinstance(number, bool)
    if not real or not 0 <= float(number) <= 1:
        hint = f" For {number:g}%, write {number / 100:g}." if real and 1 < number <= 100 else ""
        raise NesyError(f"{name} must be a number from 0 to 1, not {number!r}.{hint}")
    return float(number)


def pointing_at(text: str, position: int, message: str, hint: str = "") -> str:
    """`message`, then the line of `text` that holds `position` with a caret under it."""
    start = text.rfind("\n", 0, position) + 1
    line = text[start:].partition("\n")[0].replace("\t", " ")
    column = position - start
    place = f"column {column + 1}"
    if "\n" in text.strip():
        place = f"line {text.count(chr(10), 0, position) + 1}, {place}"
    left, right = max(0, column - 60), column + 30
    shown = ("…" if left else "") + line[left:right] + ("…" if right < len(line) else "")
    caret = " " * (column - left + bool(left)) + "^"
    return f"{message} ({place})\n    {shown}\n    {caret}" + (f"\n{hint}" if hint else "")


def short(text: str, width: int) -> str:
    """`text` on one line, cut to `width`."""
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1]}…"


def counted(count: int, noun: str) -> str:
    """As in "1 label" and "1,024 labels"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(items: Iterable[str], separator: str = ", ", most: int = 12) -> str:
    """The first of the items, and "…" for any others."""
    shown = list(islice(items, most + 1))
    if len(shown) > most:
        shown[-1] = "…"
    return separator.join(shown)
