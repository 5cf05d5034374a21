"""Published counts, closed forms and the paper's examples."""

import gc
import json
import random
from collections import Counter
from fractions import Fraction
from math import factorial

import pytest

from nesy import LimitError, NesyError, Program, analyse
from nesy.logic import FAMILIES, census, factorises
from tests.strategies import all_worlds, program_of


def chain(operator, count):
    return f" {operator} ".join(f"c{i}" for i in range(count))


NO, YES, WEAKLY = (False, False), (True, True), (True, False)


@pytest.mark.parametrize(
    ("text", "options", "family", "count", "verdict", "labels"),
    [
        ("xor", {}, "shared", 2, NO, 1),
        ("xor", {}, "separate", 2, NO, None),
        ("xor", {}, "permuted", 4, NO, None),
        ("xor", {}, "any", 16, NO, None),
        ("traffic-lights", {}, "shared", 1, YES, 0),
        ("traffic-lights", {}, "separate", 1, YES, 0),
        ("traffic-lights", {}, "permuted", 2, NO, None),
        ("traffic-lights", {}, "any", 27, NO, None),
        ("a", {"concepts": "a,b"}, "shared", 1, YES, 0),
        ("a", {"concepts": "a,b"}, "separate", 4, YES, 2),
        ("a", {"concepts": "a,b,c"}, "separate", 16, WEAKLY, 4),
        ("a", {"concepts": "a,b,c"}, "permuted", 28, None, None),
        ("a xor b xor c", {}, "shared", 1, None, None),
        ("a xor b xor c", {}, "separate", 4, None, None),
        ("a xor b xor c", {}, "permuted", 24, None, None),
        ("(a + b) % 3", {"values": 3}, "shared", 1, None, None),
        ("(a + b) % 3", {"values": 3}, "separate", 3, None, None),
        ("(a + b) % 3", {"values": 3}, "permuted", 6, None, None),
        ("(a + b) % 2", {"values": 4}, "shared", 32, None, 4),
        ("(a + b) % 2", {"values": 4}, "separate", 512, None, 8),
        ("(a + b) % 2", {"values": 4}, "permuted", 1024, None, None),
        ("mnist-half", {}, "shared", 3, NO, 1),
        ("mnist-even-odd", {}, "shared", 36, None, None),
        ("mnist-addition", {}, "shared", 1, YES, 0),
        ("(a + b) % 2", {"values": 10}, "shared", 2 * 5**10, NO, 10),
        ("a == b", {"values": 8}, "shared", factorial(8), NO, 7),
        ("c0 and c1", {"concepts": chain(",", 30)}, "separate", 4**28, WEAKLY, 56),
    ],
)
def test_known_counts_and_verdicts(text, options, family, count, verdict, labels):
    analysis = analyse(text, family, **options)
    assert (analysis.remappings, analysis.shortcuts, analysis.exact) == (count, count - 1, True)
    assert verdict in (None, (analysis.weakly_aware, analysis.completely_aware))
    assert labels in (None, analysis.labels_needed)


@pytest.mark.parametrize(
    ("text", "values", "family", "count"),
    [
        *((chain("xor", k), 2, "permuted", factorial(k) * 2 ** (k - 1)) for k in (4, 5, 6, 10, 30)),
        (chain("xor", 40), 2, "separate", 2**39),
        (chain("+", 20) + " > 10", 2, "permuted", factorial(20)),
        ("a == b", 12, "separate", factorial(12)),
        ("a == b", 9, "permuted", 2 * factorial(9)),
        (f"({chain('+', 5)}) % 7", 7, "separate", 7**4),
        ("a and b or c and d or e and f or g and h", 2, "permuted", factorial(4) * 2**4),
    ],
)
def test_closed_forms_and_that_samples_keep_labels(text, values, family, count):
    analysis = analyse(text, family, values=values, count_only=True)
    assert (analysis.remappings, analysis.exact) == (count, True)
    program, rng = analysis.program, random.Random(0)
    for remapping in analysis.sample(10):
        for _ in range(20):
            world = [rng.randrange(size) for size in program.sizes]
            assert program(*remapping(*world)) == program(*world)


def test_the_remappings_of_mnist_half():
    found = {(*r(2, 3), r(2, 4)[1]) for r in analyse("mnist-half")}
    assert found == {(2, 3, 4), (3, 2, 3), (4, 1, 2)}


@pytest.mark.parametrize(
    ("task", "worlds", "seen"),
    [
        ("mnist-half", 25, 7),
        ("mnist-even-odd", 100, 16),
        ("mnmath", 10**8, 10**8),
        ("driving", 64, 36),
    ],
)
def test_named_tasks_have_their_supports(task, worlds, seen):
    assert (Program(task).world_count, Program(task).support_size) == (worlds, seen)


def test_example_4_7():
    analysis = analyse("xor")
    assert analysis.confusion_set((0, 1)) == [(0, 1), (1, 0)]
    assert analysis.mixture((0, 1), [0.7, 0.3]) == {
        (0, 1): Fraction(7, 10),
        (1, 0): Fraction(3, 10),
    }
    assert not factorises(analysis.mixture((0, 1), [0.7, 0.3]))


def test_example_4_8_with_given_remappings():
    analysis = analyse("a", concepts="a,b", remappings=[{}, lambda a, b: (a, 1 - b)])
    assert (analysis.remappings, analysis.weakly_aware, analysis.completely_aware) == (
        2,
        True,
        True,
    )
    assert factorises(analysis.mixture((1, 0), [1, 9]))


def test_a_witness_may_need_unequal_weights():
    # The five images of (0,0,0) cover a product, but one of the four corners is there twice.
    moves = [{(0, 0, 0): (0, b, c)} for b in (0, 1) for c in (0, 1)] + [{(1, 0, 0): (1, 0, 1)}]
    analysis = analyse("a", concepts="a,b,c", support=["000", "100"], remappings=moves)
    assert not factorises(analysis.mixture((0, 0, 0)))
    assert analysis.weakly_aware is True
    assert min(analysis.weak.witness) > 0
    assert all(
        factorises(analysis.mixture(w, analysis.weak.witness)) for w in [(0, 0, 0), (1, 0, 0)]
    )


def test_passing_the_necessary_condition_is_not_a_yes():
    # Each world wants the product of one opposite pair of weights to equal that of the other, and
    # the fifth remapping joins a different corner in each. No positive weights satisfy both.
    corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
    pairs = [*zip(corners, corners, strict=True), ((0, 0), (0, 1))]
    moves = [{(0, 0, 0): (0, *one), (1, 0, 0): (1, *other)} for one, other in pairs]
    analysis = analyse("a", concepts="a,b,c", support=["000", "100"], remappings=moves)
    assert (analysis.weakly_aware, analysis.completely_aware) == (None, False)


def test_a_given_remapping_must_keep_the_labels():
    with pytest.raises(NesyError, match=r"remapping 2 fails on the world \(0, 0\)"):
        analyse("xor", remappings=[{}, lambda a, b: (a, 1 - b)])


def test_the_census_of_three_bits():
    every_bit, fewer = census(3, "separate")
    assert (every_bit.programs, every_bit.not_aware, every_bit.no_shortcuts) == (218, 34, 184)
    assert (fewer.programs, fewer.completely_aware + fewer.only_weakly_aware) == (36, 30)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_census_equals_one_analysis_of_each_program(family):
    worlds, found = all_worlds((2, 2, 2)), Counter()
    for labels in all_worlds([2] * 8)[1:-1]:
        analysis = analyse(program_of((2, 2, 2), dict(zip(worlds, labels, strict=True))), family)
        found[analysis.weakly_aware if analysis.shortcuts else "none"] += 1
    tallies = census(3, family)
    assert found["none"] == sum(tally.no_shortcuts for tally in tallies)
    assert found[False] == sum(tally.not_aware for tally in tallies)


@pytest.mark.parametrize("family", ["shared", "separate", "permuted"])
def test_a_search_cut_short_at_any_point_gives_a_true_lower_bound(family, monkeypatch):
    program = Program("(a + b) % 3 == c % 2", values=4, support="a != c")
    whole = analyse(program, family)
    everything = set(map(str, whole))
    outcomes = set()
    for ticks in (int(1.5**power) for power in range(26)):
        now = iter(range(10**9))
        monkeypatch.setattr("nesy.logic.analysis.clock.time.monotonic", now.__next__)
        cut = analyse(program, family, time_limit=ticks)
        monkeypatch.undo()
        cut.found.clock.limit = 30
        listed = list(map(str, cut))
        assert len(set(listed)) == len(listed) == cut.remappings
        assert set(listed) <= everything
        assert not cut.exact or cut.remappings == whole.remappings
        assert cut.weakly_aware in (None, whole.weakly_aware)
        assert cut.completely_aware in (None, whole.completely_aware)
        assert cut.labels_needed >= whole.labels_needed
        assert cut.exact or "at least" in repr(cut) or "unknown" in repr(cut)
        outcomes.add(cut.exact)
    assert outcomes == {False, True}


def test_a_count_too_long_to_write_is_a_bound_with_its_formula():
    analysis = analyse(chain("xor", 40), "any", count_only=True)
    data = json.loads(json.dumps(analysis.to_dict()))
    assert (data["exact"], data["remappings_formula"]) == (False, f"{2**39}^{2**40}")
    with pytest.raises(LimitError):
        analysis.sample()


def test_names_stay_text_in_html():
    program = Program(lambda a, b: a ^ b, concepts=["<img src=x>", "b&c"])
    html = analyse(program, "separate")._repr_html_()
    assert "<img" not in html
    assert "&lt;img src=x&gt;" in html
    assert "&lt;lambda&gt;" in html


def test_the_headline_claims_no_more_than_was_asked():
    narrow = repr(analyse("a + b", values=3, support=[(0, 0)]))
    assert "fix the concepts on the seen worlds" in narrow
    assert "a=1, a=2, b=1, b=2" in narrow
    assert repr(analyse("xor", remappings=[{}])).startswith(
        "xor has no shortcuts in the given set."
    )
    assert "lacks the identity" in repr(analyse("xor", remappings=[lambda a, b: (1 - a, 1 - b)]))


@pytest.mark.parametrize("was_on", [True, False])
@pytest.mark.parametrize("time_limit", [1e-9, 30])
def test_an_analysis_leaves_the_collector_as_it_was(was_on, time_limit):
    (gc.enable if was_on else gc.disable)()
    try:
        analyse("(a + b) % 3", "separate", values=4, time_limit=time_limit)
        assert gc.isenabled() == was_on
    finally:
        gc.enable()


def test_under_any_a_labelled_value_must_be_shown_beside_the_others():
    def advice(family):
        return " ".join(repr(analyse("max(a,b) + c", family, values=3)).split())

    assert "b=2, each beside every seen combination of the other concepts. That" in advice("any")
    assert "beside" not in repr(analyse("xor", "separate"))
