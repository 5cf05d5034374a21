"""Programs and their shortcuts, in plain Python."""

from nesy.logic.analysis import Analysis, analyse
from nesy.logic.awareness import Verdict, factorises
from nesy.logic.census import Tally, census
from nesy.logic.concepts import Concept, Type
from nesy.logic.data_acquisition import CollectionPlan
from nesy.logic.diagram import World
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.implicants import cover, prime_implicants
from nesy.logic.labelling import LabelPlan
from nesy.logic.program import Program
from nesy.logic.remappings import FAMILIES, Remapping
from nesy.logic.tasks import TASKS

__all__ = [
    "FAMILIES",
    "TASKS",
    "Analysis",
    "CollectionPlan",
    "Concept",
    "LabelPlan",
    "LimitError",
    "NesyError",
    "Program",
    "Remapping",
    "Tally",
    "Type",
    "Verdict",
    "World",
    "analyse",
    "census",
    "cover",
    "factorises",
    "prime_implicants",
]
