"""How a family reads a program: which concepts are remapped together, and which share a map."""

from collections.abc import Hashable, Sequence
from itertools import product

from nesy.logic.concepts import Concept, Type
from nesy.logic.program import Program

Block = tuple[int, ...]
"""Concepts that one map reads and writes together. Its values are their combinations."""


def blocks_and_kinds(program: Program, family: str) -> dict[Block, Hashable]:
    """Blocks of one kind share a map. Concepts with no type go by their number of values."""
    types = [
        (size, concept.type or ())
        for concept, size in zip(program.concepts, program.sizes, strict=True)
    ]
    if family == "inputs":
        # The order in which an input lists its types does not set it apart.
        blocks = [tuple(sorted(block, key=types.__getitem__)) for block in program.inputs.values()]
        return {block: tuple(types[concept] for concept in block) for block in blocks}
    kinds: dict[str, Sequence[Hashable]] = {"shared": [None] * len(types), "typed": types}
    return {(concept,): kind for concept, kind in enumerate(kinds.get(family, range(len(types))))}


def network_family(program: Program) -> str:
    """The family of remappings where inputs of the same types share a network."""
    return "any" if len(program.inputs) == 1 < len(program.sizes) else program.family


def input_kinds(program: Program, family: str) -> dict[Block, Hashable]:
    """Each input's concepts, in the order of the inputs. Those of one kind share a network."""
    kinds = blocks_and_kinds(program, "inputs" if program.has_scenes else family)
    return {block: block for block in kinds} if family == "separate" else kinds


def by_input(program: Program) -> Program:
    """The same β with a concept for each input, whose values are those of its concepts together.

    Its family `typed` is the family `inputs` of `program`.
    """
    blocks = list(blocks_and_kinds(program, "inputs"))
    grouped, concepts = program.regrouped(blocks), []
    for name, block in zip(program.inputs, blocks, strict=True):
        carried = [program.concepts[i] for i in block]
        values = product(*(map(c.spell, range(c.values)) for c in carried))
        types = ",".join(c.type.name if c.type else str(c.values) for c in carried)
        kind = Type(types, tuple(map(",".join, values)))
        concepts.append(Concept(name, len(kind.values), kind))
    grouped.concepts = tuple(concepts)
    return grouped
