import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import nesy
from nesy.runs.writing import write_csv

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 25)
RIGHT, FLIPPED, XOR = 0.01 + 0.98 * BITS, 0.99 - 0.98 * BITS, BITS.sum(1) % 2


def frame(**patterns):
    """A column for each of a and b under each pattern, in which X stands for the name."""
    return pd.DataFrame(
        {
            pattern.replace("X", name): values[:, i]
            for pattern, values in patterns.items()
            for i, name in enumerate("ab")
        }
    )


@pytest.fixture
def audit(cli, tmp_path):
    def run(table, *flags, program="xor", truth=None):
        table.to_csv(tmp_path / "p.csv", index=False)
        if truth is not None:
            truth.to_csv(tmp_path / "t.csv", index=False)
            flags = (*flags, "--truth", tmp_path / "t.csv")
        status, out, error = cli(
            "audit", program, tmp_path / "p.csv", "--out", tmp_path / "a.html", "--json", *flags
        )
        return error if status else json.loads(out)

    return run


@pytest.mark.parametrize("name", ["X", "X_label", "X_value"])
def test_a_column_that_may_be_the_truth_is_asked_about(audit, name):
    table, pattern = frame(**{name: BITS, "X_pred": FLIPPED}), name.replace("X", "{}")
    assert f"--true {pattern!r}" in audit(table)
    found = audit(table, "--true", pattern)
    assert (found["learned"], found["concept_accuracy"]) == ("shortcut", 0)
    assert found["columns"][name.replace("X", "a")] == "true value of a"
    assert found["columns"]["b_pred"] == "predicted probability of b=1"
    assert audit(table, "--predicted", "{}_pred")["concept_accuracy"] is None


@pytest.mark.parametrize("name", ["X", "X_label", "X_pred"])
def test_a_models_own_choice_is_never_its_truth(audit, name):
    found = audit(frame(**{"X_prob": FLIPPED, name: 1 - BITS}).assign(label=XOR))
    assert (found["learned"], found["distrust"]) == ("unknown", ["a", "b"])
    assert "repeats the prediction" in found["columns"][name.replace("X", "a")]


def test_a_confidence_is_not_taken_for_the_probability_of_one(audit):
    table = frame(X_pred=BITS, X_prob=0 * BITS + 0.9, X_true=BITS)
    assert "--predicted '{}_pred'" in audit(table)
    assert audit(table, "--predicted", "{}_pred")["concept_accuracy"] == 1


def test_values_may_be_numbered_from_one(audit):
    found = audit(frame(X_1=FLIPPED, X_2=RIGHT, X_true=BITS))
    assert (found["learned"], found["columns"]["a_1"]) == ("truth", "predicted probability of a=0")
    assert "--values" in audit(frame(X_0=FLIPPED, X_1=RIGHT, X_2=0 * RIGHT))


def test_a_pattern_may_name_a_column_for_each_value(audit):
    table = frame(net_X_0=FLIPPED, net_X_1=RIGHT, gold_X=BITS)
    assert audit(table, "--predicted", "net_{}", "--true", "gold_{}")["learned"] == "truth"
    assert "with {} for each concept's name" in audit(table, "--predicted", "net")
    assert "no column is left" in audit(frame(X=BITS), "--predicted", "{}", "--true", "{}")


def test_in_a_table_of_truths_plain_names_are_true_values(audit, tmp_path):
    table = frame(X_1=FLIPPED)
    found = audit(table, truth=frame(X=BITS))
    assert (found["learned"], found["columns"]["a"]) == ("shortcut", "true value of a")
    paths = frame(X=np.full((100, 2), "x.png")).assign(label=XOR)
    assert audit(table, truth=paths)["concept_accuracy"] is None
    assert "has 99 rows" in audit(table, truth=frame(X=BITS[1:]))
    assert "--true" in audit(table, truth=frame(X=1 - BITS, X_1=FLIPPED))
    assert audit(frame(X=BITS), "--truth", tmp_path / "p.csv")["concept_accuracy"] is None


def test_a_label_that_may_be_the_models_is_asked_about(audit):
    table = frame(X=RIGHT)
    assert "--label 'output'" in audit(table.assign(output=XOR))
    assert "--label" in audit(table.assign(label=XOR, y_true=1 - XOR))
    assert (
        audit(table.assign(label=XOR, y_true=1 - XOR), "--label", "y_true")["label_accuracy"] == 0
    )


def test_a_label_may_have_a_column_for_each_part(audit):
    table = frame(X=RIGHT).assign(both=BITS.prod(1), either=BITS.max(1) > 0)
    found = audit(table, "--label", "both,either", program="(a and b, a or b)")
    assert (found["label_accuracy"], found["columns"]["either"]) == (1, "true label, part 2")


def test_rsbenchs_layout_is_read(tmp_path):
    rng, program = np.random.default_rng(0), nesy.Program("a + b", values=3)
    worlds, marginals = rng.integers(3, size=(50, 2)), rng.dirichlet(np.ones(3), (50, 2))
    sums = np.array([np.convolve(*pair) for pair in marginals])
    rows = np.c_[sums, worlds.sum(1), marginals.reshape(50, 6), worlds]
    np.savetxt(path := tmp_path / "p.csv", rows, delimiter=",")
    found, expected = nesy.audit(program, path), nesy.audit(program, marginals, worlds)
    assert found.metrics.concept_nll == pytest.approx(expected.metrics.concept_nll)
    assert found.label_accuracy == (sums.argmax(1) == worlds.sum(1)).mean()
    assert "Labels: column 6" in " ".join(repr(found).split())
    with pytest.raises(nesy.NesyError, match=r"rsbench's layout.*--values"):
        nesy.audit("a + b", path)


def test_names_that_look_like_formulas_survive_a_round_trip(tmp_path):
    program = nesy.Program(lambda x, y: "=2+2" if x else "no", concepts=["=1+1", "@b"])
    concepts = nesy.models.Factorised.from_bits(torch.tensor(RIGHT).logit())
    write_csv(path := tmp_path / "p.csv", nesy.metrics.Readings.of([concepts], program).to_rows())
    cells = path.read_text().replace("\n", ",").split(",")
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert nesy.audit(program, path, BITS).metrics.concept_accuracy == 1


@pytest.mark.parametrize(
    "names", ["a,a_1", "a,a_confidence", "label,b", "world,world_0", "a,a_image", "x1,x1_0"]
)
def test_no_column_of_predictions_overwrites_another(names):
    program = nesy.Program(names.replace(",", " xor "), concepts=names)
    logits = 3 * torch.randn(200, 2, 2, generator=torch.Generator().manual_seed(0))
    readings = nesy.metrics.Readings.of([nesy.models.Factorised(logits)], program)
    readings = replace(readings, images=(("one.png", "other.png"),) * 200)
    frame = readings.to_frame()
    # Each concept has its input, value, confidence, entropy and two shares.
    assert len(frame.columns) == 2 * 6 + 2 + program.world_count
    assert frame[list(program.names)].to_numpy().tolist() == readings.values.tolist()
    assert frame.label_confidence.tolist() == pytest.approx(readings.label_confidence.tolist())
    for table in (frame, frame.iloc[:, : -program.world_count]):
        assert nesy.audit(program, table, readings.values).metrics.concept_accuracy == 1


def test_a_concept_with_the_name_of_a_fixed_column_is_refused():
    concepts = nesy.models.Factorised(torch.zeros(1, 2, 2))
    readings = nesy.metrics.Readings.of([concepts], nesy.Program("predicted_label or b"))
    with pytest.raises(nesy.NesyError, match="rename that concept"):
        readings.to_rows()
