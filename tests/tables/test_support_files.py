"""A support is read from a file as its author meant it, or else is refused."""

import json

import pandas as pd
import pytest

from nesy import NesyError, Program, analyse

DIGITS = "num_digits: 2\ndigit_values: [1, 2, 3, 4]\nsymbols: [a, b]\nlogic: a + b\n"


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
