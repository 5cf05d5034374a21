import json
import time
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

from nesy.runs import archive, pack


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
