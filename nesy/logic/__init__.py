"""Programs and their shortcuts, in plain Python."""

from nesy.logic.concepts import Concept
from nesy.logic.diagram import World
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.program import Program
from nesy.logic.tasks import TASKS

__all__ = ["TASKS", "Concept", "LimitError", "NesyError", "Program", "World"]
