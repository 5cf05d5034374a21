"""The remapping mixture and BEARS, trained briefly."""

import math

import pytest
import torch

import nesy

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
