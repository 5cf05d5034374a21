import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

import nesy
from nesy.runs import Store, archive, pack
from nesy.runs.fingerprints import Fingerprint


def test_a_slow_packer_does_not_write_over_a_quick_ones_archive(tmp_path, monkeypatch):
    def record(name):
        (tmp_path / "records" / f"{name}.json").write_text(json.dumps({"name": name}))

    def slowly(*arguments):
        monkeypatch.undo()
        record("late")
        others.append(pool.submit(pack, tmp_path))
        time.sleep(0.3)
        archive.write_atomically(*arguments)

    (tmp_path / "records").mkdir()
    record("early")
    others = []
    monkeypatch.setattr(archive, "write_atomically", slowly)
    with ThreadPoolExecutor() as pool:
        pack(tmp_path)
    with ZipFile(others[0].result()) as packed:
        assert packed.namelist() == ["records/early.json", "records/late.json"]


def test_only_a_dead_processs_drafts_are_cleared(tmp_path):
    (store := Store(tmp_path, nesy.Run)).prepare()
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    names = [f".a.json.{ended.pid}.tmp", ".b.json.1.tmp", ".mine.tmp"]
    for name in names:
        (tmp_path / "records" / name).touch()
    store.prepare()
    assert sorted(path.name for path in (tmp_path / "records").iterdir()) == names[1:]


@pytest.mark.parametrize("task", ["pvr", "digits"])
def test_a_refused_sweep_leaves_no_folder(task, tmp_path):
    how = {"recipe": "paper", "encoder": tmp_path, "test_size": 8, "progress": False}
    with pytest.raises(nesy.NesyError, match="cannot load"):
        nesy.starvation.starve(task, 24, 0.5, out=tmp_path / "new" / "out", **how)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "body", ["from helper import f; return f()", "import helper; return helper.f()"]
)
def test_a_helper_that_is_imported_inside_a_function_counts(body, tmp_path, monkeypatch):
    def digest(number):
        (tmp_path / "helper.py").write_text(f"def f(): return {number}")
        sys.modules.pop("helper", None)
        found = Fingerprint(scope["loss"]).digest
        del sys.modules["helper"]
        return found

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    exec(f"def loss(): {body}", scope := {"__name__": "__main__"})
    assert digest(1) == digest(1) != digest(2)
