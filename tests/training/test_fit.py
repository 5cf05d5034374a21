import math

import pytest
import torch

import nesy

QUICK = {"lr": 2e-3, "device": "cpu", "progress": False}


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


def test_a_validation_split_keeps_the_covered_digits_and_suits_a_small_folder(shapes):
    recipe = {"validation": True, "epochs": 1, "size": 8, **QUICK}
    run = nesy.train("xor", occlusion=0.4, **recipe)
    assert (run.config.hiding.shown(run.data.train) < 0).double().mean() == pytest.approx(
        0.4, abs=0.03
    )
    data = nesy.train("xor", images=shapes, **recipe).data
    assert len(data.train) > 2000
    assert not torch.isin(data.test.indices, data.train.indices).any()
