"""Table 1 of the independence paper, the studies that go beyond it, and their tables."""

from typing import TYPE_CHECKING

from nesy.lazy import exports

if TYPE_CHECKING:
    from nesy.experiments.cebab import cebab_table as cebab_table
    from nesy.experiments.checking import predicted_by_analysis as predicted_by_analysis
    from nesy.experiments.checking import recorded_census as recorded_census
    from nesy.experiments.comparison import Comparison as Comparison
    from nesy.experiments.grids import RECORDINGS as RECORDINGS
    from nesy.experiments.grids import grid as grid
    from nesy.experiments.grids import recorded as recorded
    from nesy.experiments.grids import reproduce as reproduce
    from nesy.experiments.grids import size_grid as size_grid
    from nesy.experiments.studies import STUDIES as STUDIES
    from nesy.experiments.studies import study as study
    from nesy.experiments.table1 import Table1 as Table1

__getattr__, __dir__, __all__ = exports(__name__)
