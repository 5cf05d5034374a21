"""A Sphinx extension that lets the site draw its figures with no outside host."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", _choose_scripts)
    app.connect("build-finished", _copy_plotly)
    return {"parallel_read_safe": True}


def _choose_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    # Thebe is unused, and its inline script is declared twice, which throws on every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes.get('body', '')}".lower()
    ]
    if 'class="nesy-figure"' in context.get("body", ""):
        app.add_js_file("plotly.min.js", loading_method="defer")


def _copy_plotly(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        library = files("plotly") / "package_data" / "plotly.min.js"
        shutil.copyfile(str(library), Path(app.outdir) / "_static" / "plotly.min.js")
