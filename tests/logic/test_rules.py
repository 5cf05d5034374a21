"""Rules against the same β in plain Python, SymPy's spelling against SymPy, and bad rules."""

import pickle
import random
import re
from contextlib import suppress
from itertools import product

import pytest
import sympy

from nesy import LimitError, NesyError, Program, analyse

RULES = """\
type shape = circle, square, triangle
type colour = red, green, blue

input first  = s1: shape, c1: colour     # one image carries both concepts
input second = s2: shape, c2: colour
concept warning                          # a bit, with an input of its own

alike(x, y) = x == y
twins = alike(s1, s2) and alike(c1, c2)
label = twins and s1 != circle or warning
support = not (c1 == red and c2 == red)  # optional
"""
DECLARED = {
    "concepts": "s1:shape,c1:colour,s2:shape,c2:colour,warning",
    "types": {"shape": ["circle", "square", "triangle"], "colour": ["red", "green", "blue"]},
    "inputs": {"first": ["s1", "c1"], "second": ["s2", "c2"]},
}


def test_rules_a_file_and_python_declare_the_same(tmp_path):
    def beta(s1, c1, s2, c2, warning):
        return ((s1, c1) == (s2, c2) and s1 != "circle") or warning

    program = Program(RULES)
    (tmp_path / "twins.NESY").write_text(RULES.replace("\n", "\r\n"), encoding="utf-8-sig")
    seen = "c1 != red or c2 != red"
    for same in (
        Program(beta, **DECLARED, support=lambda c1, c2: (c1, c2) != ("red", "red")),
        Program("(s1, c1) == (s2, c2) and s1 != circle or warning", **DECLARED, support=seen),
        Program(beta, concepts=RULES.partition("alike")[0], support=seen),
        Program(tmp_path / "twins.NESY"),
        Program(re.sub("#.*", "", RULES).replace("\n", ";")),
        Program("\n".join(reversed(RULES.splitlines()[6:])) + "\n" + RULES.partition("alike")[0]),
        Program.from_dict(program.to_dict()),
        pickle.loads(pickle.dumps(program)),
    ):
        assert same == program
    assert program != Program(RULES.replace("circle", "disc"))
    assert program("square", "blue", 1, 2, 0) == 1
    assert (program.support_size, program.inputs["second"]) == (144, (2, 3))


def test_the_family_follows_what_is_declared():
    types = "type t = x, y\n"
    for text, family in (
        (RULES, "inputs"),
        (types + "concept a, b: t\nlabel = a == b", "typed"),
        ("both = a and b; label = both or c", "shared"),
    ):
        assert analyse(text, count_only=True).family == family
    assert "use the family typed" in " ".join(repr(analyse("a > b", concepts="a:3,b")).split())
    assert "typed" not in repr(analyse("a > b", values=3))


def test_a_report_names_the_values():
    text = "type shape = circle, square, triangle; concept a, b: shape; label = a == b == circle"
    analysis = analyse(text)
    assert {str(r) for r in analysis} >= {"a, b: square→triangle"}
    assert "a=square, a=triangle" in " ".join(repr(analysis).split())
    assert "(square,square)" in analysis._repr_html_()
    assert analysis.confusion_set(("circle", "square")) == [(0, 1), (0, 2)]


def test_a_label_may_be_a_named_value_and_types_may_share_a_name():
    text = """type lamp = off, red, green; type action = off, stop, go
    concept light: lamp
    label = (stop if light in (off, red) else go), light != off,
        light"""
    assert Program(text).truth_table() == {
        (0,): ("stop", 0, "off"),
        (1,): ("stop", 1, "red"),
        (2,): ("go", 1, "green"),
    }


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("sum(a, b, c)", lambda *w: sum(w)),
        ("all_equal(a, b, c)", lambda *w: len(set(w)) == 1),
        ("all_different(a, b, c)", lambda *w: len(set(w)) == 3),
        ("exactly_one(a == 1, b == 1, c == 1)", lambda *w: w.count(1) == 1),
        ("a + b in (1, 2 * c)", lambda a, b, c: a + b in (1, 2 * c)),
        (
            "a not in (b) and (b, c) in ((0, 1), (2, 2))",
            lambda a, *w: a != w[0] and w in ((0, 1), (2, 2)),
        ),
        ("-a ** 2 + (b - c) ** 3", lambda a, b, c: -(a**2) + (b - c) ** 3),
        ("a\n- b\n+ min\n(c, 1)", lambda a, b, c: a - b + min(c, 1)),
    ],
)
def test_functions_agree_with_python(text, function):
    assert Program(text, values=3) == Program(function, concepts="a,b,c", values=3)


def test_the_new_words_are_still_names_in_an_expression():
    names = ["concept", "in", "input", "label", "sum", "support", "type"]
    assert Program(" + ".join(names)) == Program(lambda *w: sum(w), concepts=names)


@pytest.mark.parametrize(
    "text",
    [
        "Eq(x, y) & Ne(x, 1) | Lt(x, y) & Ge(y, 2) ^ (Le(x, 1) & Gt(y, 0))",
        "ITE(p, q, Eq(Mod(x + y, 2), 1))",
        "Piecewise((x**2, Lt(x, y)), (Abs(x - 2*y), p), (Max(x, y), True))",
        "Nand(p, q, Eq(x, 1)) & Nor(p, Eq(y, 2)) | Xnor(p, q)",
        "~p >> q & Eq(x, y) << p | Eq(x, 0) >> p >> q",
        "Equivalent(p, q, Eq(x, y))",
        "Add(x, Mul(2, y), Pow(y, 2), Min(x, 1))",
    ],
)
def test_sympys_spelling_means_what_it_does_there(text):
    formula = sympy.sympify(text, {"Xnor": sympy.logic.boolalg.Xnor}, convert_xor=False)
    symbols = sympy.symbols("p q x y")
    program = Program(text, concepts="p,q,x:3,y:3")
    for p, q, x, y in product((False, True), (False, True), range(3), range(3)):
        value = formula.subs(dict(zip(symbols, (p, q, x, y), strict=True)))
        assert program(p, q, x, y) == (int(value) if value.is_Number else bool(value))


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("!= circle", "!= cirle", "10, column 25", "Did you mean 'circle'"),
        ("or warning", "or warnings", "10, column 35", "Did you mean 'warning'"),
        ("!= circle", "!= red", "10, column 25", "red is a colour(.|\n)*Did you mean 'c1'"),
        ("!= circle", "!= 1", "10, column 25", "Did you mean 'square'"),
        ("(c1, c2)", "(c1, s2)", "9, column 37", "s2 is a shape(.|\n)*Did you mean 'c2'"),
        ("or warning", "or s2", "10, column 35", "Did you mean  s2 == circle"),
        ("= alike(s1, s2)", "= label", "10, column 9", "twins → label → twins"),
        ("= x == y", "= alike(y, x)", "8, column 15", "in a circle"),
        ("= x == y", "= x == z", "8, column 20", "unknown name 'z'"),
        ("alike(c1, c2)", "alike(c1)", "9, column 27", "takes 2 arguments"),
        ("alike(c1, c2)", "alyke(c1, c2)", "9, column 27", "Did you mean 'alike'"),
        ("s2: shape", "s2: shap", "5, column 20", "Did you mean 'shape'"),
        ("concept warning", "concept red", "6, column 9", "red is a value of colour already"),
        ("concept warning", "concept first", "6, column 9", "an input already"),
        ("(s1, s2)", "(s1, s2", "9, column 39", "never closed"),
        ("s1 != circle", "s1 = circle", "10, column 22", "Did you mean  =="),
        ("label = ", "", "10, column 1", "Did you mean  label = twins"),
    ],
)
def test_a_mistake_is_pointed_at(old, new, place, words):
    with pytest.raises(NesyError, match=words) as caught:
        Program(RULES.replace(old, new))
    assert f"(line {place})" in str(caught.value)


@pytest.mark.slow
def test_definitions_that_expand_without_bound_are_refused():
    doubling = "".join(f"f{n + 1}(x) = f{n}(x + 1) + f{n}(x + 2)\n" for n in range(40))
    nesting = "".join(f"f{n + 1}(x) = f{n}(x)\n" for n in range(900))
    pairs = "".join(f"t{n + 1} = t{n}, t{n}\n" for n in range(60))
    for text in (
        f"f0(x) = x\n{doubling}label = f40(a)",
        f"f0(x) = x\n{nesting}label = f900(a)",
        f"t0 = a\n{pairs}label = t60",
        "t0 = a\n" + "".join(f"t{n + 1} = t{n}, 1\n" for n in range(900)) + "label = t900",
    ):
        with pytest.raises(LimitError):
            Program(text)


def test_a_definition_is_compiled_once_however_often_it_is_used():
    doubling = "".join(f"d{n + 1} = d{n} + d{n}\n" for n in range(50))
    assert Program(f"d0 = a + b\n{doubling}label = d50").labels == (0, 2**50, 2**51)
    chain = "".join(f"d{n + 1} = not d{n}\n" for n in range(999))
    assert pickle.loads(pickle.dumps(Program(f"d0 = a\n{chain}label = d999"))) == Program("not a")


@pytest.mark.slow
def test_only_our_errors_come_out_of_mangled_rules(cases=1500):
    extra = "in not ( ) , ; : = ** >> # 0 7 True label type input concept bit if else sum ITE"
    extra += " Piecewise all_different exactly_one min Pow + - // % == < and -> \n"
    tokens = re.findall(r"\w+|[=!]=|\S|\n", re.sub("#.*", "", RULES))
    words, compiled = tokens + extra.split(" "), 0
    for seed in range(cases):
        rng, mangled = random.Random(seed), tokens[:]
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(rng.choice([0, 45]), len(mangled))
            mangled[start : start + rng.randint(0, 2)] = rng.choices(words, k=rng.randint(0, 2))
        with suppress(NesyError):
            Program(" ".join(mangled))
            compiled += 1
    assert cases / 50 < compiled < cases / 2


@pytest.mark.slow
def test_only_our_errors_come_out_of_random_calls(cases=1500):
    calls = "sum ITE Piecewise all_equal all_different exactly_one min abs Pow Mul Equivalent f"

    def term(rng, depth):
        if not depth or rng.random() < 0.2:
            return rng.choice(["s", "c", "w", "circle", "none", "0", "2", "True"])
        parts = [term(rng, depth - 1) for _ in range(rng.randint(1, 3))]
        if rng.random() < 0.5:
            return f"{rng.choice(calls.split())}({', '.join(parts)})"
        signs = [",", ",", "==", "<", "in", "+", "*", "//", "**", ">>", "and", "if w else"]
        return "(" + f" {rng.choice(signs)} ".join(f"({part})" for part in parts) + ")"

    start = "type a = circle, none; type b = none, red; concept s: a, c: b, w; f(x) = (x, x)\n"
    compiled = 0
    for seed in range(cases):
        with suppress(NesyError):
            Program(f"{start}label = {term(random.Random(seed), 2)}")
            compiled += 1
    assert compiled > cases / 10


@pytest.mark.parametrize("numbers", [[0, 2, 4, 6], [-1, 1], [3, -20, 0]])
def test_a_type_of_numbers_is_read_as_in_python(numbers):
    rules = f"type n = {', '.join(map(str, numbers))}\nconcept a, b: n\nlabel = a * b + a"
    program = Program(rules, support=[numbers[:2]])
    assert program.labels == tuple(sorted({a * b + a for a in numbers for b in numbers}))
    same = Program("a * b + a", concepts="a:n,b:n", types={"n": numbers}, support=[numbers[:2]])
    assert program == same == Program.from_dict(program.to_dict())


def test_a_type_cannot_mix_numbers_and_names():
    with pytest.raises(NesyError, match="all names, or else all whole numbers"):
        Program("type n = 1, many; concept a: n; label = a == many")


def test_a_misspelt_or_unused_definition_is_pointed_at():
    rules = "concept a, b: 5\nlabel = a + b\n{} = a != b and (a + b == 1 or a + b == 5)"
    assert analyse(rules.format("Support")).shortcuts == 3
    with pytest.raises(NesyError, match="Did you mean 'support'"):
        Program(rules.format("suport"))
    assert Program(rules.format("seen")).notes == ("Nothing uses the definition of seen.",)
    assert Program(rules.format("support")).notes == ()
