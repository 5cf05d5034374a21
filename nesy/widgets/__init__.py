"""Widgets that work with a kernel, in JupyterLab and Colab, and without one, on the book's site."""

from nesy.lazy import exports
from nesy.widgets.atlas import Atlas as Atlas
from nesy.widgets.clusters import ClusterSearch as ClusterSearch
from nesy.widgets.diagram import Diagram as Diagram
from nesy.widgets.editor import Editor as Editor
from nesy.widgets.pictures import Challenge as Challenge
from nesy.widgets.pictures import Landscape as Landscape
from nesy.widgets.pictures import Tetrahedron as Tetrahedron
from nesy.widgets.readings import Coverage as Coverage
from nesy.widgets.readings import Reviews as Reviews
from nesy.widgets.starvation import Feeder as Feeder
from nesy.widgets.starvation import Stepper as Stepper
from nesy.widgets.trainer import Starver as Starver
from nesy.widgets.trainer import Trainer as Trainer

__getattr__, __dir__, __all__ = exports(__name__)
