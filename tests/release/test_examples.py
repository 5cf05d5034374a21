"""A program that follows the docs keeps working."""

import re
import shlex
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest

import nesy
from nesy.cli.commands import parser

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("book/reference/*.md")), ROOT / "README.md"]
# Its examples need a cluster.
RUN = [page for page in PAGES if page.name != "sweeps.md"]


def blocks(language, pages):
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


@pytest.mark.slow
def test_the_python_examples_print_what_they_say(tmp_path):
    # The other guides build on this one's imports.
    pages = sorted(RUN, key=lambda page: page.name != "guide.md")
    code = "import torch; torch.manual_seed(0)\n" + "\n".join(blocks("python", pages))
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert len(promised) >= 5
    assert [line for line in printed.splitlines() if line in promised] == promised


def test_the_commands_that_the_docs_show_are_understood():
    lines = "".join(blocks("bash", PAGES)).replace("\\\n", "").splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("nesy ")]
    assert len(commands) >= 10
    for command in commands:
        assert parser().parse_args(command).run


def test_the_names_that_the_docs_show_exist():
    texts = [*PAGES, *ROOT.glob("book/*.ipynb")]
    pattern = r"(?<![\w/.-])nesy\.((?:[a-z_]+\.)*[A-Za-z_]\w*)"
    names = {name for page in texts for name in re.findall(pattern, page.read_text("utf-8"))}
    assert len(names) > 50
    for name in names:
        attrgetter(name)(nesy)
