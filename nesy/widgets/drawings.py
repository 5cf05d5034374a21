"""What the diagram widget draws. Plain Python: on the site, this runs in the browser."""

from collections import defaultdict
from typing import Any

from nesy.logic import Program

NODES = 20
"""The most nodes that are drawn in a layer."""


def drawing(program: Program, place: int | None) -> dict[str, Any]:
    """The diagram, with the edges that lead to the label at `place`, by default the middle one.

    A layer that is too wide shows only nodes that lead to that label.
    """
    diagram, count = program.compact, len(program.labels)
    place = count // 2 if place is None else max(0, min(place, count - 1))
    ways = diagram.completions(lambda leaf: leaf == program.labels[place])
    shown = [
        [node for node, way in enumerate(layer) if way or len(layer) <= NODES][:NODES]
        for layer in ways
    ]
    edges = []
    for depth, layer in enumerate(diagram.layers):
        below, values = {node: at for at, node in enumerate(shown[depth + 1])}, defaultdict(list)
        for at, node in enumerate(shown[depth]):
            for value, child in enumerate(layer[node]):
                if child in below:
                    values[at, below[child], bool(ways[depth + 1][child])].append(value)
        edges += [(depth, *key, found) for key, found in values.items()]
    label = str(program.labels[place])
    return {
        "names": [program.names[index] for index in program.order],
        "widths": diagram.widths,
        "nodes": [[bool(ways[depth][node]) for node in row] for depth, row in enumerate(shown)],
        "edges": edges,
        "leaves": [str(program.labels[leaf]).replace(" ", "") for leaf in shown[-1]],
        "place": place,
        "label": label,
        "words": (
            f"{program.world_count:,} worlds take {diagram.edges:,} edges. The label {label} has "
            f"{program.counts[place]:,} of the worlds, and needs {diagram.edges_to(place):,} of "
            "the edges."
        ),
    }
