"""Pictures of the analyser's answers."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from plotly import graph_objects as go

from nesy.errors import NesyError
from nesy.logic import Tally
from nesy.logic.analysis.analyser import Analysis
from nesy.plots import theme

_MOST_WORLDS = 32
_OUTCOMES = {
    "no_shortcuts": theme.RUNS["truth"]._replace(name="no shortcuts"),
    "completely_aware": theme.RUNS["hedged"]._replace(name="completely aware", pattern="."),
    "only_weakly_aware": theme.Style("only weakly aware", theme.OTHER, "solid", "diamond", "x"),
    "not_aware": theme.RUNS["shortcut"]._replace(name="cannot be aware"),
    "undecided": theme.RUNS["unfit"]._replace(name="undecided"),
}


def confusion_sets(analysis: Analysis) -> go.Figure:
    """A row for each seen world, with what it may be read as.

    A cross marks a world that an independent model must give weight to if it covers the row,
    although no remapping allows it. One cross anywhere rules out awareness.
    """
    program = analysis.program
    if program.world_count > _MOST_WORLDS:
        raise NesyError(f"this figure draws every world, so it takes up to {_MOST_WORLDS} of them")
    forced = theme.OTHER_LABEL._replace(name="forced by independence")
    possible = theme.SAME_LABEL._replace(name="other reading")
    points: dict[theme.Style, list[tuple[str, str]]]
    points = {theme.TRUE_WORLD: [], possible: [], forced: []}
    seen, spell = list(program.support.worlds()), partial(theme.world, program)
    for world in seen:
        images = analysis.confusion_set(world)
        for image in product(*map(set, zip(*images, strict=True))):
            style = (
                forced if image not in images else theme.TRUE_WORLD if image == world else possible
            )
            points[style].append((spell(image), spell(world)))
    figure = go.Figure(layout={"template": theme.TEMPLATE, "height": 150 + 34 * len(seen)})
    for style, pairs in points.items():
        figure.add_scatter(
            x=[image for image, _ in pairs],
            y=[world for _, world in pairs],
            name=style.name,
            mode="markers",
            marker=style.marker(size=16),
            hovertemplate="%{y} read as %{x}",
        )
    worlds = [spell(world) for world in program.worlds()]
    figure.update_xaxes(title="read as", categoryarray=worlds, range=(-0.5, len(worlds) - 0.5))
    figure.update_yaxes(title="truth", categoryarray=list(map(spell, seen)), autorange="reversed")
    return theme.finish(
        figure.update_layout(margin_t=50),
        f"Confusion sets of {program.name}: {len(points[possible])} readings other than the truth, "
        f"and {len(points[forced])} more that independence would force.",
    )


def census_shares(tallies: Sequence[Tally]) -> go.Figure:
    """The outcomes of a census as shares, with a panel for each family."""
    families = list(dict.fromkeys(tally.family for tally in tallies))
    rows = sorted({(not tally.uses_every_bit, tally.bits) for tally in tallies})
    names = {row: f"{row[1]} bits, {'some ignored' if row[0] else 'all used'}" for row in rows}
    figure = theme.panels(families, 1, 60 + 26 * len(rows))
    for index, family in enumerate(families):
        chosen = [tally for tally in tallies if tally.family == family]
        for outcome, style in _OUTCOMES.items():
            if any(getattr(tally, outcome) for tally in tallies):
                bar = go.Bar(
                    y=[names[not tally.uses_every_bit, tally.bits] for tally in chosen],
                    x=[getattr(tally, outcome) / tally.programs for tally in chosen],
                    customdata=[(getattr(tally, outcome), tally.programs) for tally in chosen],
                    name=style.name,
                    orientation="h",
                    marker=theme.fill(style),
                    hovertemplate="%{customdata[0]:,} of %{customdata[1]:,}",
                )
                figure.add_trace(bar, **theme.place(index, 1))
    figure.update_yaxes(categoryarray=list(names.values()), autorange="reversed")
    figure.update_xaxes(range=(0, 1), tickformat=".0%")
    figure.update_xaxes(title="share of the programs", row=len(families))
    figure.update_layout(barmode="stack", legend_traceorder="normal")
    aware = sum(tally.completely_aware + tally.only_weakly_aware for tally in tallies)
    unaware = sum(tally.not_aware for tally in tallies)
    return theme.finish(
        figure,
        f"Outcomes of the census. Over all bars, awareness is possible in {aware:,} cases with "
        f"shortcuts, and impossible in {unaware:,}.",
    )
