"""DIMACS CNF. The label is 1 where the formula holds."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from nesy.errors import LimitError, NesyError
from nesy.logic import limits
from nesy.logic.concepts import ConceptList, declare
from nesy.logic.diagrams.clauses import Clauses, Literals
from nesy.logic.sources import Compiled
from nesy.tables.files import fault

_SHOW = re.compile(r"\s*c\s+(?:ind|p\s+show)\s+(-?[0-9].*)", re.IGNORECASE)


def is_dimacs(path: Path, text: str) -> bool:
    suffixes = {suffix.lower() for suffix in path.suffixes}
    return bool(suffixes & {".cnf", ".dimacs"} or re.search(r"(?im)^[ \t]*p[ \t]+w?cnf\b", text))


def read_dimacs(path: Path, text: str, listed: ConceptList | None, values: int | None) -> Compiled:
    """The file's formula. Its concepts are x1, x2, ... unless `listed`."""
    count, clauses, parities = _parse(path, text)
    shown: Sequence[int] = _shown(path, text, count) or range(1, count + 1)
    if len(shown) > limits.CONCEPTS:
        raise LimitError(
            f"{path} has {len(shown):,} variables, past the limit of {limits.CONCEPTS}. If some "
            "are helpers, name only the concepts in a line such as 'c ind 1 2 3 0'."
        )
    concepts = declare(listed or [f"x{variable}" for variable in shown], values)
    if [concept.values for concept in concepts] != [2] * len(shown):
        raise NesyError(
            f"{path} has {len(shown)} true-or-false variables, and the concepts must match"
        )
    helpers = sorted({abs(n) for literals in clauses + parities for n in literals} - set(shown))
    moved = {
        sign * old: sign * n for n, old in enumerate([*shown, *helpers], 1) for sign in (-1, 1)
    }

    def renumbered(lines: list[list[int]]) -> Literals:
        return tuple(tuple(moved[n] for n in literals) for literals in lines)

    note = (
        f"The file shows {len(shown)} of its {count:,} variables as concepts. The label is 1 where "
        "some values of the others satisfy it."
    )
    formula = Clauses(renumbered(clauses), renumbered(parities), concepts)
    notes = (note,) if len(shown) < count else ()
    return Compiled(path.name, path.name, concepts, formula, notes=notes, is_constraint=True)


def _shown(path: Path, text: str, count: int) -> list[int]:
    """The variables on the lines `c ind` and `c p show`, in order."""
    shown, last = set[int](), None
    for number, line in enumerate(text.split("\n"), 1):
        if match := _SHOW.match(line):
            last = number
            for word in takewhile(lambda word: word != "0", match[1].replace(",", " ").split()):
                if not re.fullmatch(r"[0-9]{1,18}", word) or not 0 < int(word) <= count:
                    raise fault(path, number, f"{word[:30]!r} is no variable from 1 to {count}")
                shown.add(int(word))
    if last and not shown:
        raise fault(path, last, "this line names no variable, so there is no concept")
    return sorted(shown)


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
    if not count:
        raise NesyError(f"{path} has no variables")
    return count, clauses, parities
