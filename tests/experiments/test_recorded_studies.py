"""The shipped records of each study, and their comparison."""

from dataclasses import replace

import pytest

import nesy
from nesy.experiments import STUDIES, Comparison


def test_a_comparison_agrees_with_pandas():
    runs = nesy.recorded("comparison", task="mnist-half", unmerge=True)
    table, cells = Comparison.of(runs), nesy.training.to_frame(runs).groupby("model")
    for model in ("independent", "bears"):
        column, row = cells.get_group(model)["unseen_concept_nll"], table["mnist-half", model]
        found = (row.mean("unseen_concept_nll"), row.sd("unseen_concept_nll"))
        assert found == pytest.approx((column.mean(), column.std()))


@pytest.mark.parametrize("name", [k for k, study in STUDIES.items() if not study.needs_data])
def test_a_recording_is_its_study(name):
    assert [run.config for run in nesy.recorded(name)] == nesy.experiments.study(name)


def test_settings_may_go_unnamed_unless_they_alone_tell_rows_apart():
    recipe = ["epochs", "lr", "lr_decay"]
    table = Comparison.of(nesy.recorded("rivals", task="xor"), unnamed=recipe)
    assert table["xor", "bears"].runs[0].config.epochs == 50
    with pytest.raises(nesy.NesyError, match="differ only in"):
        Comparison.of(nesy.recorded("rivals-search"), unnamed=recipe)


def test_each_rival_has_the_rate_that_won_on_validation():
    def recipe(config):
        return replace(config, lr=1, validation=False, seed=0)

    tried = sorted(nesy.recorded("rivals-search"), key=lambda run: run.config.lr, reverse=True)
    tried.sort(key=lambda run: run.metrics.label_accuracy)
    best = {recipe(run.config): run.config.lr for run in tried}
    chosen = {recipe(config): config.lr for config in nesy.experiments.study("rivals", 1)}
    assert best.items() <= chosen.items()
