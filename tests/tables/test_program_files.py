import gzip
import random
import re

import numpy as np
import pandas as pd
import pytest

from nesy import LimitError, NesyError, Program, analyse
from tests.strategies import all_worlds

IMPLIES = Program("red -> green", concepts="red,green")
TABLE = "red,green,label\n0,0,1\n0,1,1\n1,0,0\n1,1,1\n"
CNF = "c an example\np cnf 3 2\n1 -2 0\n2 3 0\n"
SUPPORT = "a,b,c\n0,1,0\n1,1,0\n0,0,1\n"
SEEN = [(0, 0, 1), (0, 1, 0), (1, 1, 0)]


def frame(text):
    header, *rows = (line.split(",") for line in text.split())
    return pd.DataFrame(rows, columns=header).astype(int)


def as_people_save(text):
    return [
        text,
        text.rstrip(),
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        *(text.replace(",", mark) for mark in ("\t", ";", " ", " , ", "   ", " | ")),
        "sep=;\n" + text.replace(",", ";"),
        "My experiment\nSaved on Monday, by me\n\n" + text,
        "My experiment,,\n,,\n" + text.replace("\n", "\n,,\n"),
        "# a comment\n" + text,
        f"```csv\n{text}```\n",
        text.replace("0", "0E+00").replace("1", "1.00E+00"),
        text.replace("\n", ",checked\n").replace("checked", "remarks", 1),
        text.replace("\n", ",,\n"),
        "".join(f",{line}\n" for line in text.split()),
        re.sub(r"\w+", r'"\g<0>"', text),
        text.replace("0", "FALSE").replace("1", "TRUE"),
        text.replace("0", "no").replace("1", "Yes"),
        frame(text).to_csv(),
        frame(text).astype(float).to_csv(sep=";", decimal=","),
        frame(text).astype(bool).to_csv(sep="\t", index=False),
        frame(text).reset_index(names="Unnamed: 0").to_csv(),
        frame(text)[::-1].iloc[:, ::-1].iloc[:, [0, 2, 1]].to_csv(index=False),
    ]


@pytest.mark.parametrize("text", as_people_save(TABLE))
def test_a_truth_table_as_people_save_it(saved, text):
    assert Program(saved(text)) == IMPLIES


@pytest.mark.parametrize(
    "text",
    [
        TABLE.partition("\n")[2],
        "A title\n" + TABLE.partition("\n")[2],
        pd.DataFrame(frame(TABLE).to_numpy()).to_csv(),
        pd.DataFrame(frame(TABLE).to_numpy()).to_csv(index=False),
        'world,label\n"00",1\n"01",1\n"10",0\n"11",1\n',
        "a,b,a -> b\nF,F,T\nF,T,T\nT,F,F\nT,T,T\n",
    ],
)
def test_a_truth_table_without_names_gets_letters(saved, text):
    assert Program(saved(text)) == Program("a -> b")


@pytest.mark.parametrize(
    ("header", "labels", "names", "count"),
    [
        ("t,f,label", "0 1 1 0", ("t", "f"), 2),
        ("0,1,label", "01 1 001 1", ("0", "1"), 3),
        ("y,x,sum", "T F N 1", ("y", "x"), 4),
        ("p,q,action", 'stop;left go;on "(0,1)" "(0,\t1)"', ("p", "q"), 3),
    ],
)
def test_unusual_names_and_labels(saved, header, labels, names, count):
    rows = zip(all_worlds((2, 2)), labels.split(" "), strict=True)
    program = Program(saved(header + "".join(f"\n{a},{b},{label}" for (a, b), label in rows)))
    assert (program.names, len(program.labels)) == (names, count)
    assert repr(header.rpartition(",")[2]) in repr(analyse(program))


def test_two_columns_that_could_be_the_label_are_refused(saved):
    with pytest.raises(NesyError, match="name one column 'label'"):
        Program(saved("a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"), concepts="a,b")


def test_a_table_sets_sizes_and_listed_concepts_pick_its_columns(saved):
    rows = "".join(
        f"{b},note,{a},{'Even' if (a + b) % 2 == 0 else 'odd'}\n" for a, b in all_worlds((3, 2))
    )
    program = Program(
        saved("B,remark,A,Label\n" + rows.replace("Even", "EVEN ", 1)), concepts="a,b"
    )
    assert program == Program(lambda a, b: "odd" if (a + b) % 2 else "EVEN", concepts="a:3,b")


@pytest.mark.parametrize(
    "text",
    [
        *as_people_save(SUPPORT),
        SUPPORT.upper(),
        SUPPORT.partition("\n")[2],
        "C,label,a,b\n0,x,0,1\n0,,1,1\n1,y,0,0\n1,y,0,0\n",
        "010\n110\n001\n",
        str(np.array(SEEN)),
        str([list(world) for world in SEEN]),
        'seen:\n  - "010"\n  - "110"\n  - "001"\n',
        "2026-01-31\n" + SUPPORT,
        "# c b a\n0 1 0\n0 1 1\n1 0 0\n",
        'worlds\n"010"\n"110"\n"001"\n',
        "(0, 1, 0)\n(1, 1, 0)\n[0, 0, 1]\n",
        '["010", "110", "001"]',
        '- "010"\n- "110"\n- "001"\n',
        pd.DataFrame(SEEN).to_csv(),
        pd.DataFrame(SEEN).to_csv(index=False),
        "\n".join(" ".join(f"{value:.18e}" for value in world) for world in SEEN),
    ],
)
def test_a_support_as_people_save_it(saved, text):
    assert list(Program("a + b + c", support=saved(text)).support.worlds()) == SEEN


@pytest.mark.parametrize(
    "support",
    [
        SEEN,
        iter(SEEN),
        np.array(SEEN),
        frame(SUPPORT)[["c", "a", "b"]],
        ["010", "110", "001"],
        lambda *world: world in SEEN,
        lambda c, b, a: (a, b, c) in SEEN,
        "b != c and not (a and c)",
    ],
)
def test_a_support_in_python(support):
    assert list(Program("a + b + c", support=support).support.worlds()) == SEEN


@pytest.mark.parametrize(
    "text",
    [
        CNF,
        "c SATLIB\nc\np cnf 3  2 \n 1 -2 0\n2 3 0\n%\n0\n\n",
        "p cnf 3 2\r\n1\t-2\r\n0 2\r\nc between\r\n3 0\r\n",
        "p cnf 3 2\n1 -2 0\n2 3",
        "p cnf 3 2\n1 -2 0\n2 3 0\n0\n",
        "p cnf 3 4\nc ind 1 2 3 0\nw 1 0.5\n1 -2 1 0\n2 3 0\n2 3 0\n1 -1 0\n",
        "% no header\n1 -2 0\n% second\n2 3 0\n0\n",
        "c caf\xe9\n".encode("latin-1") + CNF.encode(),
    ],
)
def test_dimacs_as_it_is_written(saved, text):
    assert Program(saved(text, "f.cnf")) == Program("(x1 or not x2) and (x2 or x3)")


def test_dimacs_compressed_renamed_and_with_parity_lines(saved):
    path = saved(gzip.compress(b"p cnf 3 2\n1 2 0\nx1 -3 0\n"), "f.cnf.gz")
    assert Program(str(path), concepts="p,q,r") == Program("(p or q) and (p xor not r)")


def test_random_cnf_against_direct_evaluation(saved):
    for seed in range(60):
        rng = random.Random(seed)
        clauses = [
            [rng.choice((-1, 1)) * rng.randint(1, 6) for _ in range(rng.randint(1, 4))]
            for _ in range(rng.randint(0, 10))
        ]
        text = f"p cnf 6 {len(clauses)}\n" + "".join(
            f"{' '.join(map(str, c))} 0\n" for c in clauses
        )
        assert Program(saved(text, "f.txt")).truth_table() == {
            w: all(any(w[abs(n) - 1] == (n > 0) for n in clause) for clause in clauses)
            for w in all_worlds([2] * 6)
        }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "t.csv",
            TABLE + "1,0,1\n",
            "line 6: red=1, green=0 has the label 1, but line 4 gives it 0",
        ),
        ("t.csv", TABLE.replace("1,0,0\n", ""), "no row for red=1, green=0"),
        ("t.csv", TABLE.replace("0,0,1", "0,o,1"), "line 2: green takes"),
        ("t.csv", TABLE.replace("0,1,1", "0,1,"), "line 3: the label is missing"),
        ("t.csv", TABLE.replace("0,1,1", "0,1,1,1"), "line 3: expected 3 cells"),
        ("t.csv", TABLE.replace("green", "red"), "line 1: each column needs a name"),
        ("t.csv", TABLE.encode("utf-16"), "not UTF-8"),
        ("t.csv", "", "no rows"),
        ("f.cnf", CNF.replace("2 3", "2 4"), "line 4: variable 4"),
        ("f.cnf", CNF.replace("2 3", "2 x3"), "line 4: 'x3'"),
        ("f.cnf", CNF.replace("2 3 0\n", ""), "line 2: the header promises 2 clauses"),
        ("f.cnf", CNF.replace("cnf", "wcnf"), "line 2: expected one 'p cnf"),
        ("f.cnf", "p cnf 1000000000 1\n1 0\n", "past the limit"),
        ("f.cnf", "1 2\n-1 3\n", "line 1: without a 'p cnf' header"),
        ("t.csv", TABLE.replace("0,1,1", "0,1,#DIV/0!"), "line 3: the label is missing"),
        ("f.cnf.gz", CNF, "cannot read"),
    ],
)
def test_a_faulty_program_file_is_pointed_at(saved, name, text, message):
    with pytest.raises(NesyError, match=re.escape(message)):
        Program(saved(text, name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SUPPORT + "0,2,0\n", "line 5: b takes the values 0 to 1, not '2'"),
        (SUPPORT + "0,1\n", "line 5: c takes the values 0 to 1, not an empty cell"),
        (SUPPORT.replace("b", "bb"), "line 1: no column is named 'b'"),
        ("010\n10\n", "line 2: expected 3 values"),
        ("01x\n010\n", "line 1: "),
        ("0,1,x\n0,1,0\n", "line 1: c takes"),
        (SUPPORT + "#DIV/0!,1,1\n", "line 5: a takes"),
        ("0,0,0\n" + SUPPORT, "line 1: this looks like a row"),
        ("O10\n010\n", "line 1: this looks like a row"),
        ("(-1,0,0)\n(0,1,0)\n", "line 1: "),
        ("a,b,c\n", "no rows"),
        ("\n", "the support is empty"),
    ],
)
def test_a_faulty_support_is_pointed_at(saved, text, message):
    with pytest.raises(NesyError, match=re.escape(message)):
        Program("a + b + c", support=saved(text))


@pytest.mark.parametrize("name", ["missing.cnf", "no/such.csv", "./rules", "folder/rules"])
def test_a_missing_file_is_called_that(name):
    with pytest.raises(NesyError, match="no such file"):
        Program(name)
    with pytest.raises(NesyError, match="no such file"):
        Program("xor", support=name)


def test_a_file_past_the_limit_is_refused_unread(saved):
    with pytest.raises(LimitError):
        Program(saved(gzip.compress(b"c\n" * 20_000_000, 1), "f.cnf.gz"))


PIECES = [
    *'()[],;"\t\n 01239-+*/%&|~<>=x.#é²٣\0',
    "and",
    "if",
    "else",
    "p cnf",
    "a",
    "1e9",
    "9" * 30,
]


@pytest.mark.parametrize(
    ("name", "clean"),
    [
        (None, "max(a, b // 2) % 3 if Or(a, Not(c)) <-> b > 0 else (a, -1)"),
        ("f.cnf", CNF),
        ("t.csv", TABLE),
        ("t.csv", frame(TABLE).to_csv(sep=";")),
        ("support.csv", SUPPORT),
        ("support.csv", '"010"\n"110"\n'),
    ],
)
def test_fuzzed_input_gives_an_answer_or_a_clear_error(saved, name, clean):
    rng, outcomes = random.Random(0), set()
    for _ in range(1500):
        text = clean
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(text) + 1)
            end = start + rng.choice((0, 0, 1, 1, 3, 12))
            text = text[:start] + rng.choice(["", rng.choice(PIECES)]) + text[end:]
        source = text if name is None else saved(text, name)
        try:
            program = (
                Program("a + b + c", support=source) if name == "support.csv" else Program(source)
            )
            outcomes.add(analyse(program, count_only=True).remappings >= 1)
        except NesyError as error:
            outcomes.add("error" if str(error) else "silent")
    assert outcomes == {True, "error"}


def test_a_table_of_classes_gives_the_label_and_the_support(saved):
    text = "class,striped,hooves,swims\nzebra,1,1,0\ntiger,1,0,0\notter,0,0,1\n"
    program = Program(saved(text, "t.csv"))
    assert program.names == ("striped", "hooves", "swims")
    assert (program(1, 0, 0), program(1, 1, 1), program.support_size) == ("tiger", "no class", 3)


def test_a_column_that_a_truth_table_skips_is_named(saved):
    text = "name,a,b,label\nw,0,0,0\nx,0,1,1\ny,1,0,1\nz,1,1,0\n"
    assert "not read: name." in Program(saved(text, "t.csv")).notes[-1]


@pytest.mark.parametrize("grades", [(1, 2, 3, 4, 5), (-1, 4), (10, 3, 20)])
def test_a_truth_tables_values_need_not_count_from_zero(saved, grades):
    rows = "".join(f"{g},{lit},{int(g > 3 and lit)}\n" for g in grades for lit in (0, 1))
    program = Program(saved(f"grade,lit,label\n{rows}", "t.csv"))
    assert program.sizes == (len(grades), 2)
    assert [program(str(g), 1) for g in grades] == [g > 3 for g in grades]


def test_constraints_all_hold_and_their_worlds_are_offered_as_the_support(saved):
    path = saved("# Exactly one.\na or b\n\nnot a or not b\n", "rules.txt")
    assert Program(path) == Program("a xor b")
    assert "give the support satisfying" in Program(path).notes[-1]
    assert list(Program(path, support="satisfying").support.worlds()) == [(0, 1), (1, 0)]
    with pytest.raises(NesyError, match="true or false"):
        Program("a + b", support="satisfying")
