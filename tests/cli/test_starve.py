import csv
import json

import pytest

import nesy

BRIEF = ("--steps", 5, "--test-size", 20, "--jobs", 1)


@pytest.mark.slow
def test_more_data_cures_pvr(cli, tmp_path):
    arguments = ("--sizes", "500,8000", "--share", 0.9, "--seeds", 1, "--out", tmp_path, "--json")
    status, out, _ = cli("starve", "pvr", *arguments, "--jobs", 1)
    starved, fed = json.loads(out)["rows"]
    assert status == 0
    assert starved["accuracy"] - starved["shifted_accuracy"] > 0.3
    assert fed["shifted_accuracy"] > 0.95


def test_tasks_share_a_folder_and_no_run_is_repeated(cli, tmp_path):
    cli("starve", "lego-pair", "--sizes", 50, "--seeds", 1, "--out", tmp_path, *BRIEF)
    (first,) = (tmp_path / "records").iterdir()
    made = first.stat().st_mtime_ns
    cli("starve", "lego-pair", "--sizes", 50, "--seeds", 2, "--out", tmp_path, *BRIEF)
    _, out, _ = cli("starve", "digits", "--sizes", "40,80", "--seeds", 1, "--out", tmp_path, *BRIEF)
    assert "worst group" in out
    assert first.stat().st_mtime_ns == made
    header, *rows = csv.reader((tmp_path / "runs.csv").read_text().splitlines())
    assert ",".join(header[:7]) == "task,size,share,selection,seed,accuracy,shifted_accuracy"
    assert [" ".join(row[:5]) for row in rows] == [
        "lego-pair 50 0.6 random 0",
        "lego-pair 50 0.6 random 1",
        "digits 40 0.9 random 0",
        "digits 80 0.9 typical 0",
        "digits 80 0.9 random 0",
        "digits 80 0.9 atypical 0",
    ]
    with pytest.raises(nesy.NesyError, match=r"nesy\.starvation\.load_runs"):
        nesy.load_runs(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pvr --share 90", "For 90%, write 0.9"),
        ("pvr --share=-1", "from 0 to 1"),
        ("pvr --sizes 1,000", "as in 500,8000"),
        ("pvr --sizes 2000000", "from 1 to 1000000"),
        ("pvr --selection typical", "a task of vision or language"),
        ("pvr --encoder somewhere", "Choose the paper recipe"),
        ("lego", "lego-pair"),
        ("digits --sizes 200,50000", "Use a size of at most"),
        ("digits --sizes 4,8", "'nine without the mark' empty"),
        ("celeba", "Give --data"),
        ("celeba --data nowhere", "no such folder"),
        ("multinli --data nowhere.jsonl", "no such file"),
    ],
)
def test_bad_input_says_what_to_do(cli, tmp_path, arguments, message):
    status, out, err = cli("starve", *arguments.split(), "--out", tmp_path)
    assert (status, out) == (2, "")
    assert message in err


def test_sizes_holds_the_steps_fixed(cli, tmp_path):
    arguments = ("--sizes", "64,128", "--steps", 4, "--seeds", 1, "--jobs", 1, "--out", tmp_path)
    assert cli("sizes", "xor", *arguments)[0] == 0
    runs = nesy.load_runs(tmp_path)
    assert sorted((run.config.size, run.config.epochs) for run in runs) == [(64, 4), (128, 2)]
    assert {run.trajectory.snapshots[-1].step for run in runs} == {4}
