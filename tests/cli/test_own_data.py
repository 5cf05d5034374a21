import csv
import json
import random

import pytest


@pytest.fixture
def table(shapes, tmp_path):
    rng, files = random.Random(0), [sorted((shapes / v).iterdir()) for v in "01"]
    worlds = [(rng.getrandbits(1), rng.getrandbits(1)) for _ in range(1500)]
    rows = [
        (rng.choice(files[a]), rng.choice(files[b]), str(a != b).upper(), a, b) for a, b in worlds
    ]
    for name, width in (("plain.csv", 3), ("true.csv", 5)):
        with (tmp_path / name).open("w", newline="") as file:
            lines = [("a", "b", "label", "a_true", "b_true"), *rows]
            csv.writer(file).writerows(line[:width] for line in lines)
    return tmp_path / "plain.csv"


def test_from_a_table_to_an_audit(cli, table, tmp_path):
    model, out, report = (tmp_path / name for name in ("m.safetensors", "p.csv", "a.html"))
    options = ("--model", "remapping-mixture", "--lr", 0.003, "--save", model, "--json")
    trained = json.loads(cli("train", "xor", "--data", table, *options)[1])
    assert trained["label_accuracy"] > 0.95
    assert trained["concept_accuracy"] is trained["concept_ece"] is trained["concept_nll"] is None
    assert "left out" in " ".join(trained["notes"])
    assert "a = 0 (50%)" in cli("predict", model, "--data", table, "--out", out)[1]
    truth = ("--truth", tmp_path / "true.csv")
    found = json.loads(cli("audit", "xor", out, *truth, "--out", report, "--json")[1])
    # The test rows show a few pictures again and again, which is too little to judge confidence.
    assert (found["learned"], found["honesty"], found["distrust"]) == (
        "hedged",
        "unknown",
        ["a", "b"],
    )
    assert "Reliability diagram" in report.read_text()


def test_no_command_writes_over_its_input(cli, table):
    before = table.read_bytes()
    for command in (
        ("train", "xor", "--data", table, "--save", table),
        ("predict", "model", "--data", table, "--out", table),
        ("audit", "xor", table, "--out", table),
    ):
        status, _, error = cli(*command)
        assert (status, "is an input" in error) == (2, True)
    assert table.read_bytes() == before


@pytest.mark.slow
def test_a_folder_trains_a_network_per_concept(cli, shapes):
    options = ("--family", "separate", "--epochs", 1, "--lr", 0.001, "--json")
    trained = json.loads(cli("train", "a and b", "--images", shapes, *options)[1])
    assert (trained["family"], trained["concept_accuracy"]) == ("separate", 1)


@pytest.mark.slow
def test_a_study_writes_its_table(cli, tmp_path):
    status, out, _ = cli(
        "study", "mixture", "--seeds", 1, "--epochs", 1, "--jobs", 1, "--out", tmp_path
    )
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert (status, [row["task"] for row in rows]) == (0, ["xor", "traffic-lights"])
    assert f"{100 * float(rows[1]['concept_accuracy']):.1f}" in out
    assert float(rows[0]["training_seconds"]) > 0
