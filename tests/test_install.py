import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_trains_and_finds_its_recordings_in_another_folder(tmp_path):
    def run(*arguments, **options):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, **options)

    run("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    site = tmp_path / "site"
    run(
        "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl")
    )
    env = {**os.environ, "PYTHONPATH": str(site)}
    script = "import nesy; print(nesy.datasets.data_folder(), len(nesy.recorded()))"
    assert run("-c", script, env=env, text=True) == f"{site.resolve() / 'nesy' / 'data'} 240\n"
    trained = run(
        site / "bin" / "nesy", "train", "xor", "--epochs", "1", "--lr", "0.001", "--json", env=env
    )
    assert json.loads(trained)["label_accuracy"] > 0.9
