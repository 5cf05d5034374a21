"""Aware models, concept labels and occlusion, trained briefly."""

import math
from dataclasses import replace

import pytest
import torch

import nesy
from nesy.datasets import digit_tuples
from nesy.experiments import STUDIES, Comparison
from nesy.training.concept_labels.supervision import label

QUICK = {"lr": 2e-3, "device": "cpu", "progress": False}


@pytest.mark.slow
def test_the_mixtures_network_is_the_independent_models():
    plain, mixed = (
        nesy.train("xor", m, epochs=1, **QUICK) for m in ("independent", "remapping-mixture")
    )
    images = plain.data.test[:8].images
    assert torch.equal(plain.model(images).marginals, mixed.model.model(images).marginals)
    assert mixed.metrics.label_accuracy == plain.metrics.label_accuracy > 0.98
    assert mixed.metrics.concept_nll == pytest.approx(math.log(2))
    assert (mixed.learned.kind, mixed.merged) == ("hedged", ())


@pytest.mark.slow
def test_the_remedy_keeps_values_apart():
    recipe = {"model": "remapping-mixture", "epochs": 4, "size": 2940, **QUICK}
    merged, apart = (nesy.train("mnist-half", unmerge=flag, **recipe) for flag in (False, True))
    assert (merged.merged, apart.merged) == (("a", "b"), ())
    assert "merged" in repr(merged)
    # Three of five values have three readings each, and are 8 of every 14 digits.
    assert apart.metrics.concept_nll == pytest.approx(8 / 14 * math.log(3), abs=0.1)


@pytest.mark.slow
def test_a_mixture_that_is_not_told_the_seen_worlds_reads_them_and_notices_a_merge():
    recipe = {"model": "remapping-mixture", "seen_worlds": False, "size": 2940, **QUICK}
    program = nesy.Program("(a, b)", support="a or b")
    found = nesy.train(program, epochs=1, **recipe)
    assert (found.model.program.support, found.merged) == (program.support, ())
    assert nesy.train("mnist-half", epochs=4, unmerge=False, **recipe).merged == ("a", "b")


@pytest.mark.slow
def test_bears_pushes_its_second_member_off_the_first():
    def overlap(model, seed):
        run = nesy.train("xor", model, members=2, epochs=3, size=1000, seed=seed, **QUICK)
        first, second = (m(run.data.test[:].images).log_table.exp() for m in run.model.members)
        assert run.trajectory.snapshots[-1].step == 2 * 3 * 16
        return (first * second).sum(1).mean().item()

    bears, plain = (sum(overlap(m, seed) for seed in range(3)) for m in ("bears", "ensemble"))
    assert bears < plain


@pytest.mark.slow
def test_a_label_settles_xor_and_leaves_the_mixture_nothing_to_doubt():
    for seed in range(3):
        settings = {"concept_labels": 2, "labelling": "plan", "seed": seed, "size": 3000}
        run = nesy.train("xor", "remapping-mixture", epochs=1, **settings, **QUICK)
        assert (run.learned.kind, run.labelled, len(run.model.maps)) == ("truth", 2, 1)


def test_each_labelling_spends_its_budget_where_it_says():
    config = nesy.Config(nesy.Program("mnist-half"), concept_labels=9)
    examples = digit_tuples(config.program).head(300)

    def unsure():
        return (examples[:].images.mean((2, 3, 4))[..., None] * torch.arange(5)).double().softmax(2)

    def chosen(**changes):
        found = label(replace(config, **changes), examples, unsure)
        given = found.worlds >= 0
        assert torch.equal(
            nesy.datasets.mnist("train")[1][found.indices[given]], found.worlds[given]
        )
        return found.indices[given], found.worlds[given]

    assert chosen(labelling="plan")[1].tolist() == [2] * 9
    faintest = examples.indices.flatten()[examples[:].images.mean((2, 3, 4)).flatten().argsort()]
    assert set(chosen(labelling="entropy")[0].tolist()) == set(faintest[:9].tolist())
    assert set(chosen(concept_labels=3)[0].tolist()) < set(chosen()[0].tolist())
    assert len(chosen(concept_labels=0, concept_share=0.1)[0]) == 2 * 30


def test_only_a_joint_model_can_use_the_visible_digit():
    recipe = {"occlusion": 0.5, "correlation": 1, "epochs": 1, **QUICK}
    alone, joint = (nesy.train("(a, b)", model, **recipe) for model in ("independent", "joint"))
    gaps = {sight.shown: sight.divergence for sight in alone.sights}
    # The digits are equal. Each covered one costs it a bit, and the truth has one if both are.
    assert [gaps[0, -1], gaps[-1, -1]] == pytest.approx([math.log(2)] * 2, abs=0.15)
    assert joint.summary()["posterior_kl"] < 0.05


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("xor", {"family": "any"}, "shared, or else separate"),
        ("xor", {"entropi": 1}, "Did you mean 'entropy'"),
        ("xor", {"concept_share": 5}, "write 0.05"),
        ("xor", {"labelling": "plan"}, "needs a number"),
        ("xor", {"concept_labels": 10**6}, "only 12,664"),
        ("xor", {"data": (torch.arange(15680).view(10, 2, 1, 28, 28), [0] * 10)}, "uint8"),
        ("xor", {"image_size": 32}, "for image files"),
        ("xor", {"model": "remapping-mixture", "loss": "uniform-kl"}, "semantic loss"),
        ("traffic-lights", {"labelling": "plan", "concept_labels": 1}, "no shortcuts"),
    ],
)
def test_bad_settings_are_explained(task, settings, message):
    with pytest.raises(nesy.NesyError, match=message):
        nesy.train(task, **settings, **QUICK)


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


def test_a_validation_split_keeps_the_covered_digits_and_suits_a_small_folder(shapes):
    recipe = {"validation": True, "epochs": 1, "size": 8, **QUICK}
    run = nesy.train("xor", occlusion=0.4, **recipe)
    assert (run.config.hiding.shown(run.data.train) < 0).double().mean() == pytest.approx(
        0.4, abs=0.03
    )
    data = nesy.train("xor", images=shapes, **recipe).data
    assert len(data.train) > 2000
    assert not torch.isin(data.test.indices, data.train.indices).any()
