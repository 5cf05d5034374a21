"""Accuracy where a spurious rule breaks, along training."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from plotly import graph_objects as go

from nesy.errors import NesyError
from nesy.plots import theme
from nesy.plots.seeds import grouped
from nesy.plots.sizes import at_one_share
from nesy.starvation import Fork, Run, mean_curve

Curves = Mapping[int, Sequence[Any]]
"""Each seed's accuracies along training."""


def training_curves(runs: Sequence[Run]) -> go.Figure:
    """Both accuracies on the validation split along training, with a panel for each size."""
    sizes = at_one_share(runs, "a reasoning task", lambda run: not run.groups)
    panels = {
        f"{size:,} examples": {run.config.seed: run.curve for run in group}
        for size, group in sizes.items()
    }
    figure, shifted = _grid(panels)
    ends = [f"{name}: {max(y):.0%} at best, and {y[-1]:.0%} at the end" for name, y in shifted]
    return theme.finish(figure, f"Mean accuracy where the rule breaks. {'; '.join(ends)}.")


def fork_curves(forks: Sequence[Fork]) -> go.Figure:
    """Both accuracies along training, with a panel for each branch. A line marks the fork."""
    if len(grouped(forks, lambda f: (f.config.task, f.config.size, f.config.steps))) > 1:
        raise NesyError("this figure takes forks of one task, size and length")
    panels = {name: {f.config.seed: f.along(name) for f in forks} for name in forks[0].branches}
    figure, shifted = _grid(panels)
    figure.add_vline(forks[0].trunk[-1].step, line={"color": theme.WRONG, "width": 1})
    ends = [f"{name}: {y[-1]:.0%}" for name, y in shifted]
    return theme.finish(figure, f"Last accuracy where the rule breaks. {'; '.join(ends)}.")


def _grid(panels: Mapping[str, Curves]) -> tuple[go.Figure, list[tuple[str, list[float]]]]:
    """The figure, and each panel's title with its mean accuracy where the rule breaks."""
    figure = theme.panels(list(panels), 2, 230, shared_yaxes=True, horizontal_spacing=0.06)
    shifted = []
    for index, (title, curves) in enumerate(panels.items()):
        _add(figure, index, curves, "accuracy", theme.TESTS["training"])
        mean = _add(figure, index, curves, "shifted_accuracy", theme.TESTS["breaking"])
        shifted.append((title, mean))
    figure.update_yaxes(range=(-0.05, 1.05), tickformat=".0%").update_yaxes(title="accuracy", col=1)
    figure.update_xaxes(tickangle=0, nticks=4)
    figure.update_xaxes(title="step", row=(len(panels) + 1) // 2)
    return figure.update_layout(margin_t=65), shifted


def _add(
    figure: go.Figure, index: int, curves: Curves, field: str, style: theme.Style
) -> list[float]:
    """Draw each seed's curve faintly and their mean boldly, and return the mean."""
    measure = attrgetter(field)
    mean = mean_curve(curves.values(), measure)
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
        figure.add_trace(trace, **theme.place(index, 2))
    return list(mean.values())
