"""Builds the book: executes a copy of every notebook, then has Jupyter Book render the copies."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from joblib import Parallel, delayed
from outputs import make_static
from traitlets.config import Config

ROOT = Path(__file__).resolve().parents[2]


def build(out: Path, parameters: dict[str, Any]) -> None:
    """Write the site to `out`/_build/html."""
    source, site = out / "_build" / "src", out / "_build" / "html"
    for folder in (source, site, out / "_build" / ".doctrees"):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "book", source, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / name, source)

    # The kernel is whichever `python` comes first on the path.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["PLOTLY_RENDERER"] = "plotly_mimetype"
    notebooks = sorted(source.glob("*.ipynb"))
    Parallel(n_jobs=min(4, os.cpu_count() or 1))(
        delayed(_execute)(n, parameters) for n in notebooks
    )

    jupyter_book = Path(sys.executable).with_name("jupyter-book")
    options = ["--path-output", str(out), "--warningiserror", "--keep-going", "--quiet"]
    subprocess.run([jupyter_book, "build", source, *options], check=True)
    # The download button should give a notebook to run, not the static copy.
    for notebook in notebooks:
        shutil.copy(ROOT / "book" / notebook.name, site / "_sources")


def _execute(path: Path, parameters: dict[str, Any]) -> None:
    print(f"Executing {path.name}", flush=True)
    known = papermill.inspect_notebook(path)
    with tempfile.TemporaryDirectory() as sockets:
        # Local sockets: kernels that start together cannot race for a port.
        local = Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}})
        notebook = papermill.execute_notebook(
            path,
            None,
            {name: value for name, value in parameters.items() if name in known},
            progress_bar=False,
            cwd=path.parent,
            config=local,
        )
    make_static(notebook)
    nbformat.write(nbformat.from_dict(notebook), path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT, help="the folder that gets _build")
    parser.add_argument("--quick", action="store_true", help="train for one epoch, as tests do")
    arguments = parser.parse_args()
    build(arguments.out.resolve(), {"epochs": 1} if arguments.quick else {})
