import random
from contextlib import suppress

import pytest

from nesy import LimitError, NesyError, Program

LOGIC = "n_digits: 3\nsymbols: [r, p, q]\nlogic: Or(And(p, q), Not(r))\n"
MATH = "num_digits: 2\nsymbols: [x, y]\ndigit_values: [1, 4, 5]\nlogic: [3*x - y, x*y]\n"
FIGURES = """\
n_figures: 2
n_shapes: 2
shapes: [square, triangle]
colors: [blue, red, yellow]
symbols: [s1, c1, s2, c2]
logic: |
  Eq(s1, s2) &
  Ne(c1, c2)
aggregator_symbols: [left, right]
aggregator_logic: left & ~right
combinations_in_distribution:
  - [["red, square", "yellow, square"], ["blue, triangle", "red, square"]]
"""
OBJECTS = "symbols: [size_1, size_2]\nprop_in_distribution: 0.5\nlogic: Eq(size_1, size_2)\n"
DIGITS = "num_digits: 2\ndigit_values: [1, 2, 3, 4]\nsymbols: [a, b]\nlogic: a + b\n"
FIGURE = (
    "n_figures: 1\nn_shapes: 1\nshapes: [square, circle]\ncolors: [red, blue]\nsymbols: [s, c]\n"
    "aggregator_symbols: [p]\naggregator_logic: p\nlogic: "
)


@pytest.fixture
def task(tmp_path):
    def read(text, **options):
        (tmp_path / "task.yml").write_text(text)
        return Program(tmp_path / "task.yml", **options)

    return read


def test_bits_and_their_support(task):
    text = LOGIC + "combinations_in_distribution:\n  - 010\n  - '110'\n"
    expected = Program("p and q or not r", concepts="r,p,q", support=[(0, 1, 0), (1, 1, 0)])
    assert task(text) == expected
    assert task(text, support="p") == expected.with_support("p")
    assert Program.from_dict(task(text).to_dict()) == expected
    assert task(LOGIC + "xor_rule: True") == Program("a xor b xor c")
    assert task("symbols: [a, b]\nlogic: Xor(a, ~b)") == Program("a == b")


def test_each_formula_has_its_own_digits(task):
    program = task(MATH + "combinations_in_distribution: ['1454']")
    for world, label in program.truth_table().items():
        a, b, c, d = ((1, 4, 5)[value] for value in world)
        assert label == (3 * a - b, c * d)
    assert list(program.support.worlds()) == [(0, 1, 2, 1)]
    one = "num_digits: 2\nsymbols: [a, b]\ndigit_values: [0, 1, 2]\nlogic: [a + b]"
    assert task(one) == Program("a + b", values=3)


def test_figures(task):
    program = task(FIGURES)
    for w, label in program.truth_table().items():
        assert label == (w[0] == w[2] and w[1] != w[3] and not (w[4] == w[6] and w[5] != w[7]))
    assert list(program.support.worlds()) == [(0, 1, 0, 2, 1, 0, 0, 1)]
    assert len(program.inputs) == 4


def test_values_that_the_file_lacks_are_asked_for(task):
    with pytest.raises(NesyError, match="--values"):
        task(OBJECTS)
    assert task(OBJECTS, values=3) == Program("size_1 == size_2", values=3)
    typed = task(OBJECTS, concepts="type size = small, large; concept size_1, size_2: size")
    assert typed("small", "small") == 1
    assert "--support" in typed.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: CI\n", "no task of rsbench's"),
        ("symbols: [a\nlogic: a\n", "line 2: this is not valid YAML"),
        (LOGIC.replace("Not(r)", "Not(s)"), "task.yml: unknown name 's'"),
        (LOGIC + "combinations_in_distribution: ['01']", "entry 1 .* needs 3 values"),
        (FIGURES.replace("red, square", "pink, square"), "not 'pink'"),
    ],
)
def test_bad_tasks(task, text, message):
    with pytest.raises(NesyError, match=message):
        task(text)


def test_damage_raises_only_our_error(task):
    rng = random.Random(0)
    for _ in range(150):
        text = rng.choice([LOGIC, MATH, FIGURES, OBJECTS])
        cut = rng.randrange(len(text))
        slip = rng.choice(["", "[", "{a: b}", ": ", "\n", "0", "[]", "&a ", "*a"])
        with suppress(NesyError):
            task(text[:cut] + slip + text[cut + rng.randrange(12) :])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DIGITS + "combination_in_distribution: ['12']", "mean 'combinations_in_distribution'"),
        (DIGITS.replace("+", "^"), "a power to rsbench"),
        (FIGURE + "Eq(c, 1)", "from 1: red"),
    ],
)
def test_a_task_that_may_be_misread_is_refused(task, text, message):
    with pytest.raises(NesyError, match=message):
        task(text)


def test_a_tasks_unknown_key_is_mentioned(task):
    assert task(DIGITS + "val_prop: 0.2\nowner: me").notes == ("Nothing uses the key owner.",)


def test_nested_aliases_are_refused(task):
    lines = [f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(30)]
    with pytest.raises(LimitError, match="aliases"):
        task("\n".join(["a0: &a0 [x]", *lines, DIGITS, "prop_in_distribution: *a30"]))
