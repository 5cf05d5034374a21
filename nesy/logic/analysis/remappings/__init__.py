"""Remappings, and the sets of them that each family allows."""

from nesy.logic.analysis.remappings.families import FAMILIES as FAMILIES
from nesy.logic.analysis.remappings.families import find_remappings as find_remappings
from nesy.logic.analysis.remappings.listed import Listed as Listed
from nesy.logic.analysis.remappings.maps import Remapping as Remapping
from nesy.logic.analysis.remappings.maps import ValueRemapping as ValueRemapping
from nesy.logic.analysis.remappings.maps import WorldRemapping as WorldRemapping
from nesy.logic.analysis.remappings.sets import Pin as Pin
from nesy.logic.analysis.remappings.sets import RemappingSet as RemappingSet
