"""The families of remappings, and the architecture that each stands for."""

from typing import NamedTuple

from nesy.errors import check_choice
from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.remappings.anywhere import Anywhere
from nesy.logic.analysis.remappings.merges import ValueMerges, WorldMerges
from nesy.logic.analysis.remappings.searched import Searched
from nesy.logic.analysis.remappings.sets import RemappingSet
from nesy.logic.program import Program


class Family(NamedTuple):
    allows: str
    architecture: str


FAMILIES = {
    "shared": Family("one map of values for every concept", "one network reads all the images"),
    "typed": Family("one map of values for each type", "each type has a head that sees no other"),
    "separate": Family("a map of values for each concept", "each concept has its own network"),
    "permuted": Family("a map for each concept, and a reordering", "slots may trade places"),
    "inputs": Family("one map of each input's values together", "one network reads each input"),
    "any": Family("any world with the same label", "one network sees the whole input"),
}


def find_remappings(
    program: Program, family: str, clock: Clock, learned: bool = False
) -> RemappingSet:
    """The remappings of `program` in `family`, or if it is `learned` its merges, as time allows."""
    check_choice("family", family, FAMILIES)
    whole, by_values = (WorldMerges, ValueMerges) if learned else (Anywhere, Searched)
    search = whole if sees_everything(program, family) else by_values
    return search(program.outcomes, family, clock)


def sees_everything(program: Program, family: str) -> bool:
    """Does one network read all the concepts together?"""
    return family == "any" or (family == "inputs" and len(program.inputs) == 1 < len(program.sizes))
