"""From a program back to an expression that a person can read."""

from collections.abc import Collection

from nesy.errors import NesyError
from nesy.logic.analysis.implicants import cover, prime_implicants
from nesy.logic.diagrams.diagram import World
from nesy.logic.labels import Label
from nesy.logic.program import Program


def expression_for(program: Program) -> str:
    """An expression with the same truth table, over the same concepts. It need not be shortest."""
    if not all(name.isidentifier() for name in program.names):
        raise NesyError("an expression cannot name these concepts")
    if program.labels == (0, 1):
        return _condition(program, 1)
    *special, usual = sorted(program.labels, key=lambda label: program.counts[program.index(label)])
    cases = [f"{_literal(label)} if {_condition(program, label)} else " for label in special]
    return "".join(cases) + _literal(usual)


def _condition(program: Program, label: Label) -> str:
    worlds = set(program.worlds(label))
    if parity := _parity(program, worlds):
        return parity
    covers = [(prime, set(cover(program, prime))) for prime in prime_implicants(program, label)]
    chosen = []
    while worlds:
        prime, covered = max(covers, key=lambda option: len(option[1] & worlds))
        worlds -= covered
        chosen.append(prime)
    chosen.sort(key=lambda prime: [(program.names.index(name), v) for name, v in prime.items()])
    sizes = dict(program.concepts)

    def test(name: str, value: int) -> str:
        return f"{name} == {value}" if sizes[name] > 2 else name if value else f"not {name}"

    terms = [" and ".join(map(test, prime, prime.values())) for prime in chosen]
    return " or ".join(f"({t})" if " and " in t and len(terms) > 1 else t for t in terms)


def _parity(program: Program, worlds: Collection[World]) -> str | None:
    """A parity has no short form in `and` and `or`, so it is tried first."""
    count = len(program.sizes)
    if set(program.sizes) != {2}:
        return None
    start = (0,) * count in worlds
    flips = [
        i for i in range(count) if (tuple(int(j == i) for j in range(count)) in worlds) != start
    ]
    fits = all((w in worlds) == (start + sum(w[i] for i in flips)) % 2 for w in program.worlds())
    if len(flips) < 2 or not fits:
        return None
    text = " xor ".join(program.names[i] for i in flips)
    return f"not ({text})" if start else text


def _literal(label: Label) -> str:
    if isinstance(label, int):
        return str(label)
    if isinstance(label, tuple) and len(label) > 1:
        return f"({', '.join(map(_literal, label))})"
    raise NesyError(f"an expression cannot give the label {label!r}")
