"""Remappings, and the sets of them that each family allows."""

from nesy.logic.remappings.families import FAMILIES, find_remappings
from nesy.logic.remappings.listed import Listed
from nesy.logic.remappings.maps import Remapping, ValueRemapping, WorldRemapping
from nesy.logic.remappings.sets import Pin, RemappingSet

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
