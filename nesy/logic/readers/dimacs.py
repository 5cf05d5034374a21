"""DIMACS CNF. The label is 1 where the formula holds."""

import re
from pathlib import Path

from nesy.logic import limits
from nesy.logic.clauses import Clauses
from nesy.logic.concepts import ConceptList, declare
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.readers.files import fault


def is_dimacs(path: Path, text: str) -> bool:
    suffixes = {suffix.lower() for suffix in path.suffixes}
    return bool(suffixes & {".cnf", ".dimacs"} or re.search(r"(?im)^[ \t]*p[ \t]+w?cnf\b", text))


def read_dimacs(path: Path, text: str, listed: ConceptList | None, values: int | None) -> Clauses:
    """The file's formula. Its concepts are x1, x2, ... unless `listed`."""
    count, clauses, parities = _parse(path, text)
    concepts = declare(listed or [f"x{i + 1}" for i in range(count)], values)
    if [concept.values for concept in concepts] != [2] * count:
        raise NesyError(f"{path} has {count} true-or-false variables, and the concepts must match")
    return Clauses(tuple(map(tuple, clauses)), tuple(map(tuple, parities)), concepts)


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
