"""A figure as a file for a paper."""

from importlib.util import find_spec
from pathlib import Path

from plotly import graph_objects as go

from nesy.errors import NesyError, check_choice, check_whole
from nesy.runs.writing import Folder, make_room, write_atomically

FORMATS = ("pdf", "png", "svg", "html")


def check(path: Path, *inputs: Path | None) -> str:
    """The kind of file to write. Refuse one that cannot be written, or that is among `inputs`."""
    check_choice("kind of file", kind := path.suffix.lower().lstrip("."), FORMATS)
    if kind != "html" and not find_spec("kaleido"):
        raise NesyError("saving a figure needs Kaleido: pip install 'nesy-shortcuts[figures]'")
    make_room(path.expanduser(), *inputs)
    return kind


def save(figure: go.Figure, path: Folder, *, width: int = 640) -> Path:
    """Write `figure` as PDF, PNG, SVG or HTML, by the suffix of `path`, `width` pixels wide.

    An animation is saved at the step that it opens on, without its controls. A PNG has three dots
    for each pixel. All but HTML need the `figures` extra, and Chrome or Chromium.
    """
    path = Path(path).expanduser()
    check_whole("the width", width, 100, 10_000)
    if (kind := check(path)) == "html":
        write_atomically(path, figure.to_html(default_width=width, auto_play=False))
        return path
    import kaleido
    from kaleido.errors import ChromeNotFoundError

    still = go.Figure(figure.data, figure.layout)
    if still.layout.sliders:
        still.layout.sliders = still.layout.updatemenus = ()
        # The bottom margin held the controls.
        still.layout.height -= still.layout.margin.b - 40
        still.layout.margin.b = 40
    still.update_layout(paper_bgcolor="white", plot_bgcolor="white", font_color="black")
    height, scale = still.layout.height or 450, 3 if kind == "png" else 1
    options = {"format": kind, "width": width, "height": height, "scale": scale}
    try:
        # Kaleido would otherwise fetch MathJax from the web.
        content = kaleido.calc_fig_sync(still, opts=options, kopts={"mathjax": False})
    except ChromeNotFoundError:
        raise NesyError(
            "saving a figure needs Chrome. Run plotly_get_chrome to fetch it."
        ) from None
    write_atomically(path, content)
    return path
