import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.waiting import wait_until

DASK = Path(sys.executable).with_name("dask")


@pytest.fixture
def mine(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("mine.py"), tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    with monkeypatch.context() as briefly:
        briefly.syspath_prepend(tmp_path)
        module = importlib.import_module("mine")
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield module
    del sys.modules["mine"]


@pytest.fixture
def cluster(tmp_path_factory):
    """Each process has an empty folder of its own to work in."""
    started = []

    def start(*arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [DASK, *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        home = tmp_path_factory.mktemp("node")
        started.append(
            subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], cwd=home, **quiet)
        )
        return home

    try:
        card = start("scheduler", "--port", "0", "--scheduler-file", "card.json") / "card.json"
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for threads in "12":
            start("worker", address, "--nthreads", threads, "--no-nanny")
        yield address, started
    finally:
        for process in started:
            process.kill()
            process.wait()
