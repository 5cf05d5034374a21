"""What a cell means, in truth tables, supports, predictions and estimates."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nesy
from nesy import NesyError, Program, analyse
from nesy.tables.categories import Categories
from nesy.tables.reading import read_table

BITS = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})


def categories(**counts):
    cells = [cell for cell, count in counts.items() for _ in range(count)]
    return Categories.read(read_table(pd.DataFrame({"y": cells})), "y")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["EU", "AS", "NA"], ("AS", "EU", "NA")),
        (["land", "water", "NA"], ("land", "water")),
        (["yes", "no", "NA"], ("no", "yes")),
        (["+", "0", "-"], ("0", "+", "-")),
        (["entailment", "neutral", "-"], ("entailment", "neutral")),
        (["0", "1", "2", "-1"], ("0", "1", "2")),
        (["0", "1", "-1"], ("-1", "0", "1")),
        (["1", "2", "None"], ("1", "2")),
        (["hat", "none"], ("hat", "none")),
        (["1", "01", "1.1", "1.10"], ("01", "1", "1.1", "1.10")),
        (["Austria", "Australia"], ("Australia", "Austria")),
    ],
)
def test_a_mark_is_a_value_or_a_blank_by_its_company(cells, values):
    assert categories(**dict.fromkeys(cells[:-1], 20), **{cells[-1]: 2}).values == values


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"landbird": 20, "waterbird": 20, "landbird.": 2}, "row 40: .*slip for 'landbird'"),
        ({"landbird": 20, "waterbird": 20, "waterbrid": 1}, "row 40: .*slip for 'waterbird'"),
        ({"0": 20, "1": 20, "2": 20, "-1": 20}, "-1 is common"),
    ],
)
def test_a_doubtful_class_is_asked_about(counts, message):
    with pytest.raises(NesyError, match=message):
        categories(**counts)


@pytest.mark.parametrize("name", ["p(1)", "p_true", "P(y=1)", "probability"])
def test_one_column_of_probabilities_is_a_noisy_beta(name):
    program = Program(BITS.assign(**{name: [0.1, 0.9, 0.9, 0.1]}))
    assert program.probabilities(0, 1) == pytest.approx({0: 0.1, 1: 0.9})
    assert analyse(program).shortcuts == 1


def test_probabilities_go_before_a_label_that_agrees_with_them():
    table = BITS.assign(**{"p(0)": [0.9, 0.2, 0.2, 0.6], "p(1)": [0.1, 0.8, 0.8, 0.4]})
    report = analyse(table.assign(label=[0, 1, 1, 0]))
    assert report.shortcuts == 0
    assert "1 near shortcut" in report.to_dict()["verdict"]
    with pytest.raises(NesyError, match=r"row 3: .*not the likeliest"):
        Program(table.assign(label=[0, 1, 1, 1]))


def test_a_support_in_celebas_layout_is_read():
    table = (2 * BITS - 1).assign(partition=[0, 1, 2, 0])
    assert analyse(Program("a and b", support=table), "separate").shortcuts == 2
    with pytest.raises(NesyError, match="only -1 and 1"):
        Program("a and b", support=table.assign(b=BITS.b, partition="train"))


def test_a_support_may_be_a_dataframe_of_data():
    table = BITS.add_suffix("_true").assign(a="x.png", is_training_img=[1, 0, 0, 1])
    assert list(Program("a and b", support=table).support.worlds()) == [(0, 0), (1, 1)]


@pytest.mark.parametrize(
    "labels", [["+", "-", "-", "0"], ["1.1", "1.10", "1.10", "2"], ["=a", "'=a", "@b", "-c"]]
)
def test_an_estimate_reads_back_its_labels_as_they_were_written(labels, tmp_path):
    table = pd.concat([BITS.assign(label=labels)] * 10)
    estimate = nesy.estimate("concept a, b", table)
    assert estimate.rows == 40
    again = Program(estimate.save(tmp_path / "beta.csv"))
    assert again == estimate.program
    assert [again(*world) for world in again.worlds()] == [y.lstrip("'") for y in labels]


def test_an_estimate_keeps_types_inputs_and_the_support(rng, tmp_path):
    rules = Program(
        "type shape = square, circle; input left = s: shape, a; input right = b\n"
        "label = s == circle; support = a == b"
    )
    shapes, bits = rng.choice(["circle", "square"], 100), rng.integers(2, size=100)
    table = pd.DataFrame({"s": shapes, "a": bits, "b": bits, "label": shapes == "circle"})
    table[["left_1", "right_1"]] = rng.normal(size=(100, 2))
    beta = Program(nesy.estimate(rules, table).save(tmp_path / "beta.csv"))
    assert (beta.concepts, beta.support) == (rules.concepts, rules.support)
    assert len(nesy.config(beta, data=table, features="{}_*").code("data").test) == 20


def test_smoothing_hides_no_shortcut(rng):
    table = pd.DataFrame(rng.integers(2, size=(200, 2)), columns=["a", "b"])
    exact = nesy.estimate("concept a, b", table.assign(label=table.a ^ table.b)).program
    assert exact == Program("a xor b")
    flipped = table.assign(label=table.a ^ table.b ^ (rng.random(200) < 0.1))
    verdict = analyse(nesy.estimate("concept a, b", flipped).program, count_only=True)
    assert "1 near shortcut" in verdict.to_dict()["verdict"]


def test_an_estimate_from_noise_is_right_by_chance_alone(rng):
    table = pd.DataFrame(rng.integers(4, size=(60, 4)), columns=[*"abcd"])
    estimate = nesy.estimate("concept a, b, c, d: 4", table.assign(label=rng.integers(5, size=60)))
    assert estimate.accuracy < 0.33
    assert estimate.strength > 0


def test_an_estimate_replaces_no_file_unasked(cli, saved_frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, theirs = saved_frame(BITS.assign(label=[0, 1, 1, 0])), saved_frame(BITS, "beta.csv")
    assert "--out" in cli("estimate", "concept a, b", table)[2]
    assert pd.read_csv(theirs).equals(BITS)


def test_numbers_that_are_no_probabilities_are_called_what_they_may_be():
    degrees = pd.DataFrame({"a_0": [0.7], "a_1": [0.6], "b_0": [0.1], "b_1": [0.9]})
    with pytest.raises(NesyError, match="truth degrees"):
        nesy.audit("xor", degrees)
    logits = np.array([[2.0, -1.0]])
    with pytest.raises(NesyError, match=r"do not sum to 1\. If they are logits"):
        nesy.audit("xor", [[0, 1]], learned=True, predicted_labels=logits)


def test_an_audit_takes_its_truth_as_a_dataframe_and_shows_a_constant_answer():
    truth = BITS.iloc[[0, 1, 1, 3]]
    audit = nesy.audit("xor", truth.to_numpy(), truth=truth)
    assert audit.to_dict()["constant_concept_accuracy"] == 0.75
    assert "A constant answer gets 75.0%" in " ".join(repr(audit).split())


def test_a_runs_constant_answer_comes_from_its_training_rows(rng):
    table = pd.DataFrame({"split": ["train"] * 30 + ["test"] * 10, "f": rng.normal(size=40)})
    table["a_true"] = [1] * 20 + [0] * 10 + [1] * 2 + [0] * 8
    table = table.assign(b_true=1, label=table.a_true)
    run = nesy.train("a and b", data=table, features="f", epochs=1, progress=False)
    assert run.metrics.constant_concept_accuracy == pytest.approx((0.2 + 1) / 2)
    assert "constant answer     60.00%" in repr(run)


def test_an_expression_is_analysed_without_pandas_or_torch():
    code = (
        "import sys; from nesy.cli import main; main(['analyse', 'xor']); "
        "sys.exit(bool({'numpy', 'pandas', 'torch'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
