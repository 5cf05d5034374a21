"""Sweeps on a real scheduler and two workers, on loopback."""

import socket
import subprocess
import sys

import pytest

import nesy
from tests.waiting import wait_until

SWEEP = ["sizes", "xor", "--sizes", "64,128", "--steps", "8", "--seeds", "4", "--device", "cpu"]


def records(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("records/*.json")}


@pytest.mark.slow
def test_killing_the_caller_a_worker_or_the_scheduler_loses_nothing(cluster, cli, tmp_path):
    (address, (scheduler, worker, _)), out = cluster, tmp_path / "cluster"
    command = [sys.executable, "-m", "nesy.cli", *SWEEP, "--cluster", address, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as caller:
        wait_until(lambda: len(records(out)) >= 2)
        caller.kill()
    first = records(out)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as caller:
        wait_until(lambda: len(records(out)) > len(first))
        worker.kill()
        assert len(records(out)) < 8
    assert (caller.returncode, len(records(out))) == (0, 8)
    assert first.items() < records(out).items()
    cli(*SWEEP, "--jobs", 1, "--out", tmp_path / "local")
    assert (out / "runs.csv").read_text() == (tmp_path / "local" / "runs.csv").read_text()

    for task, size in (("pvr", 100), ("digits", 40)):
        settings = {"steps": 3, "test_size": 20, "selection": "random", "progress": False}
        there = nesy.starvation.starve(task, size, cluster=address, device="cpu", **settings)
        assert there == nesy.starvation.starve(task, size, jobs=1, device="cpu", **settings)

    with pytest.raises(nesy.NesyError, match="diverged"):
        nesy.sweep([nesy.Config("xor", lr=1e30, size=256)], cluster=address, progress=False)

    with subprocess.Popen([*command, "--seeds", "20"], stderr=subprocess.PIPE, text=True) as caller:
        wait_until(lambda: len(records(out)) > 8)
        scheduler.kill()
        error = caller.communicate(timeout=120)[1]
    assert caller.returncode == 2
    assert "Finished runs are kept" in error


@pytest.mark.slow
def test_an_unreachable_address_is_explained(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "ftp://127.0.0.1:1", ""):
            status, _, error = cli(*SWEEP, "--cluster", address, "--out", tmp_path)
            assert (status, "`dask scheduler` prints" in error) == (2, True)
