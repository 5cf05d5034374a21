"""Rules that are not exact, and joint shortcuts, against their definitions."""

import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nesy import NesyError, Program, analyse
from tests import enumerator
from tests.strategies import all_worlds, noisy_tables, program_of, tables

NOISY_XOR = "concept a, b\nchance slip = 0.1\nlabel = a xor b xor slip"
PROBLOG = """nn(net, [X], Y, [0, 1]) :: bit(X, Y).
0.1 :: noise.
differ(A, B) :- bit(A, X), bit(B, Y), X \\= Y.
out(A, B) :- differ(A, B), \\+ noise.
out(A, B) :- \\+ differ(A, B), noise.
"""


def distributions(program):
    return {world: pytest.approx(program.probabilities(*world)) for world in program.worlds()}


def written(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text)
    return Program(tmp_path / name, **options)


def test_every_way_to_write_a_noisy_xor_is_one_program(tmp_path):
    rows = [(a, b, *((0.1, 0.9) if a != b else (0.9, 0.1))) for a, b in all_worlds((2, 2))]
    body = "\n".join(",".join(map(str, row)) for row in rows)
    programs = [
        Program(NOISY_XOR),
        Program("chance slip = 1/10; label = a xor b xor slip"),
        Program("a xor b").with_label_noise(0.1),
        Program(lambda a, b: {a ^ b: 0.9, 1 - (a ^ b): 1 - 0.9}),
        written(tmp_path, "x.pl", PROBLOG, query="out(a,b)"),
        *(
            written(tmp_path, "x.csv", f"a,b,{heading}\n{body}")
            for heading in ("p(0),p(1)", "P(label=0),P(label=1)", "p_0,p_1", "0,1")
        ),
        written(tmp_path, "y.csv", f"a,b,p_0,p_1\n{body}".replace(",", ";").replace(".", ",")),
    ]
    for program in programs:
        assert program.names == ("a", "b")
        assert distributions(program) == {(a, b): {0: p, 1: q} for a, b, p, q in rows}
        assert analyse(program).shortcuts == 1
        assert Program.from_dict(program.to_dict()) == program != Program("a xor b")
    assert programs[0] == programs[3] == programs[4] == programs[5]


def test_problog_facts_stay_concepts_with_no_neural_predicate(tmp_path):
    program = written(tmp_path, "x.pl", "0.1::a. 0.2::b. both :- a, b. query(both).")
    assert (program.names, program.noisy) == (("a", "b"), False)


def test_a_problog_disjunction_is_a_chance(tmp_path):
    text = """nn(net, [X], Y, [0, 1, 2]) :: digit(X, Y).
    0.7::shift(0); 0.2::shift(1).
    out(A, Z) :- digit(A, X), shift(S), Z is X + S."""
    program = written(tmp_path, "x.pl", text, query="out(a, Z)")
    assert program.probabilities(2) == pytest.approx({2: 0.7, 3: 0.2, "no answer": 0.1})


def test_a_chance_for_each_of_forty_concepts_has_a_closed_form():
    chances = "".join(f"chance s{i} = 0.01\n" for i in range(40))
    label = " xor ".join(f"(c{i} and s{i})" for i in range(40))
    program = Program(f"{chances}label = {label}")
    for ones in (0, 7, 40):
        even = program.probabilities(*[1] * ones, *[0] * (40 - ones))[0]
        assert even == pytest.approx((1 + 0.98**ones) / 2)


@given(st.lists(st.sampled_from(["a", "b", "c", "s", "t"]), min_size=2, max_size=5), st.data())
@settings(max_examples=40)
def test_chances_are_summed_out(names, data):
    text = names[0]
    for name in names[1:]:
        text = f"({text} {data.draw(st.sampled_from('+-*'))} {name})"
    program = Program(f"concept a: 3, b, c\nchance s = 0.3\nchance t = .5, .2, .3\nlabel = {text}")
    for world in program.worlds():
        expected = {}
        for (s, p), (t, q) in product(enumerate([0.7, 0.3]), enumerate([0.5, 0.2, 0.3])):
            label = eval(text, dict(zip("abcst", (*world, s, t), strict=True)))
            expected[label] = expected.get(label, 0) + p * q
        assert program.probabilities(*world) == pytest.approx(expected)


@pytest.mark.parametrize("family", ["shared", "separate", "permuted", "any"])
@given(noisy_tables(st.lists(st.integers(2, 3), min_size=2, max_size=2)), st.data())
@settings(max_examples=25)
def test_a_remapping_keeps_every_probability(family, drawn, data):
    sizes, table = drawn
    support = sorted(data.draw(st.sets(st.sampled_from(list(table)), min_size=1, max_size=5)))
    expected = enumerator.remappings(sizes, table, support, family)
    assert analyse(program_of(sizes, table, support=support), family).remappings == len(expected)


def test_a_near_shortcut_is_named():
    program = Program(lambda a, b: {1: (p := [[0.1, 0.9], [0.88, 0.12]][a][b]), 0: 1 - p})
    analysis = analyse(program)
    assert (analysis.shortcuts, analysis.to_dict()["keeping_likeliest"]) == (0, 1)
    for each in (analysis, analyse(analysis.program, count_only=True)):
        assert "has 1 near shortcut (a, b: 0→1, 1→0) and no exact one" in each.to_dict()["verdict"]
    graded_and = Program(lambda a, b: {1: (p := 0.1 + 0.1 * a + 0.6 * a * b), 0: 1 - p})
    assert "has no shortcuts: the labels fix" in repr(analyse(graded_and, count_only=True))
    assert "differ by 0.02" in " ".join(repr(analysis).split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chance s = 0.5, 0.4\nlabel = a + s", "sum to 0.9"),
        ("chance s = 10\nlabel = a xor s", "from 0 to 1"),
        ("chance s = 0,1\nlabel = a xor s", "Write decimals"),
        ("chance s = 10%\nlabel = a xor s", "Write a chance as"),
        ("chance s = 1/0\nlabel = a xor s", "from 0 to 1"),
        ("chance s = 0.1\nlabel = a xor s\nsupport = s or a", "cannot use the chance s"),
        ("concept s\nchance s = 0.1\nlabel = s", "s is a concept already"),
        ("a + 0.5", "Numbers are whole"),
        ("concept a, b", "--learned"),
    ],
)
def test_bad_chances_are_refused(text, message):
    with pytest.raises(NesyError, match=message):
        Program(text)


def test_bad_probabilities_are_refused(tmp_path):
    with pytest.raises(NesyError, match=r"line 3: the probabilities sum to 1\.2"):
        written(tmp_path, "x.csv", "a,p_no,p_yes\n0,0.5,0.5\n1,0.7,0.5")
    with pytest.raises(NesyError, match=r"sum to 1\.3"):
        written(
            tmp_path,
            "x.pl",
            PROBLOG.replace("0.1 :: noise", "0.6::noise; 0.7::calm"),
            query="out(a,b)",
        )
    with pytest.raises(NesyError, match=r"under 0\.5"):
        Program("xor").with_label_noise(0.5)


def test_a_concept_may_be_named_chance_and_an_unused_one_is_noted():
    assert Program("chance xor b").names == ("b", "chance")
    assert Program("concept chance, b\nlabel = chance and b").names == ("chance", "b")
    assert Program("chance s = 0.1; label = a or b").notes == ("Nothing uses the definition of s.",)


@pytest.mark.parametrize(
    ("text", "values", "family", "count"),
    [
        ("xor", None, "shared", 0),
        ("a + b", 5, "shared", 0),
        ("(a + b) % 2", 4, "shared", 3),
        ("(a + b) % 2", 4, "separate", 15),
        ("(a + b) % 2", 10, "shared", 2703),
        ("mnist-half", None, "shared", 16),
        ("mnist-half", None, "separate", 280),
        ("mnist-even-odd", None, "shared", 19008),
        ("xor", None, "any", 3),
    ],
)
def test_known_counts_of_joint_shortcuts(text, values, family, count):
    analysis = analyse(text, family, values=values, learned=True)
    assert (analysis.shortcuts, analysis.exact) == (count, True)


@pytest.mark.parametrize("family", ["shared", "typed", "separate", "inputs", "any"])
@given(st.data())
@settings(max_examples=40)
def test_joint_shortcuts_against_the_enumerator(family, data):
    shapes = st.lists(st.integers(2, 4), min_size=1, max_size=3).filter(lambda s: math.prod(s) < 20)
    shapes = st.just([2, 2, 3]) if family == "inputs" else shapes
    sizes, table = data.draw(tables(shapes) | noisy_tables(shapes))
    worlds = st.sets(
        st.sampled_from(list(table)), min_size=1, max_size=6 if family == "any" else 12
    )
    support = sorted(data.draw(worlds if family == "any" else worlds | st.just(table)))
    inputs = {"inputs": {"x": ["a", "b"], "y": ["c"]}} if family == "inputs" else {}
    analysis = analyse(program_of(sizes, table, support=support, **inputs), family, learned=True)
    expected = enumerator.merges(sizes, table, support, family, inputs=[(0, 1), (2,)])
    assert analysis.remappings == len(expected)
    listed = [tuple(map(remapping.apply, support)) for remapping in analysis]
    assert sorted(listed) == sorted(expected)
    if family in ("shared", "separate"):
        ends = {
            (None if family == "shared" else "abc"[i], value)
            for images in expected
            for world, image in zip(support, images, strict=True)
            for i, pair in enumerate(zip(world, image, strict=True))
            for value in pair
            if pair[0] != pair[1]
        }
        assert set(analysis.labels.values) == ends


def test_a_count_that_is_cut_short_is_a_lower_bound():
    analysis = analyse("mnist-even-odd", "separate", learned=True, time_limit=0.2)
    assert not analysis.exact
    assert "at least" in repr(analysis)
    assert not analysis.labels.smallest
