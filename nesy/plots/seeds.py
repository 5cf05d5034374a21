"""A figure over several seeds: a line through the means, and a dot for every seed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np
from plotly import graph_objects as go

from nesy.errors import NesyError
from nesy.plots import theme
from nesy.training import Run

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Dot(NamedTuple):
    x: float
    y: float
    seed: int


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Groups in the order of their first items."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    if not groups:
        raise NesyError("there are no runs to draw")
    return dict(groups)


def means(dots: Sequence[Dot]) -> dict[float, float]:
    return {x: fmean(dot.y for dot in at) for x, at in sorted(grouped(dots, lambda d: d.x).items())}


def seeded(
    dots: Sequence[Dot],
    style: theme.Style,
    *,
    nudge: float = 0,
    pooled: Mapping[float, float] | None = None,
) -> list[go.Scatter]:
    """The two traces. `nudge` moves them along x, so that series do not hide each other.

    The line goes through the means, or through `pooled` where seeds do not weigh the same.
    """
    middle = pooled or means(dots)
    marker = style.marker(size=7)
    line = go.Scatter(
        x=[x + nudge for x in middle],
        y=[round(y, 6) for y in middle.values()],
        name=style.name,
        mode="lines+markers",
        line={"color": style.colour, "dash": style.dash, "width": 2.5},
        marker=marker,
        hovertemplate=f"{'all seeds' if pooled else 'mean'}: %{{y:.1%}}",
    )
    every = go.Scatter(
        x=[dot.x + nudge for dot in dots],
        y=[dot.y for dot in dots],
        name=style.name,
        mode="markers",
        marker={**marker, "opacity": 0.35},
        text=[f"seed {dot.seed}" for dot in dots],
        hovertemplate="%{text}: %{y:.1%}",
    )
    return [line, every]


def strip(runs: Sequence[Run], values: Sequence[float], row: int, digits: str) -> list[go.Scatter]:
    """A dot for each run's value, spread over one row and styled by what the run has learned."""
    heights = row + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
    traces = []
    for kind, style in theme.RUNS.items():
        if chosen := [i for i in range(len(values)) if runs[i].learned.kind == kind]:
            dots = go.Scatter(
                x=[values[i] for i in chosen],
                y=heights[chosen].tolist(),
                name=style.name,
                mode="markers",
                marker=style.marker(opacity=0.7),
                text=[f"seed {runs[i].config.seed}" for i in chosen],
                hovertemplate=f"%{{text}}: %{{x:{digits}}}",
            )
            traces.append(dots)
    return traces
