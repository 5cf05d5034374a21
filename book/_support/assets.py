"""What the widgets need on a site with no kernel: their script, recordings, and Python."""

import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path
from typing import Any

import lark

import nesy
from nesy.logic import FAMILIES
from nesy.widgets import answers, drawings
from nesy.widgets.atlas import films_of
from nesy.widgets.base import FRONT, front_end

PYODIDE = "314.0.8"
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)
_HERE = Path(__file__).parent


def write_assets(static: Path, cache: Path) -> None:
    """Fill the site's `static` folder. Pyodide's package is kept in `cache` between builds."""
    package = _fetch_pyodide(cache)
    if package is not None:
        _write_python(static / "python", package)
    host = (_HERE / "host.js").read_text(encoding="utf-8")
    flag = f"const PYODIDE = {json.dumps(package is not None)};"
    script = f'(() => {{\n"use strict";\n{flag}\n{front_end()}\n{host}\n}})();\n'
    (static / "widgets.js").write_text(script, encoding="utf-8")
    shutil.copy(FRONT / "widgets.css", static)
    for split in answers.two_bit_programs():
        _write_recording(static, f"atlas-{split}", films_of(split))
    _write_recording(static, "answers", _preset_answers())


def _fetch_pyodide(cache: Path) -> Path | None:
    package, npm = cache / f"pyodide-{PYODIDE}.tgz", shutil.which("npm")
    if not package.exists() and npm:
        cache.mkdir(parents=True, exist_ok=True)
        command = [npm, "pack", f"pyodide@{PYODIDE}", "--loglevel=error"]
        subprocess.run(command, cwd=cache, stdout=subprocess.DEVNULL, check=False)
    if package.exists():
        return package
    cause = "npm could not fetch Pyodide" if npm else "npm is not installed, so Pyodide is missing"
    print(f"Note: {cause}. The site's editor will have only its recorded answers.", flush=True)
    return None


def _write_python(folder: Path, package: Path) -> None:
    folder.mkdir(parents=True)
    with tarfile.open(package) as archive:
        for name in _PYODIDE_FILES:
            if file := archive.extractfile(f"package/{name}"):
                (folder / name).write_bytes(file.read())
    shutil.copy(_HERE / "worker.js", folder)
    ours, theirs = Path(nesy.__file__).parent, Path(lark.__file__).parent
    # Without its __init__, which imports ipywidgets, nesy/widgets is a plain namespace.
    plain = (Path(answers.__file__), Path(drawings.__file__))
    sources = {
        ours: [ours / "__init__.py", *plain, *(ours / "logic").rglob("*.py")],
        theirs: list(theirs.rglob("*.py")),
    }
    with zipfile.ZipFile(folder / "nesy.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for root, paths in sources.items():
            for path in sorted(paths):
                archive.write(path, path.relative_to(root.parent))


def _preset_answers() -> dict[str, Any]:
    """By the key that host.js makes of a state."""
    presets = answers.PRESETS.values()
    states = [
        answers.DEFAULT | preset | {"family": name} for preset in presets for name in FAMILIES
    ]
    return {_compact(list(state.values())): answers.answer({"state": state}) for state in states}


def _write_recording(static: Path, name: str, data: dict[str, Any]) -> None:
    (static / "recordings").mkdir(exist_ok=True)
    script = f"(window.nesyRecordings ??= {{}})[{_compact(name)}] = {_compact(data)};\n"
    (static / "recordings" / f"{name}.js").write_text(script, encoding="utf-8")


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))
