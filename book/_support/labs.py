"""Writes the chapters that have exercises in code, without solutions, for a class to work in."""

import argparse
import re
import shutil
from pathlib import Path

import nbformat

import colab
from links import make_absolute

ROOT = Path(__file__).resolve().parents[2]
BOOK = ROOT / "book"
_ANSWER = re.compile(r"\s*<details><summary>Answer</summary>.*?</details>", re.DOTALL)
_NOTE = """
>
> **This is a lab copy.** Each exercise has a gap, and then a cell that checks your work. *Run all*
> stops at the first gap that is still open. `README.md`, beside this file, has the lab's plan."""


def write_labs(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    repository = colab.find_repository(ROOT)
    names = [path.name for path in BOOK.glob("*.ipynb") if _has_exercises(path)]
    for name in names:
        colab.write_runnable(BOOK / name, folder / name, repository)
        notebook = nbformat.read(folder / name, as_version=4)
        notebook.cells = [cell for cell in notebook.cells if "solution" not in _tags(cell)]
        notebook.cells[0].source += _NOTE
        for cell in notebook.cells:
            cell.source = _ANSWER.sub("", cell.source)
        nbformat.write(notebook, folder / name)

    site = colab.site_address(repository)

    def chapter(name: str) -> str:
        return name if name in names else f"{site}{Path(name).stem}.html"

    plan = make_absolute((BOOK / "teaching.md").read_text("utf-8"), BOOK, site, chapter)
    (folder / "README.md").write_text(_ANSWER.sub("", plan), "utf-8")
    print(f"Wrote {len(names)} notebooks and their plan to {folder}")


def _has_exercises(path: Path) -> bool:
    return any("exercise" in _tags(cell) for cell in nbformat.read(path, as_version=4).cells)


def _tags(cell: nbformat.NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT, help="the folder that gets _build")
    write_labs(parser.parse_args().out / "_build" / "labs")
