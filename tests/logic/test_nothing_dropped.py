"""What a user wrote is read as they meant it, or is pointed at."""

import json
import random
from fractions import Fraction

import pandas as pd
import pytest

from nesy import LimitError, NesyError, Program, analyse

DIGITS = "num_digits: 2\ndigit_values: [1, 2, 3, 4]\nsymbols: [a, b]\nlogic: a + b\n"
FIGURE = (
    "n_figures: 1\nn_shapes: 1\nshapes: [square, circle]\ncolors: [red, blue]\nsymbols: [s, c]\n"
    "aggregator_symbols: [p]\naggregator_logic: p\nlogic: "
)


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


def seen(program):
    return [program.spell(world) for world in program.support.worlds()]


@pytest.mark.parametrize(
    ("column", "cells"),
    [("split", "0012"), ("partition", "0012"), ("is_train", "1100"), ("Is_Train", "TTFF")],
)
def test_a_support_is_the_training_rows_however_they_are_marked(write, column, cells):
    rows = (
        f"{world},{cell}\n" for world, cell in zip(("0,0", "1,1", "0,1", "1,0"), cells, strict=True)
    )
    program = Program("y and place", support=write("s.csv", f"y,place,{column}\n{''.join(rows)}"))
    assert analyse(program, "separate").shortcuts == 2
    assert f"2 of 4 rows that {column} marks" in program.notes[0]
    assert program.with_support(None).notes == ()


def test_a_split_column_that_names_no_split_is_refused_until_it_is_set_aside(write):
    path = write("s.csv", "a,b,split\n0,0,east\n1,1,west\n")
    with pytest.raises(NesyError, match=r"line 2: .*'east'.*--split none"):
        Program("a and b", support=path)
    assert Program("a and b", support=path, split="none").support_size == 2


def test_rounding_parts_no_labels_and_merges_none_that_differ():
    rng = random.Random(0)
    for _ in range(30):
        p, q, r = (rng.randint(2, 12) for _ in range(3))
        exact = {
            Fraction(a, p) + Fraction(b, q) - Fraction(3, r) for a in range(5) for b in range(5)
        }
        for unit in (1.0, Fraction(1)):
            program = Program(
                lambda a, b, p=p * unit, q=q * unit, r=r * unit: a / p + b / q - 3 / r, values=5
            )
            assert program.labels == pytest.approx(sorted(map(float, exact)))
    tenths = Program(lambda a, b: (a / 10 + b / 10, "m"), values=4)
    assert tenths.labels[tenths.index((0.1 + 0.2, "m"))] == (0.3, "m")
    assert len(Program(lambda a: 1e-20 * a, values=3).labels) == 3


def test_a_table_of_classes_gives_the_label_and_the_support(write):
    text = "class,striped,hooves,swims\nzebra,1,1,0\ntiger,1,0,0\notter,0,0,1\n"
    program = Program(write("t.csv", text))
    assert program.names == ("striped", "hooves", "swims")
    assert (program(1, 0, 0), program(1, 1, 1), program.support_size) == ("tiger", "no class", 3)


def test_a_column_that_a_truth_table_skips_is_named(write):
    text = "name,a,b,label\nw,0,0,0\nx,0,1,1\ny,1,0,1\nz,1,1,0\n"
    assert "not read: name." in Program(write("t.csv", text)).notes[-1]


@pytest.mark.parametrize("grades", [(1, 2, 3, 4, 5), (-1, 4), (10, 3, 20)])
def test_a_truth_tables_values_need_not_count_from_zero(write, grades):
    rows = "".join(f"{g},{lit},{int(g > 3 and lit)}\n" for g in grades for lit in (0, 1))
    program = Program(write("t.csv", f"grade,lit,label\n{rows}"))
    assert program.sizes == (len(grades), 2)
    assert [program(str(g), 1) for g in grades] == [g > 3 for g in grades]


def test_a_misspelt_or_unused_definition_is_pointed_at():
    rules = "concept a, b: 5\nlabel = a + b\n{} = a != b and (a + b == 1 or a + b == 5)"
    assert analyse(rules.format("Support")).shortcuts == 3
    with pytest.raises(NesyError, match="Did you mean 'support'"):
        Program(rules.format("suport"))
    assert Program(rules.format("seen")).notes == ("Nothing uses the definition of seen.",)
    assert Program(rules.format("support")).notes == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DIGITS + "combination_in_distribution: ['12']", "mean 'combinations_in_distribution'"),
        (DIGITS.replace("+", "^"), "a power to rsbench"),
        (FIGURE + "Eq(c, 1)", "from 1: red"),
    ],
)
def test_a_task_that_may_be_misread_is_refused(write, text, message):
    with pytest.raises(NesyError, match=message):
        Program(write("t.yml", text))


def test_a_tasks_unknown_key_is_mentioned(write):
    assert Program(write("t.yml", DIGITS + "val_prop: 0.2\nowner: me")).notes == (
        "Nothing uses the key owner.",
    )


def test_nested_aliases_are_refused(write):
    lines = [f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(30)]
    with pytest.raises(LimitError, match="aliases"):
        Program(
            write("t.yml", "\n".join(["a0: &a0 [x]", *lines, DIGITS, "prop_in_distribution: *a30"]))
        )


def test_a_number_that_is_a_value_means_that_value(write):
    for support in (write("s.csv", "a,b\n1,2\n"), [(1, 2)], ["12"]):
        assert seen(Program(write("t.yml", DIGITS), support=support)) == ["(one,two)"]
    typed = {"concepts": "a:d,b:d", "types": {"d": [1, 2, 3]}}
    assert Program("a + b", **typed) == Program(lambda a, b: a + b, **typed)
    assert Program("a + b", **typed).labels == (2, 3, 4, 5, 6)
    for support in ([(1, 2)], [("1", "2")], "a == 1 and b == 2"):
        assert seen(Program("a + b", **typed, support=support)) == ["(1,2)"]
    by_place = Program("a + b", **typed, support=[(0, 1)])
    assert (seen(by_place), "count places" in by_place.notes[0]) == (["(1,2)"], True)
    with pytest.raises(NesyError, match="takes the values 1, 2, 3, not 4"):
        Program("a + b", **typed, support=[(1, 4)])


def test_constraints_all_hold_and_their_worlds_are_offered_as_the_support(write):
    path = write("rules.txt", "# Exactly one.\na or b\n\nnot a or not b\n")
    assert Program(path) == Program("a xor b")
    assert "give the support satisfying" in Program(path).notes[-1]
    assert seen(Program(path, support="satisfying")) == ["(0,1)", "(1,0)"]
    with pytest.raises(NesyError, match="true or false"):
        Program("a + b", support="satisfying")


def test_problog_worlds_with_no_answer_are_outside_the_support(write):
    text = "nn(n, [X], Y, [0, 1, 2, 3]) :: d(X, Y).\n"
    text += "q(A, B, Z) :- d(A, X), d(B, Y), Y > 0, Z is X / Y."
    program = Program(write("p.pl", text), query="q(a, b, Z)")
    assert (program(3, 2), program(3, 0), program.support_size) == (1.5, "no answer", 12)


def test_problog_has_lists_and_passes_over_a_network_that_is_not_reached(write):
    text = (
        "nn(n, [X], Y, [0, 1, 2]) :: d(X, Y).\nnn(e, [X], Y) :: embed(X, Y).\n"
        "two(A, B) :- d(A, X), d(B, Y), member(2, [X, Y])."
    )
    assert Program(write("p.pl", text), query="two(a, b)") == Program("2 in (a, b)", values=3)


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "json"])
def test_parquet_excel_and_json_arrays_are_tables(kind, tmp_path):
    frame, path = pd.DataFrame({"a_true": [0, 1], "b_true": [1, 1]}), tmp_path / f"t.{kind}"
    if kind == "json":
        path.write_text(json.dumps(frame.to_dict("records"), indent=2))
    else:
        (frame.to_parquet if kind == "parquet" else frame.to_excel)(path)
    assert seen(Program("a and b", support=path)) == ["(0,1)", "(1,1)"]


def test_a_workbook_of_several_sheets_is_not_read_in_part(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        for name in ("train", "test"):
            pd.DataFrame({"a": [0], "b": [1]}).to_excel(workbook, sheet_name=name)
    with pytest.raises(NesyError, match="the sheets train, test"):
        Program("a and b", support=tmp_path / "t.xlsx")
