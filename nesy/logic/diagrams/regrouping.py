"""The same function as a diagram with other layers."""

from collections.abc import Sequence
from math import prod

from nesy.logic.diagrams.diagram import Builder, Diagram


def regroup(diagram: Diagram, blocks: Sequence[Sequence[int]]) -> Diagram:
    """Each block of `diagram`'s layers becomes one layer, whose values are their combinations."""
    sizes = diagram.sizes
    if [*map(tuple, blocks)] == [(layer,) for layer in range(len(sizes))]:
        return diagram
    # Every program imports this file, and few are ever regrouped.
    from nesy.logic.diagrams.cofactors import Cofactors

    builder = Builder([prod(sizes[layer] for layer in block) for block in blocks])
    functions = Cofactors(sizes, len(diagram.leaves), builder.spend)
    index = {leaf: place for place, leaf in enumerate(diagram.leaves)}

    def step(depth: int, function: int) -> list[int]:
        found = [function]
        for layer in blocks[depth]:
            found = [functions.fix(f, layer, v) for f in found for v in range(sizes[layer])]
        return found

    root = functions.add(diagram, index.__getitem__)
    return builder.unfold(root, step, lambda constant: diagram.leaves[constant - 1])
