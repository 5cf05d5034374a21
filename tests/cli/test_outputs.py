import itertools
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tqdm import tqdm

MODEL = Path(__file__).parents[1] / "training" / "format-1.safetensors"


@pytest.fixture
def audit(cli, tmp_path):
    (tmp_path / "p.csv").write_text("a,b\n0.1,0.9\n")
    return lambda out: cli("audit", "xor", tmp_path / "p.csv", "--out", out)


def test_a_link_is_followed_and_the_file_keeps_its_mode(audit, tmp_path):
    (real := tmp_path / "real.html").touch(0o600)
    (link := tmp_path / "link.html").symlink_to(real)
    assert audit(link)[0] == 0
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o600)
    assert "Concept audit" in real.read_text()


def test_a_pipe_is_written_to_and_stays_a_pipe(audit, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        page = pool.submit(pipe.read_text)
        assert audit(pipe)[0] == 0
        assert "Concept audit" in page.result()
    assert pipe.is_fifo()


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_known_under_another_name(audit, tmp_path, link):
    link(tmp_path / "p.csv", tmp_path / "other")
    assert "is an input" in audit(tmp_path / "other")[2]


def test_no_image_is_written_over(cli, shapes, tmp_path):
    folder = shutil.copytree(shapes, tmp_path / "images")
    image, table = folder / "0" / "0.png", tmp_path / "pairs.csv"
    table.write_text("a,b,label\nimages/1/0.png,images/0/0.png,1\n")
    for command in (
        ("train", "xor", "--images", folder, "--save", image),
        ("train", "xor", "--data", table, "--save", image),
        ("predict", MODEL, "--data", table, "--out", image),
    ):
        assert "is an input" in cli(*command)[2]
    assert image.read_bytes() == (shapes / "0" / "0.png").read_bytes()


def test_json_has_null_for_what_is_not_a_number(cli, monkeypatch):
    answer = {"nll": float("inf"), "ece": float("nan"), "name": "NaN"}
    monkeypatch.setattr("nesy.cli.census.run", lambda _: answer)
    assert cli("census", "--json")[1] == '{"nll": null, "ece": null, "name": "NaN"}\n'


@pytest.mark.parametrize("module", ["lark", "torch.nn"])
def test_ctrl_c_during_an_import_stops_with_no_traceback(module):
    # The import swallows the exception, as some in numpy and torch do.
    script = f"""
import signal, sys
class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try: signal.raise_signal({int(signal.SIGINT)})
            except BaseException: pass
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
from nesy.cli import main
sys.exit(main(["train", "xor", "--size", "8"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (130, "interrupted")


def test_the_help_sets_the_books_commands_apart(cli):
    usual, _, book = cli("--help")[1].partition("regenerate the book")
    assert ("    audit " in usual, "    reproduce " in usual) == (True, False)
    assert "    reproduce " in book


def test_a_log_gets_a_few_lines_of_progress_and_every_message(cli, monkeypatch):
    def with_bars(_):
        for _ in tqdm(range(30), mininterval=0):
            for _ in tqdm(range(100), mininterval=0, miniters=1, leave=False):
                pass
        print("a warning", file=sys.stderr)
        return "done"

    # Each drawing of a bar takes a second.
    monkeypatch.setattr("nesy.cli.progress.monotonic", itertools.count().__next__)
    monkeypatch.setattr("nesy.cli.census.run", with_bars)
    *progress, message = cli("census")[2].splitlines()
    assert message == "a warning"
    assert 3 <= len(progress) <= 6
    assert all("%|" in line and line.isprintable() for line in progress)
