"""DIMACS CNF. The label is 1 where the formula holds."""

import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nesy.logic import limits
from nesy.logic.bits import mask_of, members
from nesy.logic.concepts import Concept, ConceptList, declare
from nesy.logic.diagram import Builder, Diagram
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.readers.files import fault

Clause = tuple[int, int]
"""The variables that satisfy it by being 0, and those that do by being 1, as masks."""


def is_dimacs(path: Path, text: str) -> bool:
    suffixes = {suffix.lower() for suffix in path.suffixes}
    return bool(suffixes & {".cnf", ".dimacs"} or re.search(r"(?im)^[ \t]*p[ \t]+w?cnf\b", text))


def read_dimacs(
    path: Path, text: str, listed: ConceptList | None, values: int | None
) -> tuple[tuple[Concept, ...], Diagram]:
    """The concepts, which are x1, x2, ... unless `listed`, and the formula's diagram."""
    count, clauses, parities = _parse(path, text)
    concepts = declare(listed or [f"x{i + 1}" for i in range(count)], values)
    if [concept.values for concept in concepts] != [2] * count:
        raise NesyError(f"{path} has {count} true-or-false variables, and the concepts must match")
    builder = Builder([2] * count)
    diagram = _conjunction(builder, clauses)
    for literals in parities:
        diagram = builder.combine(operator.and_, diagram, _parity(builder, literals))
    return concepts, diagram


def _parse(path: Path, text: str) -> tuple[int, list[list[int]], list[list[int]]]:
    header: tuple[int, int, int] | None = None
    clauses: list[list[int]] = []
    parities: list[list[int]] = []
    literals: list[int] = []
    kind, largest = clauses, 0
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip().lower()
        # SATLIB's files end in a line "%" and then a stray "0".
        if line in ("%", "\x1a"):
            break
        if not line or line.startswith(("c", "#", "%", "w ")):
            continue
        if line.startswith("p"):
            match = re.fullmatch(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})(\s+0)?", line)
            if match is None or header or clauses or literals:
                raise fault(
                    path, number, "expected one 'p cnf VARIABLES CLAUSES', before any clause"
                )
            header = (int(match[1]), int(match[2]), number)
            continue
        if line.startswith("x") and not literals:
            kind, line = parities, line[1:]
        for word in line.split():
            if word == "c":
                break
            if not re.fullmatch(r"[-+]?[0-9]{1,18}", word):
                raise fault(path, number, f"{word[:30]!r} is not a variable's number")
            largest = max(largest, abs(int(word)))
            if header and largest > header[0]:
                raise fault(path, number, f"variable {largest}, but the header has {header[0]}")
            if int(word):
                literals.append(int(word))
            elif literals or (header and len(clauses) + len(parities) < header[1]):
                kind.append(literals)
                kind, literals = clauses, []
        if literals and header is None:
            raise fault(
                path, number, "without a 'p cnf' header, each line must end its clause in 0"
            )
    if literals:
        kind.append(literals)
    if header and header[1] != (found := len(clauses) + len(parities)):
        message = f"the header promises {header[1]} clauses, but there are {found}"
        raise fault(path, header[2], f"{message}. Is the file cut short, or a closing 0 missing?")
    count = header[0] if header else largest
    if count > limits.CONCEPTS:
        raise LimitError(f"{path} has {count:,} variables, past the limit of {limits.CONCEPTS}")
    if not count:
        raise NesyError(f"{path} has no variables")
    return count, clauses, parities


def _conjunction(builder: Builder, clauses: Sequence[Sequence[int]]) -> Diagram:
    """Read the variables in order. The state is the clauses left, or None once one has failed."""

    def step(depth: int, left: frozenset[Clause] | None) -> Iterator[frozenset[Clause] | None]:
        for zeros, ones in ((1 << depth, 0), (0, 1 << depth)):
            yield None if left is None else _assume(builder, left, zeros, ones, 1 << depth)

    masks = [
        (mask_of(-n - 1 for n in clause if n < 0), mask_of(n - 1 for n in clause if n > 0))
        for clause in clauses
    ]
    start = frozenset((zeros, ones) for zeros, ones in masks if not zeros & ones)
    return builder.unfold(start, step, lambda left: int(left is not None))


def _assume(
    builder: Builder, clauses: frozenset[Clause], zeros: int, ones: int, read: int
) -> frozenset[Clause] | None:
    """The clauses left by an assumption. Values that it forces cut dead ends off early."""
    left = list(clauses)
    while True:
        builder.spend(len(left) // 2)
        known = zeros | ones
        left = [(z & ~known, o & ~known) for z, o in left if not (z & zeros or o & ones)]
        for z, o in left:
            if not z | o:
                return None
            if (z | o).bit_count() == 1:
                zeros, ones = zeros | z, ones | o
        if zeros & ones:
            return None
        if zeros | ones == known:
            forced = [(1 << i, 0) for i in members(zeros & ~read)]
            return frozenset(left + forced + [(0, 1 << i) for i in members(ones & ~read)])


def _parity(builder: Builder, literals: Sequence[int]) -> Diagram:
    """CryptoMiniSat's "x" line: an odd number of its literals hold."""

    def step(depth: int, odd: int) -> list[int]:
        return [(odd + literals.count(sign * (depth + 1))) % 2 for sign in (-1, 1)]

    return builder.unfold(0, step, int)
