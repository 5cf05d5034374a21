"""Values appear by name, and a name is never markup."""

import pytest

import nesy
from nesy.metrics import Readings
from nesy.plots.beliefs import tested_on as examples_of
from nesy.widgets import animation


def trained(values):
    types = {"shape": ["<b>", *values]}
    program = nesy.Program(lambda s, t: s == t, concepts="s:shape,t:shape", types=types)
    return nesy.train(program, epochs=1, size=256)


@pytest.fixture(scope="module")
def run():
    return trained(["square"])


def test_figures_of_worlds_name_their_values(run):
    figures = [
        nesy.plots.concept_probabilities(run),
        nesy.plots.beliefs({"one": run}, ("square", "<b>")),
        nesy.plots.world_curves(run),
        nesy.plots.prediction(run),
        nesy.plots.confusion_sets(nesy.analyse(run.config.program)),
    ]
    for figure in figures:
        drawn = str(figure.to_dict()["data"])
        assert "(&lt;b&gt;,square)" in drawn
        assert "<b>" not in drawn


def test_heat_maps_name_their_values():
    figure = nesy.plots.concept_probabilities(trained(["square", "star", "moon", "ring"]))
    assert figure.data[0].x[:2] == figure.frames[0].data[0].y[:2] == ("&lt;b&gt;", "square")


def test_films_and_readings_name_their_values(run):
    assert animation.film(run)["panels"][0]["bars"][1] == "(<b>,square)"
    readings = Readings.of([run.model(examples_of(run)[:4][0])], run.config.program)
    assert repr(readings).startswith(("s = <b> (", "s = square ("))
    assert nesy.audit(run.config.program, readings.to_frame()).examples == 4
