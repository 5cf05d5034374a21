"""A Sphinx extension that lets the site draw its figures and widgets with no outside host."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", _choose_scripts)
    app.connect("build-finished", _copy_plotly)
    app.connect("autodoc-process-docstring", _keep_bars)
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
    if 'class="nesy-widget' in context.get("body", ""):
        app.add_js_file("widgets.js")
        app.add_css_file("widgets.css")


def _copy_plotly(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        library = files("plotly") / "package_data" / "plotly.min.js"
        shutil.copyfile(str(library), Path(app.outdir) / "_static" / "plotly.min.js")


def _keep_bars(app: Sphinx, kind: str, name: str, _: Any, options: Any, lines: list[str]) -> None:
    """Formulas in docstrings have bars, as in |C_y|, which reST would read as substitutions."""
    lines[:] = [line.replace("|", "\\|") for line in lines]
