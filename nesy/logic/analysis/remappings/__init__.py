"""Remappings, and the sets of them that each family allows."""

from nesy.logic.analysis.remappings.families import FAMILIES, find_remappings
from nesy.logic.analysis.remappings.listed import Listed
from nesy.logic.analysis.remappings.maps import Remapping, ValueRemapping, WorldRemapping
from nesy.logic.analysis.remappings.sets import Pin, RemappingSet

__all__ = [
    "FAMILIES",
    "Listed",
    "Pin",
    "Remapping",
    "RemappingSet",
    "ValueRemapping",
    "WorldRemapping",
    "find_remappings",
]
