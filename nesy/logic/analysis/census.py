"""The verdicts on every Boolean program of a few bits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

from nesy.errors import check_whole
from nesy.logic import limits
from nesy.logic.analysis.awareness import verdicts
from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.remappings import find_remappings
from nesy.logic.diagrams.diagram import World
from nesy.logic.program import Program

MOST_BITS = 4


@dataclass(frozen=True)
class Tally:
    """Programs of one kind, by outcome. The last five fields add up to `programs`."""

    bits: int
    family: str
    uses_every_bit: bool
    programs: int
    no_shortcuts: int = 0
    completely_aware: int = 0
    only_weakly_aware: int = 0
    not_aware: int = 0
    undecided: int = 0


def census(bits: int, family: str = "shared") -> list[Tally]:
    """Every program that is not constant, with all worlds seen.

    The first tally is of those that depend on every bit, and the second is of the rest.
    """
    check_whole("the number of bits", bits, 2, MOST_BITS)
    outcomes: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for table, copies in _classes(bits):
        program = Program(lambda *world, table=table: table[world], concepts=list("abcd"[:bits]))
        uses = all(any(zero != one for zero, one in layer) for layer in program.diagram.layers)
        outcomes[uses][_outcome(program, family)] += copies
    return [Tally(bits, family, uses, found.total(), **found) for uses, found in outcomes.items()]


def _outcome(program: Program, family: str) -> str:
    found = find_remappings(program, family, Clock(limits.SECONDS))
    found.require_exact()
    if found.count == 1:
        return "no_shortcuts"
    weak, complete = verdicts(found)
    if complete.holds:
        return "completely_aware"
    return {True: "only_weakly_aware", False: "not_aware", None: "undecided"}[weak.holds]


def _classes(bits: int) -> Iterator[tuple[dict[World, int], int]]:
    """One table for all that differ only in the names of bits and labels, and how many do."""
    worlds = list(product((0, 1), repeat=bits))
    orders = [
        [worlds.index(tuple(world[i] for i in order)) for world in worlds]
        for order in permutations(range(bits))
    ]
    met: set[tuple[int, ...]] = set()
    for labels in product((0, 1), repeat=len(worlds)):
        if labels not in met and len(set(labels)) > 1:
            copies = {tuple(labels[w] ^ flip for w in order) for order in orders for flip in (0, 1)}
            met |= copies
            yield dict(zip(worlds, labels, strict=True)), len(copies)
