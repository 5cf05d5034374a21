"""Plotly figures, each a pure function of programs and run records."""

from nesy.lazy import exports
from nesy.plots.beliefs import belief_history as belief_history
from nesy.plots.beliefs import beliefs as beliefs
from nesy.plots.beliefs import concept_probabilities as concept_probabilities
from nesy.plots.chains import flips as flips
from nesy.plots.chains import position_accuracy as position_accuracy
from nesy.plots.confusion import census_shares as census_shares
from nesy.plots.confusion import confusion_sets as confusion_sets
from nesy.plots.costs import diagram_growth as diagram_growth
from nesy.plots.curves import accuracy_curves as accuracy_curves
from nesy.plots.curves import world_curves as world_curves
from nesy.plots.data import examples as examples
from nesy.plots.data import prediction as prediction
from nesy.plots.groups import group_accuracies as group_accuracies
from nesy.plots.groups import group_intervals as group_intervals
from nesy.plots.groups import remedy_dots as remedy_dots
from nesy.plots.groups import typical_images as typical_images
from nesy.plots.notes import fit_note as fit_note
from nesy.plots.relapse import fork_curves as fork_curves
from nesy.plots.relapse import training_curves as training_curves
from nesy.plots.results import reliability_diagrams as reliability_diagrams
from nesy.plots.results import seed_dots as seed_dots
from nesy.plots.saving import save as save
from nesy.plots.sizes import selection_curves as selection_curves
from nesy.plots.sizes import share_map as share_map
from nesy.plots.sizes import size_curves as size_curves
from nesy.plots.sizes import two_cures as two_cures
from nesy.plots.spreads import error_spreads as error_spreads
from nesy.plots.spreads import margins as margins
from nesy.plots.studies import budget_curves as budget_curves
from nesy.plots.studies import model_dots as model_dots
from nesy.plots.studies import posteriors as posteriors
from nesy.plots.studies import trade_off as trade_off

__getattr__, __dir__, __all__ = exports(__name__)
