"""Audits under noisy labels, and of models that learned their own label layer."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import nesy
from nesy.metrics.binomial_tests import Agreement, Score

SUM = nesy.Program("a + b", values=3)
PARITY = nesy.Program("(a + b) % 2", values=4)


def drawn(count, values, seed=0):
    return np.random.default_rng(seed).integers(values, size=(count, 2))


def replaced(numbers, share, choices, seed=1):
    rng = np.random.default_rng(seed)
    others = (numbers + rng.integers(1, choices, numbers.shape)) % choices
    return np.where(rng.random(numbers.shape) < share, others, numbers)


def test_told_the_noise_it_trusts_perfect_concepts_and_says_what_it_assumes():
    worlds = drawn(3000, 3)
    labels = replaced(worlds.sum(1), 0.15, 5)
    untold = nesy.audit(SUM, worlds, labels=labels)
    assert untold.distrust == ("a", "b")
    assert "--label-noise" in repr(untold)
    told = nesy.audit(SUM, worlds, labels=labels, label_noise=0.15)
    assert told.distrust == ()
    assert "15% of the labels are noise" in told.to_dict()["verdict"]
    assert nesy.audit(SUM, worlds[:30], labels=labels[:30], label_noise=0.15).distrust


@pytest.mark.parametrize("fault", ["slips", "constant", "rare value", "reversed"])
def test_noise_is_no_excuse_for_a_bad_model(fault):
    worlds = drawn(3000, 3)
    read = {
        "slips": replaced(worlds, 0.25, 3, seed=2),
        "constant": np.ones_like(worlds),
        "rare value": np.where(drawn(3000, 2, seed=3) & (worlds == 2), 1, worlds),
        "reversed": 2 - worlds,
    }[fault]
    labels = replaced(worlds.sum(1), 0.15, 5)
    assert nesy.audit(SUM, read, labels=labels, label_noise=0.15).distrust == ("a", "b")


def test_noise_that_is_overstated_vouches_for_nothing():
    worlds = drawn(3000, 3)
    found = nesy.audit(SUM, replaced(worlds, 0.1, 3), labels=worlds.sum(1), label_noise=0.4)
    assert found.distrust == ("a", "b")
    assert "state less" in repr(found)


def test_a_corrected_interval_is_a_peers_interval_mapped_through_the_noise():
    noise = Agreement.of(nesy.Program("a xor b").with_label_noise(0.2).chances)
    peer = binomtest(1400, 2000).proportion_ci(method="wilson")
    expected = [(end - 0.2) / 0.6 for end in peer]
    assert Score(1400, 2000, 0.5, noise=noise).interval == pytest.approx(expected, abs=1e-3)


def test_lucky_agreement_gives_no_narrower_interval_than_a_perfect_model_has():
    noise = Agreement.of(nesy.Program("a xor b").with_label_noise(0.25).chances)
    lucky, perfect = (Score(right, 1000, 0.5, noise=noise).interval for right in (790, 750))
    assert lucky == pytest.approx(perfect)
    assert lucky[0] < 0.95


def test_where_noise_differs_by_world_only_true_values_vouch():
    program, worlds = nesy.Program("chance slip = 0.2; label = a or (b and slip)"), drawn(2000, 2)
    labels = worlds[:, 0] | (worlds[:, 1] & (np.random.default_rng(1).random(2000) < 0.2))
    assert nesy.audit(program, worlds, labels=labels).distrust == ("a", "b")
    assert nesy.audit(program, worlds, worlds, labels).distrust == ()


def bottleneck(worlds, read):
    labels = np.array(["even", "odd"])[worlds.sum(1) % 2]
    truth = {"a_true": worlds[:, 0], "b_true": worlds[:, 1], "label": labels}
    return pd.DataFrame({"a_pred": read[:, 0], "b_pred": read[:, 1], "y_pred": labels} | truth)


def test_a_renamed_model_is_trusted_with_rules_that_give_no_label(cli, tmp_path):
    worlds = drawn(400, 4)
    bottleneck(worlds, (worlds + 1) % 4).to_csv(table := tmp_path / "cbm.csv", index=False)
    out = cli(
        "audit", "concept a, b: 4", table, "--learned", "--json", "--out", tmp_path / "a.html"
    )
    found = json.loads(out[1])
    assert (found["distrust"], found["learned"], found["fit"]) == ([], "truth", "good")
    assert found["renaming"] == [[1, 2, 3, 0]] * 2
    scores = [found[f"{name}_accuracy"] for name in ("label", "concept", "aligned_concept")]
    assert scores == [1, 0, 1]


def test_merged_values_are_named_though_every_label_is_right():
    worlds = drawn(400, 4)
    labels = worlds.sum(1) % 2
    found = nesy.audit(PARITY, worlds % 2, worlds, labels, learned=True, predicted_labels=labels)
    assert (found.fit.verdict, found.learned.kind, found.distrust) == (
        "good",
        "shortcut",
        ("a", "b"),
    )
    assert "{0, 2} and {1, 3}" in found.learned.description
    assert found.analysis.shortcuts == 3


def test_no_renaming_vouches_for_noise_and_labels_alone_vouch_for_nothing():
    for seed in range(20):
        worlds, read = drawn(24, 4, seed), drawn(24, 4, seed + 100)
        assert nesy.audit(PARITY, read, worlds, learned=True).distrust == ("a", "b")
    labels = (worlds := drawn(400, 4)).sum(1) % 2
    found = nesy.audit(PARITY, worlds, labels=labels, learned=True, predicted_labels=labels)
    assert found.distrust == ("a", "b")
    assert "Cannot tell" in found._repr_html_()


def test_probabilities_of_worlds_are_renamed_as_those_of_values_are():
    worlds = drawn(400, 4)
    read = np.stack([(worlds[:, 0] + 1) % 4, 3 - worlds[:, 1]], 1)
    found = nesy.audit(PARITY, np.eye(16)[read @ [4, 1]], worlds, learned=True)
    assert (found.distrust, found.renaming) == ((), ((1, 2, 3, 0), (3, 2, 1, 0)))
    assert found.label_accuracy is None
