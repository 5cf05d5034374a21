"""Names of values in files, and tables of data as supports."""

import json
from itertools import product

import pytest

from nesy import NesyError, Program

DECLARED = "type shape = circle, square, none; type answer = yes, no; concept s: shape, r: answer"
RULES = f"{DECLARED}; label = s == circle and r == yes"
SHAPES = ("square", "circle")


@pytest.mark.parametrize(
    "text",
    [
        "s,r\ncircle,no\nnone,yes\n",
        "Seen\nR;S\nNO;Circle\n0;2\n",
        "circle,no\nnone,yes\n",
        "circle no\nnone yes\n",
        "(circle, no)\n(none, yes)\n",
        "('circle', 'no')\n('none', 'yes')\n",
        'world\n"circle,no"\n"none,0"\n',
        '[["circle", "no"], ["none", "yes"]]',
        "- [circle, no]\n- [none, yes]\n",
        "s,r,label,s_true,true_r\n1.png,2.png,0,circle,no\n3.png,4.png,0,none,yes\n",
        "s,r,s_value,r_value\n1.png,2.png,circle,no\n3.png,4.png,none,yes\n",
        "s_true,r_true,split\ncircle,no,train\nsquare,,test\nsquare,no,val\nnone,yes,Training\n",
        '{"s": "1.png", "s_true": "circle", "r_true": 1}\n{"s_true": "none", "r_true": "yes"}\n',
    ],
)
def test_supports(saved, text):
    assert list(Program(RULES, support=saved(text)).support.worlds()) == [(0, 1), (2, 0)]


def test_worlds_in_python():
    worlds = ["Circle no", ("NONE", 0), {"s": "Square", "r": "yes"}]
    assert list(Program(RULES, support=worlds).support.worlds()) == [(0, 1), (1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s,r\ncircle,no\nsqare,no\n", "line 3: s takes .* Did you mean 'square'"),
        ("s,r\ncircle,TRUE\n", "r takes the values yes, no"),
        ("s_true,r_true\ncircle,no\nsquare,\n", r"line 3: .*unknown value.*\(1 of 2\)"),
        ("s,r,label\n1.png,2.png,0\n", "add a column s_true"),
        ("s_true,r_true,split\ncircle,no,test\n", "train in no row"),
    ],
)
def test_bad_supports(saved, text, message):
    with pytest.raises(NesyError, match=message):
        Program(RULES, support=saved(text))


def test_an_unknown_value_that_changes_nothing_is_allowed(saved):
    path = saved("s_true,r_true\ncircle,no\ncircle,\ncircle,yes\n")
    assert list(Program(RULES, support=path).support.worlds()) == [(0, 0), (0, 1)]


@pytest.mark.parametrize("labels", [("0", "1"), ("apart", "alike"), ("apart", "yes")])
@pytest.mark.parametrize("remark", [False, True])
def test_a_truth_table_of_words_has_types(saved, labels, remark):
    rows = [["s1", "s2", "colour", "label", "note"]]
    for a, b, colour in product(SHAPES, SHAPES[::-1], ("dark red", "blue")):
        rows.append([a, b.upper(), colour, labels[a == b], f"row {len(rows)}"])
    program = Program(saved("\n".join(",".join(row[: 5 if remark else 4]) for row in rows)))
    assert [c.type.values for c in program.concepts] == [SHAPES, SHAPES, ("dark red", "blue")]
    assert program.concepts[0].type == program.concepts[1].type
    assert "s1, s2 share a type" in program.notes[0]
    assert all(str(y) == labels[w[0] == w[1]] for w, y in program.truth_table().items())


@pytest.mark.parametrize("header", ["s,r,label\n", ""])
def test_a_truth_table_with_declared_types(saved, header):
    worlds = product(("none", "Square", "0"), ("no", "yes"))
    rows = "".join(f"{s},{r},{int((s, r) == ('0', 'yes'))}\n" for s, r in worlds)
    assert Program(saved(header + rows), concepts=DECLARED) == Program(RULES)


def test_a_word_among_numbers_is_still_a_slip(saved):
    with pytest.raises(NesyError, match="line 3: a takes"):
        Program(saved("a,b,label\n0,0,0\nO,1,1\n1,0,1\n1,1,0\n"))


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("sum.scl", "rel sum(a + b) = digit_a(a), digit_b(b)", "Scallop"),
        ("sum.txt", "type digit(i32)\nrel sum(a + b) :- digit(a), digit(b)", "Scallop"),
        ("circuit", "c ids\nsdd 3\nL 1 0 1\nL 2 2 2\n", "an SDD"),
        ("tree.vtree", "vtree 1\nL 0 1\n", "vtree"),
        ("circuit.out", "nnf 3 2 2\nL 1\nL 2\nA 2 0 1\n", "NNF"),
        ("a.lp", "{a; b}.\n", "ASP"),
        ("a.txt", "(declare-const a Bool)\n(assert a)\n", "SMT-LIB"),
        ("table.xlsx", b"PK\x03\x04\x00\x00", "spreadsheet"),
        ("rules.txt", "0.5::a.\nb :- a.\n", "ProbLog"),
    ],
)
def test_other_formats_are_named(saved, name, text, kind):
    with pytest.raises(NesyError, match=kind):
        Program(saved(text, name))


@pytest.mark.parametrize("columns", ["s_pred,r_pred", "s_Circle,s_square,s_none,r_no", "worlds"])
def test_the_audit_reads_names(cli, saved, tmp_path, columns):
    shapes, answers = ("circle", "square", "none"), ("yes", "no")
    worlds = list(product(shapes, answers))
    if columns == "worlds":
        columns = ",".join(f"world_{s}_{r}" for s, r in worlds)

    def predicted(s, r):
        cells = {"s_pred": s.upper(), "r_pred": r, "r_no": int(r == "no")}
        cells |= {f"s_{shape}": int(shape == s) for shape in shapes}
        cells |= {f"world_{a}_{b}": int((a, b) == (s, r)) for a, b in worlds}
        return ",".join(str(cells[name.lower()]) for name in columns.split(","))

    rows = [f'{predicted(s, r)},{s},{r},"({s}, {int(r == "no")})"' for s, r in worlds * 10]
    table = saved("\n".join([f"{columns},s_true,r_true,label", *rows]))
    rules = saved(f"{DECLARED}; label = s, r == no", "rules.nesy")
    flags = ("--out", tmp_path / "a.html", "--json", "--family", "separate")
    status, out, error = cli("audit", rules, table, *flags)
    assert not status, error
    found = json.loads(out)
    assert (found["concept_accuracy"], found["label_accuracy"]) == (1, 1)
