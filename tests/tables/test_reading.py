"""One reader serves every kind of table, so each habit is tried on all of them."""

import csv
import io
import json

import pytest

import nesy
from nesy import NesyError, Program
from nesy.tables.reading import read_table

ROWS = [("a", "b", "label"), ("0", "0", "1"), ("0", "1", "1"), ("1", "0", "0"), ("1", "1", "1")]
LINES = [",".join(row) for row in ROWS]
HABITS = {
    "markdown": [f"| {' | '.join(row)} |" for row in (ROWS[0], ["---"] * 3, *ROWS[1:])],
    "comments": [
        "# made on Monday, by me, for a and b",
        *LINES[:2],
        "# 1,1,0",
        "#1,1,0",
        *LINES[2:],
    ],
    "spaces": ["  ".join(row) for row in ROWS],
    "numpy": [f"# {LINES[0]}", *LINES[1:]],
    "lined up": [" , ".join(f'"{cell}"' for cell in row) for row in ROWS],
    "a title that names the columns": ["Results for a and b", *LINES],
    "a year": ["2026", *LINES],
    "a long title of digits": ["1" * 40_000, *LINES],
    "a long title with words": ["1" * 40_000 + " runs", *LINES],
    "a repeated header": [*LINES[:3], LINES[0], *LINES[3:]],
    "many comments": ["# x"] * 500 + LINES,
}


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "t.txt").write_text("\n".join(lines) + "\n")
        return tmp_path / "t.txt"

    return save


@pytest.mark.parametrize("habit", HABITS)
def test_every_kind_of_table_allows_the_same_habits(saved, habit):
    path = saved(*HABITS[habit])
    assert Program(path, concepts="a,b") == Program("a -> b")
    assert Program("a + b", values=3, support=path).support_size == 4
    assert cells(path, ROWS[0]) == ROWS[1:]
    found = nesy.audit("a -> b", path)
    assert (found.examples, found.label_accuracy) == (4, 1)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("0,5 1 1,00 0,50", (0.5, 1)),
        (".5 5e-1 +0.50 2", (0.5, 2)),
        ("1\u00a0500 1500 1.5e3 −2", (-2, 1500)),
        ("0 1 1.0 error", ("0", "1", "error")),
        ("0,5 0.5 STOP stop", ("0,5", "STOP")),
    ],
)
def test_equal_numbers_are_one_label(saved, labels, expected):
    rows = (f"{a};{b};{y}" for (a, b, _), y in zip(ROWS[1:], labels.split(" "), strict=True))
    assert Program(saved("a;b;label", *rows)).labels == expected


@pytest.mark.parametrize("labels", ["1,500 1500 0 0", "1.500 0,5 0 0"])
def test_a_number_with_two_readings_is_refused(saved, labels):
    rows = (f"{a};{b};{y}" for (a, b, _), y in zip(ROWS[1:], labels.split(), strict=True))
    with pytest.raises(NesyError, match=r"line 2: .* may be 1500 or 1\.5"):
        Program(saved("a;b;label", *rows))


def test_a_report_lists_the_labels_and_points_at_a_stray_word(saved, cli):
    path = saved(*LINES[:-1], "1,1,O")
    notes = json.loads(cli("analyse", path, "--json")[1])["notes"]
    assert notes[0] == "The labels are '0', '1', 'O'."
    assert "line 5 has 'O'" in notes[1]
    assert "'O'" in cli("analyse", path)[1]
    assert len(Program(saved(*LINES)).notes) == 1


def test_a_header_in_another_encoding_is_called_that(tmp_path):
    (path := tmp_path / "s.csv").write_bytes("feu,piéton\n0,1\n".encode("cp1252"))
    program = Program("piéton and feu")
    for read in (Program, program.with_support, lambda path: nesy.audit(program, path)):
        with pytest.raises(NesyError, match="not UTF-8"):
            read(path)


TEXTS = [('"Well," he said', "x"), ('"Never closed', "y"), ("# 1 fan", "z"), ('it ends"', '"All"')]


def cells(path, names="ph"):
    table = read_table(path, names)
    return list(zip(*map(table.cells, names), strict=True))


@pytest.mark.parametrize("rows", [TEXTS, [TEXTS[1], TEXTS[3]], [("x", '"last')]])
def test_bare_quotes_between_tabs_are_text(saved, rows):
    assert cells(saved("p\th", *map("\t".join, rows))) == rows


@pytest.mark.parametrize("mark", "\t,;")
def test_what_the_csv_module_writes_comes_back(saved, mark):
    rows, text = [*TEXTS, ("a\tb", "two\n# lines\n---\nmore")], io.StringIO()
    csv.writer(text, delimiter=mark, lineterminator="\n").writerows([("p", "h"), *rows])
    assert cells(saved(text.getvalue())) == rows


def test_short_rows_under_a_huge_header_are_refused(saved):
    header = ",".join(f"c{i}" for i in range(15_000))
    with pytest.raises(nesy.LimitError):
        Program(saved(header, *["0,1"] * 1000))


def test_an_id_or_a_text_that_starts_with_a_hash_is_a_row(saved):
    rows = [("1999", "x"), ("#2 is it", "y"), ("```so", "z"), ("Plain", "v"), ("#1", "w")]
    assert cells(saved("p,h", *map(",".join, rows))) == rows
    table = saved("#id,p,h,my note", "#0,a,b,", "1,c,d,", "# 2,e,f,", "#x,g,h,")
    assert cells(table) == [("a", "b"), ("c", "d"), ("g", "h")]
