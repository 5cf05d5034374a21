"""The outcome of a sweep, cell by cell."""

from collections.abc import Sequence

import numpy as np
from plotly import graph_objects as go

from nesy.errors import NesyError, check_choice
from nesy.experiments.table1 import METRICS, by_cell, in_paper
from nesy.plots import theme
from nesy.plots.seeds import strip
from nesy.training import Run


def seed_dots(runs: Sequence[Run], metric: str = "concept_accuracy") -> go.Figure:
    """Every seed's `metric` as a dot, with the paper's mean where it has one."""
    check_choice("metric", metric, METRICS)
    cells = by_cell(runs)
    tasks = list(dict.fromkeys(task for task, _, _ in cells))
    rows = list(dict.fromkeys(cell[1:] for cell in cells))
    figure = theme.panels([theme.text(task) for task in tasks], 1, 50 + 42 * len(rows))
    digits = ".2f" if metric == "concept_nll" else ".1%"
    spans = []
    for (task, model, loss), group in cells.items():
        values = [getattr(run.metrics, metric) for run in group]
        if values[0] is None:
            raise NesyError(f"the runs of {task} have no true concepts, and so no {metric}")
        row = rows.index((model, loss))
        traces = strip(group, values, row, digits)
        if (mean := in_paper((task, model, loss), group).get(metric)) is not None:
            marker = {"color": theme.PAPER, "symbol": "line-ns-open", "size": 26, "line_width": 3}
            mark = go.Scatter(x=[mean], y=[row], name="paper's mean", mode="markers", marker=marker)
            traces.append(mark.update(hovertemplate=f"%{{x:{digits}}}", legendrank=2000))
        figure.add_traces(traces, tasks.index(task) + 1, 1)
        spans.append(f"{task}, {model}, {loss}: {min(values):{digits}} to {max(values):{digits}}")
    figure.update_yaxes(theme.rows(["<br>".join(map(theme.text, row)) for row in rows]))
    figure.update_xaxes(matches="x", tickformat=None if metric == "concept_nll" else ".0%")
    figure.update_xaxes(title=METRICS[metric], row=len(tasks))
    return theme.finish(figure, f"{METRICS[metric]} of every seed. {'; '.join(spans)}.")


def reliability_diagrams(runs: Sequence[Run], per: str = "concept") -> go.Figure:
    """Accuracy against confidence, `per` "concept" or "world", with a panel for each cell.

    Each dot is one confidence bin of one run, and its area is the bin's share of predictions.
    Seeds are not pooled: a confidently right run and a confidently wrong one would cancel.
    """
    check_choice("unit", per, ("concept", "world"))
    cells = by_cell(runs)
    several = len({task for task, _, _ in cells}) > 1
    names = [(f"{task}: {model}" if several else model, loss) for task, model, loss in cells]
    titles = ["<br>".join(map(theme.text, name)) for name in names]
    figure = theme.panels(titles, 2, 240, shared_yaxes=True, horizontal_spacing=0.06)
    errors = []
    for index, (cell, group) in enumerate(cells.items()):
        line = {"color": theme.WRONG, "width": 1}
        honest = go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=line, name="calibrated")
        figure.add_trace(honest.update(hoverinfo="skip"), **theme.place(index, 2))
        for run in group:
            figure.add_trace(_bins(run, per), **theme.place(index, 2))
        mean = np.mean([getattr(run.metrics, f"{per}_ece") for run in group])
        errors.append(f"{', '.join(cell)}: {mean:.1%}")
    lowest = min(min(trace.x) for trace in figure.data if trace.mode == "markers")
    figure.update_xaxes(range=(lowest - 0.06, 1.06), tickformat=".0%")
    figure.update_xaxes(title="confidence", row=(len(cells) + 1) // 2)
    figure.update_yaxes(range=(-0.1, 1.1), tickformat=".0%").update_yaxes(title="accuracy", col=1)
    figure.update_layout(legend_itemsizing="constant", margin_t=100)
    return theme.finish(figure, f"Reliability diagrams. Mean {per} ECE: {'; '.join(errors)}.")


def _bins(run: Run, per: str) -> go.Scatter:
    bins, style = getattr(run, f"{per}_reliability"), theme.RUNS[run.learned.kind]
    count, claimed, right = np.array([bins.count, bins.confidence_sum, bins.correct])
    used = count > 0
    sizes = np.maximum(2, 18 * np.sqrt(count[used] / count.sum())).round(1).tolist()
    return go.Scatter(
        x=(claimed[used] / count[used]).round(4).tolist(),
        y=(right[used] / count[used]).round(4).tolist(),
        name=style.name,
        mode="markers",
        marker=style.marker(size=sizes, opacity=0.5, line_width=0),
        text=[f"{n:.0f}" for n in count[used]],
        hovertemplate=f"seed {run.config.seed}: %{{text}} at %{{x:.0%}}, %{{y:.0%}} right",
    )
