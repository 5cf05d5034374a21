"""A Sphinx extension that fits the theme to the book, and gives each page only its own scripts."""

from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", _drop_top_bar)
    # After sphinx.ext.mathjax has added its script.
    app.connect("html-page-context", _choose_scripts, priority=600)
    app.connect("autodoc-process-docstring", _keep_bars)
    app.connect("autodoc-process-docstring", _drop_field_numbers)
    return {"parallel_read_safe": True}


def _drop_top_bar(app: Sphinx, config: Config) -> None:
    """The parent theme's bar has hidden twins of the two menu buttons, which take their handlers.

    It is left out when it has no items. `_config.yml` could only replace all the theme's options.
    """
    config.html_theme_options["navbar_persistent"] = []


def _choose_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    scripts, body = context["script_files"], context.get("body", "")
    # Thebe is unused, and its inline script is declared twice, which throws on every page.
    _remove(scripts, "thebe")
    _remove(scripts, app.config.mathjax_path)
    if 'class="nesy-figure"' in body:
        app.add_js_file("plotly.min.js", loading_method="async", id="nesy-plotly")
    if 'class="math ' in body:
        # The type keeps the browser from loading it. figures.js does, after the first figure.
        app.add_js_file(app.config.mathjax_path, type="text/plain", id="nesy-math")
    if 'class="nesy-widget' in body:
        app.add_js_file("widgets.js")
        app.add_css_file("widgets.css")


def _remove(scripts: list[Any], word: str) -> None:
    """Drop the scripts with `word` in their address or text."""
    scripts[:] = [
        script
        for script in scripts
        if word not in f"{script.filename}{script.attributes.get('body', '')}".lower()
    ]


def _keep_bars(app: Sphinx, kind: str, name: str, _: Any, options: Any, lines: list[str]) -> None:
    """Formulas in docstrings have bars, as in |C_y|, which reST would read as substitutions."""
    lines[:] = [line.replace("|", "\\|") for line in lines]


def _drop_field_numbers(
    app: Sphinx, kind: str, name: str, _: Any, options: Any, lines: list[str]
) -> None:
    """Python gives each field of a named tuple a docstring that tells a reader nothing."""
    lines[:] = [line for line in lines if not line.startswith("Alias for field number")]
