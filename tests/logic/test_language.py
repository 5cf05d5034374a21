import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nesy import LimitError, NesyError, Program
from nesy.logic import limits
from tests.strategies import all_worlds

numbers = st.recursive(
    st.sampled_from(["a", "b", "c", "0", "1", "2", "7", "True"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "//", "%"]), inner).map(" ".join),
        st.tuples(inner, st.sampled_from(["<", "<=", "==", "!=", ">", ">="]), inner).map(" ".join),
        st.builds("({} < {} and {} == {})".format, inner, inner, inner, inner),
        st.builds("(not {} > 0 or {} != {})".format, inner, inner, inner),
        st.builds("({} if {} > 1 else {})".format, inner, inner, inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds("{}({})".format, st.sampled_from(["abs", "-", ""]), inner),
    ),
    max_leaves=12,
)


@given(numbers)
def test_arithmetic_means_what_it_means_in_python(text):
    worlds = all_worlds((2, 3, 4))
    try:
        expected = {w: eval(text, dict(zip("abc", w, strict=True))) for w in worlds}
    except ZeroDivisionError:
        with pytest.raises(NesyError, match="division by zero when a="):
            Program(text, concepts="a,b:3,c:4")
    else:
        assert Program(text, concepts="a,b:3,c:4").truth_table() == expected


@pytest.mark.parametrize(
    ("spellings", "meaning"),
    [
        (["not a", "~a", "!a", "¬a", "NOT a", "Not(a)"], lambda a, b, c: not a),
        (["a and b", "a&b", "a ∧ b", "a AND b", "And(a, b)"], lambda a, b, c: a and b),
        (["a xor b ^ c", "a ⊕ b Xor c", "Xor(a, b, c)"], lambda a, b, c: (a + b + c) % 2),
        (["a or b", "a|b", "a ∨ b", "Or(a, b)", "a Or (b)"], lambda a, b, c: a or b),
        (["a -> b", "a→b", "a->b", "Implies(a, b)"], lambda a, b, c: not a or b),
        (["a <-> b", "a↔b", "Equivalent(a, b)"], lambda a, b, c: a == b),
        (["a or b xor c", "a | b ^ c"], lambda a, b, c: a or (b != c)),
        (["a xor b and c"], lambda a, b, c: a != (b and c)),
        (["a -> b -> c", "a and b -> c"], lambda a, b, c: not (a and b) or c),
        (["a -> b <-> c"], lambda a, b, c: (not a or b) == c),
        (["a == 1 & b == 0", "a & ~b == 1"], lambda a, b, c: a and not b),
        (["Or(And(a, b), Not(c))"], lambda a, b, c: (a and b) or not c),
        (["Not(a) + Not(b)"], lambda a, b, c: 2 - a - b),
        (["(a + b, c)", "a + b, c"], lambda a, b, c: (a + b, c)),
    ],
)
def test_spellings_and_precedence(spellings, meaning):
    expected = {world: meaning(*world) for world in all_worlds((2, 2, 2))}
    for text in spellings:
        assert Program(text, concepts="a,b,c").truth_table() == expected, text


def test_names_may_begin_with_a_keyword_and_sort_naturally():
    program = Program("c10 + c2 + nothing + orange + iffy + größe")
    assert program.names == ("c2", "c10", "größe", "iffy", "nothing", "orange")


@pytest.mark.parametrize(
    ("text", "options", "message", "column"),
    [
        ("a xor", {}, "ends early", 6),
        ("(a or b", {}, "never closed", 8),
        ("a = b", {}, "Did you mean  == ?", 3),
        ("a && b", {}, "Did you mean  and ?", 3),
        ("a / b", {}, "Did you mean  // ?", 3),
        ("a b", {}, "operator missing", 3),
        ("a and b", {"concepts": "a,b:10"}, "Did you mean  a and b > 0 ?", 7),
        ("not a + b", {}, "a + b can be 2", 5),
        ("a + 1 // b", {}, "division by zero when a=0, b=0", 7),
        ("left + rigth", {"concepts": "left,right"}, "Did you mean 'right'?", 8),
        ("mix(a, b)", {}, "unknown function 'mix'", 1),
        ("abs(a, b)", {}, "abs takes 1 argument", 1),
        ("(a, b) + 1", {}, "a tuple can be a label", 1),
        ("__import__('os')", {}, "syntax error", 12),
    ],
)
def test_errors_point_at_their_place(text, options, message, column):
    with pytest.raises(NesyError, match=re.escape(message)) as caught:
        Program(text, **options)
    lines = str(caught.value).splitlines()
    assert lines[1:3] == [f"    {text}", " " * (3 + column) + "^"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a + " * limits.EXPRESSION_LENGTH + "a", {}),
        ("(" * 5000 + "a" + ")" * 5000, {}),
        ("~" * 5000 + "a", {}),
        ("a + " + "9" * 5000, {}),
        ("a" + " * 99999" * 10, {}),
        (" + ".join(f"c{i}" for i in range(limits.CONCEPTS + 1)), {}),
        ("a + b", {"values": 10**9}),
        ("a + 100*b + 10000*c + 1000000*d", {"values": 100}),
    ],
    ids=range(8),
)
def test_past_a_limit_is_refused(text, options):
    with pytest.raises(LimitError, match="limit"):
        Program(text, **options)
