"""The examples that a model sees, and its way from one of them to a label."""

import torch
from plotly import graph_objects as go

from nesy.datasets.synthetic import drawn_tuples
from nesy.errors import NesyError, check_whole
from nesy.logic.concepts import describe
from nesy.logic.program import Program, Source, as_program
from nesy.plots import theme
from nesy.plots.beliefs import tested_on, world_bars
from nesy.plots.digits import picture
from nesy.training import Run
from nesy.training.trajectory import DRAWN_WORLDS

_MOST_LABELS = 40


def examples(program: Program | Source, count: int = 8, *, seed: int = 0) -> go.Figure:
    """The first training examples: the images, and the label that β gives them."""
    check_whole("the number of examples", count, 1, 64)
    program = as_program(program)
    images, labels, worlds = drawn_tuples(program, seed=seed, count=count)[:]
    columns = max(1, 8 // max(2, len(program.inputs)))
    rows = -(-len(images) // columns)
    figure = go.Figure(layout={"template": theme.TEMPLATE, "height": 110 * rows + 20})
    places = [divmod(index, columns) for index in range(len(images))]
    for digits, (row, column) in zip(images, places, strict=True):
        box = {"x": column, "y": row, "sizex": 0.9, "sizey": 0.6, "xref": "x", "yref": "y"}
        figure.add_layout_image(picture(digits, stacked=False, **box))
    captions = [f"label {theme.text(program.labels[label])}" for label in labels]
    xs = [column for _, column in places]
    ys = [row + 0.42 for row, _ in places]
    figure.add_scatter(x=xs, y=ys, text=captions, mode="text", hoverinfo="skip")
    figure.update_xaxes(visible=False, range=(-0.5, columns - 0.5))
    figure.update_yaxes(visible=False, range=(rows - 0.4, -0.4)).update_layout(margin_t=10)
    shown = ", ".join(f"{program.spell(w)} has label {program(*w)}" for w in worlds.tolist())
    return theme.finish(figure, f"{_pictures(program)} with their labels: {shown}.")


def prediction(run: Run, index: int = 0) -> go.Figure:
    """One test example on its way through a trained model: concepts, then worlds, then labels."""
    if run.model is None:
        raise NesyError("a stored record has no weights: pass a run from nesy.train")
    program = run.config.program
    test = tested_on(run)
    check_whole("the example's index", index, 0, len(test) - 1)
    images, label, world = test[index]
    with torch.no_grad():
        concepts = run.model(images[None])
    true_world, listed = tuple(world.tolist()), program.world_count <= DRAWN_WORLDS
    listed = listed and min(true_world) >= 0
    titles = [
        "1. Images" if images.ndim > 2 else "1. Features",
        "2. The network reads each concept",
    ]
    if listed:
        titles.append("3. Every world gets a probability")
    titles += [f"{len(titles) + 1}. β adds up the worlds of each label"]
    figure = theme.panels(titles, 1, 150)
    low, high = figure.layout.yaxis.domain
    figure.add_layout_image(picture(images, x=0.5, y=(low + high) / 2, sizex=1, sizey=high - low))

    values = [(i, v) for i, size in enumerate(program.sizes) for v in range(size)]
    marginals = concepts.marginals[0].tolist()
    by_value = {describe([program.concepts[i]], [v]): marginals[i][v] for i, v in values}
    figure.add_trace(_bars(by_value, [true_world[i] == v for i, v in values]), row=2, col=1)
    if listed:
        bars = world_bars(program, true_world, concepts.log_table[0].exp().tolist())
        worlds = [theme.world(program, w) for w in program.worlds()]
        figure.add_traces(bars, 3, 1).update_xaxes(categoryarray=worlds, row=3)
    chances = concepts.label_probs(program)[0].tolist()
    likeliest = sorted(range(len(chances)), key=chances.__getitem__)[-_MOST_LABELS:]
    drawn = sorted({*likeliest, int(label)})
    by_label = {f"y={program.labels[i]}": chances[i] for i in drawn}
    right = [i == label for i in drawn]
    figure.add_trace(_bars(by_label, right), row=len(titles), col=1)
    figure.update_xaxes(type="category").update_yaxes(range=(0, 1.3), tickvals=(0, 0.5, 1))
    figure.update_yaxes(title="probability")
    return theme.finish(
        figure.update_layout(barmode="overlay"),
        f"Images of {program.spell(true_world)} pass through the model, which gives their label "
        f"probability {chances[label]:.2f}.",
    )


def _pictures(program: Program) -> str:
    return "Scenes" if program.has_scenes else "Handwritten digits"


def _bars(probabilities: dict[str, float], true: list[bool]) -> go.Bar:
    return go.Bar(
        x=[theme.text(name) for name in probabilities],
        y=list(probabilities.values()),
        marker_color=[theme.TRUTH if is_true else theme.WRONG for is_true in true],
        texttemplate="%{y:.2f}" if len(true) <= 12 else None,
        textposition="outside",
        hovertemplate="p(%{x}) = %{y:.3f}<extra></extra>",
    )
