"""Many seeds along training, a line for each."""

from collections import Counter
from collections.abc import Sequence

from plotly import graph_objects as go

from nesy.errors import NesyError
from nesy.plots import theme
from nesy.plots.beliefs import ON_THE_PROBE, drawn_worlds, truth_title, watched
from nesy.training import Run


def accuracy_curves(runs: Run | Sequence[Run]) -> go.Figure:
    """Label and concept accuracy on the probe. Each run is styled by what it ends up learning."""
    runs = _several(runs)
    kinds = Counter(run.learned.kind for run in runs)
    figure = theme.panels(["Label accuracy", "Concept accuracy"], 2, 260, shared_yaxes=True)
    for run in runs:
        snapshots, style = watched(run).snapshots, theme.RUNS[run.learned.kind]
        for index, metric in enumerate(("label_accuracy", "concept_accuracy")):
            line = _line(run, [getattr(s, metric) for s in snapshots], style, len(runs))
            line.name = f"{style.name} ({kinds[run.learned.kind]} of {len(runs)})"
            figure.add_trace(line, **theme.place(index, 2))
    figure.update_xaxes(title="step").update_yaxes(range=(-0.03, 1.03), tickformat=".0%")
    theme.note(figure.update_yaxes(title="accuracy", col=1), ON_THE_PROBE)
    outcome = ", ".join(f"{count} {theme.RUNS[kind].name}" for kind, count in kinds.items())
    return theme.finish(figure, f"Label and concept accuracy during training. Runs: {outcome}.")


def world_curves(runs: Run | Sequence[Run]) -> go.Figure:
    """The mean probability of every world along training, with a panel for each true world."""
    runs = _several(runs)
    program = runs[0].config.program
    shown = sorted({world for run in runs for world in drawn_worlds(run)})
    titles = [truth_title(program, world) for world in shown]
    figure = theme.panels(titles, 2, 210, shared_yaxes=True, horizontal_spacing=0.05)
    finals = []
    for run in runs:
        for row, true_world in enumerate(run.trajectory.true_worlds):
            for column, world in enumerate(program.worlds()):
                values = [snapshot.worlds[row][column] for snapshot in run.trajectory.snapshots]
                line = _line(run, values, theme.role(program, true_world, world), len(runs))
                name = theme.world(program, world)
                line.hovertemplate = f"seed {run.config.seed}: p{name} = %{{y:.2f}}"
                figure.add_trace(line, **theme.place(shown.index(true_world), 2))
                finals += values[-1:] * (world == true_world)
    figure.update_yaxes(range=(-0.03, 1.03), tickvals=(0, 0.25, 0.5, 0.75, 1))
    figure.update_yaxes(title="probability", col=1)
    figure.update_xaxes(title="step", row=(len(shown) + 1) // 2)
    return theme.finish(
        figure,
        f"World probabilities during {len(runs)} training runs. The true world ends with a "
        f"probability from {min(finals):.2f} to {max(finals):.2f}.",
    )


def _several(runs: Run | Sequence[Run]) -> Sequence[Run]:
    if not runs:
        raise NesyError("there are no runs to draw")
    return [runs] if isinstance(runs, Run) else runs


def _line(run: Run, values: Sequence[float], style: theme.Style, count: int) -> go.Scatter:
    return go.Scatter(
        x=[snapshot.step for snapshot in run.trajectory.snapshots],
        y=values,
        name=style.name,
        mode="lines",
        line={"color": style.colour, "dash": style.dash, "width": 1.3 if count > 4 else 2.5},
        opacity=0.75 if count > 4 else 1,
        hovertemplate=f"seed {run.config.seed}, step %{{x}}: %{{y:.1%}}",
    )
