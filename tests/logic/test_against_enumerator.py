"""Seeded random programs, supports and families, against the brute-force definitions."""

import random
from collections import Counter
from functools import cache, partial
from itertools import combinations
from math import prod
from types import SimpleNamespace

import pytest
from hypothesis import given
from scipy.stats import chisquare

from nesy import Program, analyse
from nesy.logic import FAMILIES, cover, prime_implicants
from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.hitting import smallest_hitting_set
from nesy.logic.analysis.remappings.searched import Searched
from nesy.logic.analysis.search.sweep import Sweep
from nesy.logic.diagrams.bits import mask_of
from nesy.logic.diagrams.regrouping import regroup
from tests import enumerator
from tests.strategies import all_worlds, program_of, tables

SHAPES = [(2,), (3,), (2, 2), (2, 2), (3, 3), (2, 3), (3, 2), (2, 2, 2), (2, 2, 2), (2, 3, 2)]
WIDER = {
    "shared": [(4, 4), (5, 5), (3, 3, 3), (2,) * 4],
    "separate": [(2,) * 4],
    "permuted": [(2,) * 4],
}


# Each concept's type, whose name ends in its size, and the concepts of each input.
DECLARED = [
    (["p2", "p2"], [(0, 1)]),
    (["p2", "q2", "p2"], [(0, 1), (2,)]),
    (["p3", "q3"], [(0,), (1,)]),
    (["p3", "p3", "q2"], [(0,), (1,), (2,)]),
    (["p4", "p4"], [(0,), (1,)]),
    (["p2", "q2", "q2", "p2"], [(0, 1), (2, 3)]),
    (["p2", "p2", "p2", "p2"], [(0, 2), (1, 3)]),
    (["p2", "q2", "p2", "q2"], [(0, 1), (2, 3)]),
]


def declared_case(rng, family):
    """Sizes, a table, a support, and the declarations for the enumerator and for `Program`."""
    if family not in ("typed", "inputs") or rng.random() < 0.1:
        return *random_case(rng, family), {}, {}
    types, inputs = rng.choice(DECLARED)
    ours = {
        "concepts": dict(zip("abcd", types, strict=False)),
        "types": {name: range(int(name[1])) for name in types},
        "inputs": {f"x{group[0]}": ["abcd"[i] for i in group] for group in inputs},
    }
    sizes = tuple(int(name[1]) for name in types)
    return *random_case(rng, family, sizes), {"types": types, "inputs": inputs}, ours


def random_case(rng, family, sizes=None):
    sizes = sizes or rng.choice(SHAPES + WIDER.get(family, []))
    worlds = all_worlds(sizes)
    # Random tables rarely have symmetries, so most labels depend on a coarse view of the world.
    used = [i for i in range(len(sizes)) if rng.random() < 0.8]
    view = rng.choice(
        [tuple, tuple, sum, lambda w: sum(w) % 2, lambda w: sum(w) % 3, lambda w: len(set(w))]
    )
    labels, count = {}, rng.choice([2, 2, 3, 9])
    table = {w: labels.setdefault(view([w[i] for i in used]), rng.randrange(count)) for w in worlds}
    size = rng.choice(
        [len(worlds), rng.randint(1, len(worlds)), rng.randint(1, min(4, len(worlds)))]
    )
    support = sorted(rng.sample(worlds, size))
    while family == "any" and prod(Counter(table.values())[table[c]] for c in support) > 500:
        support.pop()
    return sizes, table, support


@pytest.fixture(params=["listing", pytest.param("search", marks=pytest.mark.slow)])
def method(request, monkeypatch):
    """Small cases are answered from a list. Run them through the search for large ones as well."""
    if request.param == "search":
        for module in ("remappings.searched", "awareness", "data_acquisition"):
            monkeypatch.setattr(f"nesy.logic.analysis.{module}.FEW", 0)


@cache
def by_brute_force(family, seed):
    """Several tests put the same case to the analyser, each through another of its paths."""
    sizes, table, support, declared, _ = declared_case(random.Random(seed), family)
    describe = enumerator.remappings if family == "any" else enumerator.descriptions
    ways = describe(sizes, table, support, family, **declared)
    found = sorted(set(ways))
    pin = cache(partial(enumerator.pin, sizes=sizes, family=family, **declared))
    return SimpleNamespace(
        remappings=found,
        maps=len(ways),
        uniform=[enumerator.mixture(found, n, [1] * len(found)) for n in range(len(support))],
        completely_aware=enumerator.completely_aware(found),
        pin=pin,
        moves={enumerator.moved(images, support, pin) for images in found} - {frozenset()},
        labels_needed=enumerator.labels_needed(found, support, pin),
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_the_whole_analysis(family, method, cases=120, first=0):
    for seed in range(first, first + cases):
        sizes, table, support, _, ours = declared_case(random.Random(seed), family)
        expected = by_brute_force(family, seed)
        analysis = analyse(program_of(sizes, table, support=support, **ours), family)
        listed = [tuple(remapping(*c) for c in support) for remapping in analysis]

        assert (analysis.remappings, analysis.exact) == (len(expected.remappings), True), seed
        assert sorted(listed) == expected.remappings, seed
        assert listed[0] == tuple(support)
        assert [analysis.mixture(c) for c in support] == expected.uniform, seed
        assert analysis.completely_aware == expected.completely_aware, seed
        check_weak_verdict(analysis.weak, listed, support, expected.uniform)

        pins = {expected.pin(name and "abcd".index(name), v) for name, v in analysis.labels.values}
        assert all(moved & pins for moved in expected.moves), seed
        assert analysis.labels_needed == expected.labels_needed, seed
        assert family == "any" or analysis.maps == expected.maps, seed
        assert analysis.labels.smallest


@pytest.mark.parametrize("family", ["shared", "typed", "inputs"])
@pytest.mark.slow
def test_sifting_a_sample_of_the_support(family, monkeypatch):
    monkeypatch.setattr("nesy.logic.analysis.remappings.searched.LARGE_SUPPORT", 0)
    monkeypatch.setattr("nesy.logic.analysis.search.solving._SAMPLE", 3)
    test_the_whole_analysis(family, None, cases=60)


@pytest.mark.parametrize("family", ["separate", "permuted"])
@pytest.mark.slow
def test_sweeping_a_list_of_worlds(family, method, monkeypatch):
    sweeps = []
    monkeypatch.setattr("nesy.logic.analysis.remappings.searched.SCATTERED_SUPPORT", 0)
    monkeypatch.setattr(Sweep, "_build", lambda *a, build=Sweep._build: sweeps.append(build(*a)))
    test_the_whole_analysis(family, None, cases=80)
    assert len(sweeps) > 20


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_another_order_of_layers(family, monkeypatch):
    def reversed_order(program):
        order = tuple(reversed(range(len(program.sizes))))
        diagram = regroup(program.compact, [(i,) for i in order])
        return order, diagram.with_leaves_sorted(program.index)

    monkeypatch.setattr(Program, "smallest", property(reversed_order))
    monkeypatch.setattr("nesy.logic.analysis.remappings.searched.FEW", 0)
    test_the_whole_analysis(family, None, cases=40, first=500)


@pytest.mark.parametrize("family", ["shared", "typed", "separate", "permuted", "inputs"])
@pytest.mark.slow
def test_a_bound_holds_every_symmetry_and_only_remappings(family, monkeypatch):
    def only_with_every_world(self, searches=Searched._searches):
        return () if self.program.partial else searches(self)

    monkeypatch.setattr(Searched, "_searches", only_with_every_world)
    for seed in range(60):
        sizes, table, support, declared, ours = declared_case(random.Random(seed), family)
        found = analyse(program_of(sizes, table, support=support, **ours), family).found
        listed = [tuple(remapping(*c) for c in support) for remapping in found]
        whole = enumerator.remappings(sizes, table, list(table), family, **declared)
        places = [list(table).index(c) for c in support]
        symmetries = {tuple(images[place] for place in places) for images in whole}
        assert len(set(listed)) == len(listed) == found.count >= len(symmetries), seed
        assert set(listed) <= enumerator.remappings(sizes, table, support, family, **declared), seed


def check_weak_verdict(verdict, listed, support, uniform):
    if verdict.holds and verdict.witness == "uniform":
        assert all(map(enumerator.factorises, uniform))
    elif verdict.holds:
        weights = verdict.witness
        assert min(weights) > 0
        mixtures = (enumerator.mixture(listed, n, weights) for n in range(len(support)))
        assert all(map(enumerator.factorises, mixtures))
    elif verdict.holds is False:
        images, (missing,) = uniform[support.index(verdict.world)], verdict.evidence
        assert missing not in images
        assert all(any(w[i] == value for w in images) for i, value in enumerate(missing))
    else:
        assert not all(map(enumerator.factorises, uniform))
        assert all(len(u) == prod(len(set(v)) for v in zip(*u, strict=True)) for u in uniform)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["shared", "typed", "separate", "permuted", "inputs"])
def test_the_worlds_to_collect(family, method):
    proved = 0
    for seed in range(150):
        sizes, table, support, declared, ours = declared_case(random.Random(seed), family)
        unseen = sorted(set(table) - set(support))
        if not 0 < len(unseen) <= 5 or len(table) > (16 if declared else 9):
            continue

        def left(worlds, case=(sizes, table), support=support, declared=declared):
            return len(enumerator.remappings(*case, [*support, *worlds], family, **declared)) - 1

        plan = analyse(program_of(sizes, table, support=support, **ours), family).collect
        steps = [left(plan.worlds[:n]) for n in range(len(plan.worlds) + 1)]
        assert list(plan.shortcuts_left) == steps[1:], seed
        assert all(left([world]) == steps[0] - removed for world, removed in plan.best_alone), seed
        if plan.smallest:
            options = (c for n in range(len(unseen) + 1) for c in combinations(unseen, n))
            assert (steps[-1], len(plan.worlds)) == min((left(c), len(c)) for c in options), seed
            proved += bool(plan.worlds)
    assert proved > 0


@given(tables())
def test_prime_implicants_and_their_covers(case):
    sizes, table = case
    program = program_of(sizes, table)
    for label in program.labels:
        primes = prime_implicants(program, label)
        found = {frozenset((program.names.index(n), v) for n, v in p.items()) for p in primes}
        assert found == enumerator.prime_implicants(sizes, table, label)
        assert {w for p in primes for w in cover(program, p)} == set(program.worlds(label))


@pytest.mark.parametrize(
    ("text", "values", "family"),
    [("a == b", 4, "shared"), ("a xor b xor c", 2, "permuted"), ("a or b", 2, "any")],
)
@pytest.mark.slow
def test_samples_are_uniform(text, values, family):
    analysis = analyse(text, family, values=values, count_only=True)
    tally = Counter(map(str, analysis.sample(2000, seed=0)))
    assert set(tally) == set(map(str, analysis))
    assert chisquare(list(tally.values())).pvalue > 0.001


def test_hitting_sets_are_smallest():
    for seed in range(200):
        rng = random.Random(seed)
        sets = [mask_of(rng.sample(range(9), rng.randint(1, 4))) for _ in range(rng.randint(0, 14))]
        hitting = [chosen for chosen in range(2**9) if all(one & chosen for one in sets)]
        found = smallest_hitting_set(sets, Clock(10))
        assert found in hitting
        assert found.bit_count() == min(map(int.bit_count, hitting))
