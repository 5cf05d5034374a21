import subprocess
import sys

import pytest

import nesy
from nesy.runs import Store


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


def test_a_record_of_an_unknown_paper_is_not_called_damaged(tmp_path):
    (tmp_path / "records").mkdir()
    (tmp_path / "records" / "a.json").write_text('{"format": 1, "paper": "third"}')
    with pytest.raises(nesy.NesyError, match="holds runs of the third paper"):
        nesy.load_runs(tmp_path)
