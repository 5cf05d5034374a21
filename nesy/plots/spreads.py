"""How a figure spreads over examples: a box for each run."""

import csv
from collections.abc import Sequence
from statistics import median
from typing import Any

from plotly import graph_objects as go

from nesy.datasets import data_folder
from nesy.errors import NesyError
from nesy.plots import theme
from nesy.plots.seeds import grouped
from nesy.plots.sizes import by_size
from nesy.starvation import Run

_FOLLOWING = theme.TESTS["training"]._replace(name="rule followed")
_SMALLEST = 1e-30


def margins(runs: Sequence[Run]) -> go.Figure:
    """The paper's Figure 5: margins on the answer that the rule speaks of, a panel for each size.

    Give it runs of one reasoning task, with the spurious rule and with `share=None`.
    """
    sizes = by_size(runs)
    if len({run.config.task for run in runs}) > 1 or runs[0].groups:
        raise NesyError("this figure takes runs of one reasoning task")
    settings = list(grouped(runs, lambda run: run.config.setting))
    figure, middles = theme.panels([f"{n:,} training examples" for n in sizes], 1, 230), []
    for index, (size, sized) in enumerate(sizes.items()):
        for setting, group in grouped(sized, lambda run: run.config.setting).items():
            sides = (("following", _FOLLOWING, -0.22), ("breaking", theme.TESTS["breaking"], 0.22))
            for test, style, side in sides:
                spreads = [run.tests[test].margins for run in group]
                places = _places(settings.index(setting) + side, 0.36, len(group))
                box = _boxes(spreads, style, width=0.3 / len(group), x=places)
                figure.add_trace(box, **theme.place(index, 1))
                middles.append(f"{size:,}, {setting}, {style.name}: {median(box.median):.1f}")
    names = [setting.partition(", ")[2] for setting in settings]
    figure.update_xaxes(theme.ticks(names), range=(-0.5, len(names) - 0.5), showgrid=False)
    figure.update_xaxes(title="trained with", row=len(sizes))
    figure.update_yaxes(title="margin", zeroline=True, zerolinecolor=theme.WRONG)
    return theme.finish(figure, f"Median margins. {'; '.join(middles)}.")


def error_spreads(runs: Sequence[Run]) -> go.Figure:
    """The paper's Section 5.3: ‖p − y‖₂ over each run's training set, beside the paper's ranges."""
    rows = grouped(runs, lambda run: f"{run.config.task}<br>{run.config.size:,}")
    text = (data_folder() / "papers" / "starvation-errors.csv").read_text(encoding="utf-8")
    published = list(csv.DictReader(text.splitlines()))
    names = [*rows, *(row["data"] for row in published)]
    figure, spans = theme.panels([""], 1, 60 + 52 * len(names)), []
    for index, (name, group) in enumerate(rows.items()):
        spreads = [[max(error, _SMALLEST) for error in run.errors] for run in group]
        places, style = _places(index, 0.8, len(group)), _FOLLOWING._replace(name="our runs")
        width = 0.6 / len(group)
        figure.add_trace(_boxes(spreads, style, width=width, y=places, orientation="h"))
        low, high = min(s[0] for s in spreads), max(s[-1] for s in spreads)
        spans.append(f"{name.replace('<br>', ', ')}: {low:.0e} to {high:.0e}")
    for index, row in enumerate(published, len(rows)):
        span = go.Scatter(
            x=[float(row["least"]), float(row["greatest"])],
            y=[index, index],
            name="the paper's range",
            line={"color": theme.PAPER, "width": 3},
            hovertemplate="%{x:.4e}",
        )
        figure.add_trace(span)
    figure.update_xaxes(type="log", exponentformat="power", title="error on a training example")
    figure.update_yaxes(theme.rows(names), showgrid=False)
    return theme.finish(figure.update_layout(margin_t=50), f"Errors. {'; '.join(spans)}.")


def _places(middle: float, span: float, count: int) -> list[float]:
    return [middle + span * ((index + 0.5) / count - 0.5) for index in range(count)]


def _boxes(spreads: Sequence[Sequence[float]], style: theme.Style, **where: Any) -> go.Box:
    """Each box spans the quartiles, and its whiskers the least and greatest value."""
    marks = ("lowerfence", "q1", "median", "q3", "upperfence")
    figures = {
        mark: [spread[quarter * (len(spread) - 1) // 4] for spread in spreads]
        for quarter, mark in enumerate(marks)
    }
    line = {"color": style.colour, "width": 1.2}
    hover = {"hoverinfo": "x" if "y" in where else "y"}
    return go.Box(name=style.name, line=line, whiskerwidth=0, **hover, **figures, **where)
