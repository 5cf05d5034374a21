"""The parts of the build that depend on where it runs."""

import shutil
import subprocess
import sys
import types
import zipfile
from pathlib import Path

import nbformat
import pytest

from book._support import assets, colab, links, outputs, plotly_bundle, posters

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("remote", "found"),
    [
        ("git@github.com:owner/name.git", "owner/name"),
        ("https://user:secret@github.com/owner/my.book", "owner/my.book"),
        ("https://example.org/owner/name.git", None),
        ("owner/name", None),
        (None, None),
    ],
)
def test_the_address_comes_from_the_environment_or_a_github_remote(
    tmp_path, monkeypatch, remote, found
):
    monkeypatch.delenv("NESY_REPOSITORY", raising=False)
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    if remote:
        subprocess.run(["git", "-C", tmp_path, "remote", "add", "origin", remote], check=True)
    assert colab.find_repository(tmp_path) == found
    monkeypatch.setenv("GITHUB_REPOSITORY", "other/fork")
    assert colab.find_repository(tmp_path) == "other/fork"


@pytest.mark.parametrize("path", sorted(ROOT.glob("book/*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.parametrize("installed", [False, True])
def test_the_set_up_cell_installs_only_what_is_missing(tmp_path, monkeypatch, path, installed):
    colab.write_runnable(path, tmp_path / path.name, "owner/name")
    cells = nbformat.read(tmp_path / path.name, 4).cells
    setup = next(cell for cell in cells if cell.cell_type == "code")
    calls = []
    output = types.SimpleNamespace(enable_custom_widget_manager=lambda: calls.append("widgets"))
    monkeypatch.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
    monkeypatch.setitem(sys.modules, "google.colab.output", output)
    monkeypatch.setattr("importlib.util.find_spec", lambda _: installed or None)
    monkeypatch.setattr("subprocess.run", lambda command, **_: calls.append(command[-1]))
    exec(setup.source, {})
    assert calls == ["git+https://github.com/owner/name"] * (not installed) + ["widgets"]


def test_without_npm_the_widgets_keep_their_recorded_answers(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("shutil.which", lambda _: None)
    assets.write_assets(tmp_path, tmp_path / "cache")
    assert "npm is not installed" in capsys.readouterr().out
    assert "const PYODIDE = false" in (tmp_path / "widgets.js").read_text()
    assert len(list(tmp_path.glob("recordings/atlas-*.js"))) == 14
    assert len(list(tmp_path.glob("recordings/digit-*.js"))) == 10
    assert (tmp_path / "recordings" / "answers.js").is_file()


def test_without_npm_the_figures_get_the_whole_of_plotly(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("shutil.which", lambda _: None)
    plotly_bundle.write_plotly(tmp_path, tmp_path / "cache")
    assert "npm is not installed" in capsys.readouterr().out
    assert "plotly.js v" in (tmp_path / "plotly.min.js").read_text(encoding="utf-8")[:100]


def test_without_chromium_the_pages_get_no_stills(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("shutil.which", lambda _: None)
    page = '<div class="nesy-figure"><script>{}</script></div>'
    (tmp_path / "page.html").write_text(page)
    posters.add_posters(tmp_path)
    assert "could not run Chromium" in capsys.readouterr().out
    assert (tmp_path / "page.html").read_text() == page


def test_a_trace_that_the_site_cannot_draw_stops_the_build():
    figure = {"data": [{"type": "surface"}], "layout": {"height": 100, "meta": {"alt": "A hill"}}}
    notebook = {"metadata": {}, "cells": [{"outputs": [{"data": {outputs.PLOTLY: figure}}]}]}
    with pytest.raises(ValueError, match=r"hills\.ipynb .*surface"):
        outputs.make_static(notebook, "hills.ipynb")


def test_a_word_that_fits_two_terms_of_the_glossary_must_say_which():
    link, book = "[shortcut](reference/glossary.md{})", ROOT / "book"
    with pytest.raises(ValueError, match=r"Reasoning shortcut.*Joint shortcut"):
        links.with_terms(link.format(""), book)
    role = links.with_terms(link.format(" 'Reasoning shortcut'"), book)
    assert role == "{term}`shortcut <Reasoning shortcut>`"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_pages_python_is_compiled_ahead(site):
    with zipfile.ZipFile(site / "_static" / "python" / "nesy.zip") as archive:
        assert {"grammar.pickle", "nesy/widgets/answers.pyc"} <= set(archive.namelist())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_packages_that_read_their_own_source_keep_it(site):
    with zipfile.ZipFile(site / "_static" / "python" / "nesy.zip") as archive:
        assert {"nesy/__init__.py", "nesy/logic/__init__.py"} <= set(archive.namelist())
