"""What follows from a program's concepts alone, whatever its rule and its support are."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from nesy.errors import LimitError
from nesy.logic import limits
from nesy.logic.concepts import Concept, spell


class Domain:
    """The concepts of a `Program`, the worlds that they make, and the inputs that carry them."""

    concepts: tuple[Concept, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The concepts' names, in order."""
        return tuple(concept.name for concept in self.concepts)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of values of each concept."""
        return tuple(concept.values for concept in self.concepts)

    @cached_property
    def inputs(self) -> dict[str, tuple[int, ...]]:
        """The indices of the concepts that each input carries. By default each has its own."""
        carriers = [concept.input or concept.name for concept in self.concepts]
        return {name: (*(i for i, c in enumerate(carriers) if c == name),) for name in carriers}

    @cached_property
    def carriers(self) -> list[int]:
        """For each concept, the place among `inputs` of the one that carries it."""
        places = {i: place for place, block in enumerate(self.inputs.values()) for i in block}
        return [places[index] for index in sorted(places)]

    @property
    def has_scenes(self) -> bool:
        """Whether some input carries several concepts."""
        return len(self.inputs) < len(self.concepts)

    @property
    def world_count(self) -> int:
        """The number of worlds."""
        return math.prod(self.sizes)

    @property
    def family(self) -> str:
        """The family of remappings that matches what it declares."""
        if any(concept.input for concept in self.concepts):
            return "inputs"
        return "typed" if any(concept.type for concept in self.concepts) else "shared"

    def spell(self, world: Sequence[int]) -> str:
        """A world in brief, with the names of its values: `(circle,1)`."""
        return spell(world, self.concepts)

    def declarations(self) -> dict[str, Any]:
        """The arguments that declare its concepts."""
        concepts = self.concepts
        declared = {
            "concepts": {c.name: c.type.name if c.type else c.values for c in concepts},
            "types": {c.type.name: list(c.type.values) for c in concepts if c.type},
            "inputs": {
                name: [self.names[index] for index in carried]
                for name, carried in self.inputs.items()
                if concepts[carried[0]].input
            },
        }
        return {key: value for key, value in declared.items() if value}


def check_listable(sizes: Sequence[int], what: str, instead: str = "") -> None:
    """Refuse to list more worlds than the limit allows."""
    if (count := math.prod(sizes)) > limits.LISTED_WORLDS:
        raise LimitError(
            f"{what} would list {count:,} worlds, past the limit of "
            f"{limits.LISTED_WORLDS:,}. {instead}".strip()
        )
