"""Accuracy as the training set grows."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from plotly import graph_objects as go

from nesy import training
from nesy.errors import NesyError, check_choice
from nesy.plots import theme
from nesy.plots.seeds import Dot, grouped, means, seeded
from nesy.starvation import Run
from nesy.starvation.summary import by_cell
from nesy.starvation.tasks import task_named


def size_curves(runs: Sequence[Run]) -> go.Figure:
    """The paper's Figure 4: a reasoning task's three test sets, with a panel per task and share."""
    panels = _panels(runs, reasoning=True)
    figure, ends = theme.panels(list(panels), 1, 230), []
    for index, (title, group) in enumerate(panels.items()):
        for name, style in theme.TESTS.items():
            dots = [_dot(run, run.tests[name].accuracy) for run in group]
            _add(figure, index, seeded(dots, style), (run.config.size for run in group))
        ends.append(f"{title}: {_ends([_dot(run, run.shifted_accuracy) for run in group])}")
    figure.update_yaxes(range=(-0.05, 1.05), tickformat=".0%", title="accuracy")
    figure.update_xaxes(title="training examples", row=len(panels))
    return theme.finish(figure, f"Accuracy where the spurious rule breaks. {'; '.join(ends)}.")


def selection_curves(runs: Sequence[Run], measure: str = "shifted_accuracy") -> go.Figure:
    """The paper's Figures 6 and 7: accuracy as each selection adds data, with a panel per task.

    Runs that differ in their share, or in the length of their training, get panels of their own.
    `measure` is `shifted_accuracy` (the worst group), `breaking_accuracy` or `accuracy`.
    """
    names = {
        "shifted_accuracy": "worst group",
        "breaking_accuracy": "rule broken",
        "accuracy": "like training",
    }
    check_choice("measure", measure, names)
    panels = _panels(runs, reasoning=False)
    figure, ends = theme.panels(list(panels), 1, 300), []
    for index, (title, group) in enumerate(panels.items()):
        for place, (selection, style) in enumerate(theme.SELECTIONS.items()):
            if any(run.config.selection == selection for run in group):
                # Every selection grows from the same random start.
                path = [
                    run
                    for run in group
                    if run.config.selection == selection or run.config.size == run.config.start
                ]
                dots = [_dot(run, getattr(run, measure)) for run in path]
                traces = seeded(dots, style, nudge=0.06 * (place - 1))
                _add(figure, index, traces, (run.config.size for run in group))
                ends.append(f"{title}, {selection}: {_ends(dots)}")
    figure.update_yaxes(tickformat=".0%", title=f"accuracy, {names[measure]}", matches="y")
    figure.update_xaxes(title="training examples", row=len(panels))
    return theme.finish(figure, f"Accuracy, {names[measure]}. {'; '.join(ends)}.")


def share_map(runs: Sequence[Run]) -> go.Figure:
    """Accuracy where the rule breaks, by size and share. A cell shows its mean and its range."""
    cells = {(c.share, c.size): group for c, group in by_cell(runs).items() if c.share is not None}
    if not cells or runs[0].groups:
        raise NesyError("this figure takes runs of a reasoning task with a spurious rule")
    shares, sizes = sorted({x for x, _ in cells}), sorted({n for _, n in cells})
    grid = [
        [[run.shifted_accuracy for run in cells.get((share, size), ())] for size in sizes]
        for share in shares
    ]
    heat = go.Heatmap(
        z=[[fmean(seeds) if seeds else None for seeds in row] for row in grid],
        text=[[_spread(seeds) for seeds in row] for row in grid],
        customdata=[[", ".join(f"{x:.1%}" for x in seeds) for seeds in row] for row in grid],
        texttemplate="%{text}",
        textfont={"color": "#111", "size": 12},
        hovertemplate="each seed: %{customdata}<extra></extra>",
        colorscale=[(0, theme.SHORTCUT), (0.5, "#eeeeee"), (1, "#5aa5d1")],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    title = f"{runs[0].config.task}: percent right where the rule breaks"
    figure = theme.panels([title], 1, 40 + 62 * len(shares)).add_trace(heat)
    figure.update_xaxes(theme.ticks([f"{size:,}" for size in sizes]), showgrid=False)
    figure.update_yaxes(theme.ticks([f"{share:g}" for share in shares]), showgrid=False)
    figure.update_layout(xaxis_title="training examples", yaxis_title="share that follows the rule")
    rows = zip(shares, heat.z, strict=True)
    best = [f"share {share:g}: {max(z for z in row if z is not None):.0%}" for share, row in rows]
    return theme.finish(figure.update_layout(margin_t=40), f"{title}, at best. {'; '.join(best)}.")


def two_cures(spurious: Sequence[Run], shortcut: Sequence[training.Run]) -> go.Figure:
    """More data on a spurious rule, above more data on a reasoning shortcut."""
    title, *others = _panels(spurious, reasoning=True)
    if others or not shortcut or any(run.config.size is None for run in shortcut):
        raise NesyError("this figure takes one reasoning task at one share, and a size_grid's runs")
    figure = theme.panels([title, theme.text(shortcut[0].config.program.name)], 1, 230)
    seen = theme.TESTS["training"]._replace(name="what training shows")
    hidden = theme.TESTS["breaking"]._replace(name="what it hides")
    series = [
        (0, seen, [_dot(run, run.accuracy) for run in spurious]),
        (1, seen, [_dot(run, run.metrics.label_accuracy) for run in shortcut]),
        (0, hidden, [_dot(run, run.shifted_accuracy) for run in spurious]),
        (1, hidden, [_dot(run, run.concept_reliability.accuracy) for run in shortcut]),
    ]
    for index, style, dots in series:
        traces = seeded(dots, style, nudge=0.04 if style == hidden else -0.04)
        _add(figure, index, traces, (round(2**dot.x) for dot in dots))
    figure.update_yaxes(range=(-0.05, 1.05), tickformat=".0%", title="accuracy")
    figure.update_xaxes(title="training examples", row=2)
    return theme.finish(
        figure,
        f"Accuracy where the spurious rule breaks: {_ends(series[2][2])}. "
        f"Concept accuracy under a reasoning shortcut: {_ends(series[3][2])}.",
    )


def by_size(runs: Sequence[Run]) -> dict[int, list[Run]]:
    return dict(sorted(grouped(runs, lambda run: run.config.size).items()))


def at_one_share(
    runs: Sequence[Run], kind: str, is_of_kind: Callable[[Run], bool]
) -> dict[int, list[Run]]:
    """The runs of each size, for a figure that takes one share of one `kind` of task."""
    if len({config.share for config in by_cell(runs)}) > 1 or not is_of_kind(runs[0]):
        raise NesyError(f"this figure takes runs of {kind}, at one share")
    return by_size(runs)


def _panels(runs: Sequence[Run], reasoning: bool) -> dict[str, list[Run]]:
    lengths = {(run.config.setting, run.config.training.length) for run in runs}
    mixed = len(lengths) > len({setting for setting, _ in lengths})
    panels = grouped(runs, lambda r: r.config.setting + f", {r.config.training.length}" * mixed)
    for group in panels.values():
        by_cell(group)
        if task_named(task := group[0].config.task).reasoning != reasoning:
            other = "selection_curves" if reasoning else "size_curves"
            raise NesyError(f"this figure cannot draw {task}: use {other}")
    return panels


def _dot(run: Run | training.Run, value: float) -> Dot:
    return Dot(math.log2(run.config.size or 1), value, run.config.seed)


def _add(figure: go.Figure, index: int, traces: list[go.Scatter], sizes: Iterable[int]) -> None:
    figure.add_traces(traces, index + 1, 1)
    ticks = {math.log2(size): f"{size:,}" for size in sorted(sizes)}
    figure.update_xaxes(tickvals=list(ticks), ticktext=list(ticks.values()), row=index + 1)


def _ends(dots: Sequence[Dot]) -> str:
    points = [f"{y:.0%} at {round(2**x):,} examples" for x, y in means(dots).items()]
    return ", and ".join(dict.fromkeys([points[0], points[-1]]))


def _spread(seeds: Sequence[float]) -> str:
    if not seeds:
        return ""
    return f"<b>{100 * fmean(seeds):.0f}</b><br>{100 * min(seeds):.0f}–{100 * max(seeds):.0f}"
