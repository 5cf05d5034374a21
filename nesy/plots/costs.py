"""How the work on a program grows with it."""

import math
from collections.abc import Mapping
from contextlib import suppress

from plotly import graph_objects as go

from nesy.errors import LimitError, NesyError
from nesy.logic import Program
from nesy.plots import theme

_STYLES = {
    "worlds": theme.Style("worlds", theme.WRONG, "dot", "x", ""),
    "listed": theme.Style("edges, listed order", theme.ATYPICAL, "dash", "square", "/"),
    "chosen": theme.Style("edges, chosen order", theme.OTHER, "solid", "circle", "."),
    "label": theme.Style("edges for one label", theme.TRUTH, "solid", "triangle-up", ""),
}


def diagram_growth(programs: Mapping[str, Program]) -> go.Figure:
    """The worlds and the diagram's edges of each program. The one label is the commonest.

    A diagram that is too large in its listed order leaves a gap.
    """
    if not programs:
        raise NesyError("there are no programs to draw")
    sizes = [_sizes(program) for program in programs.values()]
    figure, names = theme.panels([""], 1, 300), [theme.text(name) for name in programs]
    # Bars side by side: the counts are often equal, and one line would hide another.
    for key, style in _STYLES.items():
        figure.add_bar(
            x=names,
            y=[row.get(key) for row in sizes],
            name=style.name,
            marker=theme.fill(style),
            hovertemplate="%{y:,}",
        )
    figure.update_xaxes(type="category", title="program")
    top = math.log10(max(max(row.values()) for row in sizes)) + 0.5
    figure.update_yaxes(type="log", range=(0, top), exponentformat="power")
    figure.update_yaxes(title="count, on a log scale")
    last = ", ".join(f"{_STYLES[key].name}: {size:,.0f}" for key, size in sizes[-1].items())
    return theme.finish(figure, f"Sizes on a log scale. For {list(programs)[-1]}, {last}.")


def _sizes(program: Program) -> dict[str, float]:
    commonest = program.counts.index(max(program.counts))
    sizes = {
        "worlds": float(program.world_count),
        "chosen": program.compact.edges,
        "label": program.compact.edges_to(commonest),
    }
    with suppress(LimitError):
        sizes["listed"] = program.diagram.edges
    return sizes
