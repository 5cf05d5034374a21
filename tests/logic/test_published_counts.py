"""The counts of the field's programs, from an enumerator, a formula or rsbench's paper."""

import random
from math import factorial

import pytest

from nesy import Program, analyse


def objects(count, shapes, colours, label):
    types = [
        f"type {n} = {', '.join(map(str, range(k)))}" for n, k in (("s", shapes), ("c", colours))
    ]
    inputs = [f"input o{i} = s{i}: s, c{i}: c" for i in range(1, count + 1)]
    return "\n".join([*types, *inputs, f"label = {label}"])


ONE_KIND = "all_equal(s1, s2, s3) or all_equal(c1, c2, c3)"
TWO_ALIKE = "not all_different((s1, c1), (s2, c2), (s3, c3))"


@pytest.mark.parametrize(
    ("text", "family", "count"),
    [
        (objects(3, 3, 3, ONE_KIND), "typed", 36),
        (objects(3, 3, 3, ONE_KIND), "inputs", 72),
        (objects(3, 3, 4, ONE_KIND), "typed", 144),
        (objects(3, 3, 4, ONE_KIND), "inputs", 144),
        (objects(3, 2, 3, TWO_ALIKE), "typed", 12),
        (objects(3, 2, 3, TWO_ALIKE), "inputs", 720),
        ("kandinsky", "typed", 36),
        ("kandinsky", "separate", 46_656),
        ("cle4evr", "shared", factorial(10)),
        ("cle4evr", "typed", factorial(10) ** 2),
        ("cle4evr", "inputs", factorial(100)),
        ("bdd-oia", "permuted", 5_598_720),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_counts(text, family, count):
    analysis = analyse(text, family, count_only=True, time_limit=300)
    assert (analysis.remappings, analysis.maps, analysis.exact) == (count, count, True)


@pytest.mark.parametrize(
    ("text", "world", "remappings", "maps"),
    [
        ("a and b and c", "111", 1, 48),
        ("a and b and c", "010", 7, 336),
        ("a ^ b ^ c", "010", 4, 192),
    ],
)
def test_maps_are_rsbenchs_counts(text, world, remappings, maps):
    found = analyse(text, "permuted", support=[world]).to_dict()
    assert (found["remappings"], found["maps"]) == (remappings, maps)


def test_the_named_tasks_are_the_fields_rules():
    rng, kandinsky, cle4evr = random.Random(0), Program("kandinsky"), Program("cle4evr")
    for _ in range(300):
        world = rng.choices(range(3), k=18)
        patterns = [{len({*v[i : i + 3]}) for i in (0, 3, 6)} for v in (world[::2], world[1::2])]
        assert kandinsky(*world) == (1 in map(len, patterns))
        assert cle4evr(*world[:8]) == (len({*zip(world[:8:2], world[1:8:2], strict=True)}) < 4)


@pytest.mark.slow
def test_kandinsky_on_random_seen_worlds():
    rng = random.Random(0)
    seen = [rng.choices(range(3), k=18) for _ in range(4000)]
    analysis = analyse("kandinsky", "separate", support=seen, count_only=True, time_limit=300)
    assert (analysis.remappings, analysis.exact) == (46_656, True)


def test_the_listed_order_does_not_matter():
    pairs = [(i, j) for i in range(4) for j in range(i)]
    text = " or ".join(f"s{i} == s{j} and c{i} == c{j}" for i, j in pairs)
    program = Program(text, concepts=[kind + i for i in "0123" for kind in "sc"], values=10)
    analysis = analyse(program, time_limit=300)
    assert (analysis.remappings, analysis.exact, analysis.labels_needed) == (factorial(10), True, 9)
    assert analysis.program.names == program.names
    one = analyse(program, "typed", support=["11223311"], count_only=True, time_limit=300)
    assert one.remappings == 1000


@pytest.mark.slow
def test_a_bound_on_a_partial_support_holds_the_symmetries():
    analysis = analyse("cle4evr", "typed", support="s1 != s2", count_only=True, time_limit=10)
    assert analysis.remappings >= factorial(10) ** 2


def test_the_plan_finds_a_world_that_shows_a_new_pairing():
    seen = [(1, 0), (2, 0), (2, 1), (3, 1)]
    analysis = analyse("a == 2 and b == 0", "permuted", concepts="a:4,b", support=seen)
    assert (analysis.shortcuts, analysis.collect.worlds[0]) == (17, (3, 0))
    assert analysis.collect.shortcuts_left[0] == 11
