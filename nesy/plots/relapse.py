"""Accuracy where a spurious rule breaks, along training."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from plotly import graph_objects as go

from nesy.errors import NesyError
from nesy.plots import theme
from nesy.plots.seeds import grouped
from nesy.starvation import Fork, Run, mean_curve
from nesy.starvation.summary import by_cell

_BROKEN = theme.TESTS["breaking"]


def training_curves(runs: Sequence[Run]) -> go.Figure:
    """Both accuracies on the validation split along training, with a panel for each size."""
    cells = by_cell(runs)
    if runs[0].groups or len({config.share for config in cells}) > 1:
        raise NesyError("this figure takes runs of a reasoning task, at one share")
    by_size = dict(sorted((config.size, group) for config, group in cells.items()))
    figure, ends = _grid([f"{size:,} examples" for size in by_size]), []
    for index, (size, group) in enumerate(by_size.items()):
        curves = {run.config.seed: run.curve for run in group}
        _add(figure, index, curves, lambda point: point.accuracy, theme.TESTS["training"])
        line = _add(figure, index, curves, lambda point: point.shifted_accuracy, _BROKEN)
        ends.append(f"{size:,} examples: {max(line):.0%} at best, and {line[-1]:.0%} at the end")
    return theme.finish(figure, f"Mean accuracy where the rule breaks. {'; '.join(ends)}.")


def fork_curves(forks: Sequence[Fork]) -> go.Figure:
    """Both accuracies along training, with a panel for each branch. A line marks the fork."""
    if len(grouped(forks, lambda f: (f.config.task, f.config.size, f.config.steps))) > 1:
        raise NesyError("this figure takes forks of one task, size and length")
    names = list(forks[0].branches)
    figure, ends = _grid(names), []
    for index, name in enumerate(names):
        curves = {fork.config.seed: fork.along(name) for fork in forks}
        _add(figure, index, curves, lambda check: check.accuracy, theme.TESTS["training"])
        line = _add(figure, index, curves, lambda check: check.shifted_accuracy, _BROKEN)
        rule = {"color": theme.WRONG, "width": 1}
        figure.add_vline(forks[0].trunk[-1].step, line=rule, **theme.place(index, 2))
        ends.append(f"{name}: {line[-1]:.0%}")
    return theme.finish(figure, f"Last accuracy where the rule breaks. {'; '.join(ends)}.")


def _grid(titles: Sequence[str]) -> go.Figure:
    figure = theme.panels(titles, 2, 230, shared_yaxes=True, horizontal_spacing=0.06)
    figure.update_yaxes(range=(-0.05, 1.05), tickformat=".0%").update_yaxes(title="accuracy", col=1)
    figure.update_xaxes(tickangle=0, nticks=4)
    figure.update_xaxes(title="step", row=(len(titles) + 1) // 2)
    return figure.update_layout(margin_t=65)


def _add(
    figure: go.Figure,
    index: int,
    curves: Mapping[int, Sequence[Any]],
    measure: Callable[[Any], float],
    style: theme.Style,
) -> list[float]:
    """Draw each seed's curve faintly and their mean boldly, and return the mean."""
    panel, mean = theme.place(index, 2), mean_curve(curves.values(), measure)
    lines = {f"seed {seed}": mean_curve([curve], measure) for seed, curve in curves.items()}
    for label, line in {"mean": mean, **lines}.items():
        bold = line is mean
        trace = go.Scatter(
            x=list(line),
            y=[round(value, 4) for value in line.values()],
            name=style.name,
            mode="lines",
            line={"color": style.colour, "width": 2.5 if bold else 1},
            line_dash=style.dash if bold else "solid",
            opacity=1 if bold else 0.3,
            hovertemplate=f"{label}, step %{{x}}: %{{y:.0%}}",
        )
        figure.add_trace(trace, **panel)
    return list(mean.values())
