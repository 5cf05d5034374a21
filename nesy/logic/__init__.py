"""Programs and their shortcuts, in plain Python. The analysis is loaded when it is first used."""

from typing import TYPE_CHECKING

from nesy.lazy import exports
from nesy.logic.concepts import Concept as Concept
from nesy.logic.concepts import Type as Type
from nesy.logic.program import Program as Program
from nesy.logic.tasks import TASKS as TASKS

if TYPE_CHECKING:
    from nesy.logic.analysis.analyser import Analysis as Analysis
    from nesy.logic.analysis.analyser import analyse as analyse
    from nesy.logic.analysis.awareness import Verdict as Verdict
    from nesy.logic.analysis.awareness import factorises as factorises
    from nesy.logic.analysis.census import Tally as Tally
    from nesy.logic.analysis.census import census as census
    from nesy.logic.analysis.data_acquisition import CollectionPlan as CollectionPlan
    from nesy.logic.analysis.implicants import cover as cover
    from nesy.logic.analysis.implicants import prime_implicants as prime_implicants
    from nesy.logic.analysis.labelling import LabelPlan as LabelPlan
    from nesy.logic.analysis.remappings import FAMILIES as FAMILIES
    from nesy.logic.analysis.remappings import Remapping as Remapping
    from nesy.logic.analysis.repairs.repair import Repair as Repair
    from nesy.logic.analysis.repairs.repair import repair as repair

__getattr__, __dir__, __all__ = exports(__name__)
