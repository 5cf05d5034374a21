"""Where along a LEGO chain a network goes wrong."""

from collections.abc import Sequence

from plotly import graph_objects as go

from nesy.errors import NesyError
from nesy.plots import theme
from nesy.plots.seeds import Dot, grouped, means, seeded
from nesy.plots.sizes import at_one_share
from nesy.plots.sliders import add_slider
from nesy.starvation import Run, Slips


def position_accuracy(runs: Sequence[Run], size: int | None = None) -> go.Figure:
    """The paper's Figure 3, for one LEGO task and share. A slider moves through the sizes.

    One panel counts answers from the start of the chain, and the other from q. It opens on `size`,
    or on the smallest.
    """
    by_size = _by_size(runs)
    size = min(by_size) if size is None else size
    if size not in by_size:
        raise NesyError(f"no run has the size {size}. There are: {list(by_size)}.")
    figure = theme.panels(["From the start", "From q"], 2, 260, shared_yaxes=True)

    def dots(group: list[Run], test: str, from_q: bool) -> list[Dot]:
        return [
            Dot(x, y, run.config.seed)
            for run in group
            for x, y in (
                run.tests[test].by_offset.items()
                if from_q
                else enumerate(run.tests[test].by_position, 1)
            )
        ]

    def traces(group: list[Run]) -> list[tuple[int, go.Scatter]]:
        return [
            (panel, trace)
            for panel in (0, 1)
            for test in ("training", "breaking")
            if (found := dots(group, test, from_q=panel == 1))
            for trace in seeded(found, theme.TESTS[test])
        ]

    for panel, trace in traces(by_size[size]):
        figure.add_trace(trace, **theme.place(panel, 2))
    figure.frames = [
        go.Frame(name=str(n), data=[trace for _, trace in traces(group)])
        for n, group in by_size.items()
    ]
    figure.update_yaxes(range=(-0.05, 1.05), tickformat=".0%").update_yaxes(title="accuracy", col=1)
    figure.update_xaxes(dtick=1, title="position", col=1)
    figure.update_xaxes(dtick=2, title="steps after q", tickformat="+d", tickangle=0, col=2)
    if len(by_size) > 1:
        captions = [f"{runs[0].config.task}, trained on {n:,} examples" for n in by_size]
        add_slider(figure, captions, list(by_size).index(size))
    around = means(dots(by_size[size], "breaking", from_q=True))
    return theme.finish(
        figure,
        f"Accuracy along chains that break the rule, after {size:,} training examples. "
        f"One step before q: {around.get(-1, float('nan')):.0%}. At q: {around[0]:.0%}.",
    )


def flips(runs: Sequence[Run], least: int = 20) -> go.Figure:
    """Once a network slips, is every later answer wrong too? A panel for each LEGO task.

    Only chains that break the rule count. A line pools the slips of every seed, as `Slips` does.
    A run with `least` slips or more also gets a faint dot.
    """
    tasks = grouped(runs, lambda run: run.config.setting)
    figure, totals = theme.panels(list(tasks), 1, 260), []
    series = {
        theme.TESTS["breaking"]._replace(name="measured"): "flipped",
        theme.TESTS["uniform"]._replace(name="if it guessed"): "by_chance",
    }
    for index, (title, group) in enumerate(tasks.items()):
        by_size = _by_size(group)
        total = Slips.of(group)
        pooled = [Slips.of(sized) for sized in by_size.values()]
        for style, share in series.items() if total.count else ():
            middle = {float(x): getattr(s, share) for x, s in enumerate(pooled) if s.count}
            dots = [
                Dot(x, getattr(own, share), run.config.seed)
                for x, sized in enumerate(by_size.values())
                for run in sized
                if (own := Slips.of([run])).count >= max(least, 1)
            ]
            figure.add_traces(seeded(dots, style, pooled=middle), rows=index + 1, cols=1)
        ticks = [f"{n:,}<br>{s.count:,}<br>slips" for n, s in zip(by_size, pooled, strict=True)]
        figure.update_xaxes(theme.ticks(ticks), range=(-0.5, len(ticks) - 0.5), row=index + 1)
        totals.append(f"{title}: {total.flips:,} of {total.count:,}")
    figure.update_xaxes(tickangle=0, tickfont_size=12)
    figure.update_xaxes(title="training examples", row=len(tasks))
    figure.update_yaxes(range=(-0.05, 1.05), tickformat=".0%", title="slips that flip the rest")
    return theme.finish(figure, f"Slips after which every answer is wrong. {'; '.join(totals)}.")


def _by_size(runs: Sequence[Run]) -> dict[int, list[Run]]:
    return at_one_share(runs, "a LEGO task", lambda run: run.config.task.startswith("lego"))
