import json
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

import nesy
from nesy.runs import Store
from nesy.runs.writing import write_csv

SHORT = nesy.Config("xor", epochs=1, batch_size=256, size=1024)


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("records/*.json")}


@pytest.mark.slow
def test_a_killed_sweep_resumes_to_the_figures_of_a_serial_one(tmp_path, cli):
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    sweep = ["sizes", "xor", "--sizes", "64,128", "--steps", "8", "--seeds", "6", "--device", "cpu"]
    command = [sys.executable, "-m", "nesy.cli", *sweep, "--jobs", "2", "--out", killed]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(stamps(killed)) < 3 and process.poll() is None:
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children()
        process.kill()
    finished = stamps(killed)
    assert 3 <= len(finished) < 12
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []

    assert cli(*sweep, "--jobs", 1, "--out", killed)[0] == 0
    assert finished.items() < stamps(killed).items()
    cli(*sweep, "--jobs", 1, "--out", whole)
    assert (killed / "runs.csv").read_text() == (whole / "runs.csv").read_text()
    assert nesy.load_runs(killed) == nesy.load_runs(whole)


@pytest.mark.slow
def test_a_changed_config_is_never_reused_and_the_old_record_stays(tmp_path):
    changes = [{}, {"lr": 1e-3}, {"batch_size": 512}, {"seed": 1}, {"program": "a <-> b"}]
    for count, change in enumerate(changes, 1):
        config = replace(SHORT, **change)
        nesy.sweep([config], tmp_path, progress=False)
        assert config in [run.config for run in nesy.load_runs(tmp_path)]
        assert len(stamps(tmp_path)) == count


@pytest.fixture(scope="module")
def run():
    return nesy.recorded(task="xor", seed=0)[0]


def without_metrics(text):
    return json.dumps({**json.loads(text), "metrics": {}})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[]", "no format version"),
        (without_metrics, "metrics.label_accuracy"),
        (lambda text: text.replace('"layers"', '"x"'), "not a stored program"),
        (lambda text: text.replace('"format":1', '"format":99'), "upgrade"),
    ],
)
def test_a_damaged_record_is_named_and_kept(tmp_path, run, cli, damage, message):
    store = Store(tmp_path, nesy.Run)
    store.prepare()
    path = store.save(run)
    assert store.load() == [run]
    path.write_text(damaged := damage(path.read_text()))
    status, out, err = cli("reproduce", "--out", tmp_path)
    assert (status, out) == (2, "")
    assert path.name in err
    assert message in err
    assert path.read_text() == damaged


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "runs.csv", [{"task": "-a + b", "figure": -1.5}])
    assert (tmp_path / "runs.csv").read_text() == "task,figure\n'-a + b,-1.5\n"
