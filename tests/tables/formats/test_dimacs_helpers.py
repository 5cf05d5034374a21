"""DIMACS files that show some variables, against trying every value of the others."""

import json
import random
from itertools import product

import pytest

from nesy import NesyError, Program, analyse
from nesy.logic.stored import stored_formula


def written(tmp_path, count, shown, clauses, parities=(), word="ind"):
    lines = [f"c {word} {variable} 0" for variable in shown]
    lines.append(f"p cnf {count} {len(clauses) + len(parities)}")
    lines += [" ".join(map(str, [*clause, 0])) for clause in clauses]
    lines += ["x" + " ".join(map(str, [*parity, 0])) for parity in parities]
    (tmp_path / "f.cnf").write_text("\n".join(lines))
    return tmp_path / "f.cnf"


def tseitin_parity(bits):
    clauses, odd = [], bits[0]
    for helper, bit in enumerate(bits[1:], len(bits) + 1):
        clauses += [(a * odd, b * bit, -a * b * helper) for a, b in product((-1, 1), repeat=2)]
        odd = helper
    return [*clauses, (odd,)]


@pytest.mark.parametrize("seed", range(60))
def test_against_brute_force(tmp_path, seed):
    rng, count = random.Random(seed), 8

    def lines(number, widths):
        literals = [n for n in range(-count, count + 1) if n]
        return [rng.choices(literals, k=rng.choice(widths)) for _ in range(number)]

    shown = sorted(rng.sample(range(1, count + 1), rng.randint(1, 5)))
    clauses, parities = lines(rng.randint(2, 18), (2, 3, 3)), lines(seed % 3, (1, 2, 4))
    models = {
        tuple(bits[variable - 1] for variable in shown)
        for bits in product((0, 1), repeat=count)
        if all(any(bits[abs(n) - 1] == (n > 0) for n in clause) for clause in clauses)
        and all(sum(bits[abs(n) - 1] == (n > 0) for n in parity) % 2 for parity in parities)
    }
    word = rng.choice(["ind", "p show"])
    program = Program(written(tmp_path, count, shown, clauses, parities, word))
    assert program.names == tuple(f"x{variable}" for variable in shown)
    assert {world for world, label in program.truth_table().items() if label} == models
    data = json.loads(json.dumps(program._rule.formula.to_dict()))
    stored = stored_formula(data, program.concepts)
    backwards = stored.compile(tuple(range(len(shown)))[::-1], 10**6)
    assert {world[::-1] for world in backwards.worlds()} == models


def test_a_tseitin_xor_has_its_shortcut(tmp_path):
    program = Program(written(tmp_path, 3, [1, 2], tseitin_parity([1, 2])))
    assert program == Program("x1 xor x2")
    assert analyse(program).to_dict()["shortcuts"] == 1


@pytest.mark.parametrize(("size", "shuffled"), [(30, False), (30, True), (100, False)])
def test_a_long_parity_stays_narrow(tmp_path, size, shuffled):
    bits = list(range(1, size + 1))
    order = random.Random(0).sample(bits, size) if shuffled else bits
    program = Program(written(tmp_path, 2 * size - 1, bits, tseitin_parity(order)))
    assert max(program.compact.widths) == 2
    assert program.counts == (2 ** (size - 1),) * 2
    assert program(1, *[0] * (size - 1)) == 1
    assert Program.from_dict(json.loads(json.dumps(program.to_dict()))) == program


def test_a_shown_variable_must_exist(tmp_path):
    with pytest.raises(NesyError, match="line 2: '9' is no variable"):
        Program(written(tmp_path, 3, [1, 9], [(1, 2)]))
