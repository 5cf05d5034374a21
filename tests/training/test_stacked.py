from dataclasses import asdict, replace

import pytest
import torch

import nesy
from nesy.training.stacked import stacks

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def doubled(concepts, program, labels):
    """It mixes the examples of a batch, which seeds that shared a call would show."""
    costs = nesy.losses.semantic(concepts, program, labels)
    return costs + costs.max()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "settings",
    [
        {"model": "independent", "lr_decay": 0.5},
        {"model": "independent", "family": "separate", "loss": "uniform-kl"},
        {"model": "joint", "loss": "uniform-kl"},
        {"model": "autoregressive"},
        {"entropy": 3, "reconstruction": 10, "concept_labels": 4},
        {"optimiser": "sgd", "weight_decay": 0.1, "loss": doubled},
    ],
)
def test_stacked_and_single_runs_agree(settings, device):
    config = nesy.Config(nesy.Program("a or b"), epochs=2, size=150, lr=1e-3, **settings)
    configs = [replace(config, seed=seed) for seed in (0, 5)]
    assert len(stacks(configs, 2)) == 1
    single, stacked = (
        nesy.sweep(configs, jobs=1, stack=n, device=device, progress=False) for n in (1, 2)
    )
    assert single[0].metrics.concept_nll != pytest.approx(single[1].metrics.concept_nll, abs=1e-4)
    for one, other in zip(single, stacked, strict=True):
        assert other.metrics.concept_nll == pytest.approx(one.metrics.concept_nll, abs=1e-4)
        assert asdict(other.metrics) == pytest.approx(asdict(one.metrics), abs=0.01)
        assert other.trajectory.examples == one.trajectory.examples
        curves = (
            torch.tensor([s.worlds for s in run.trajectory.snapshots]) for run in (one, other)
        )
        torch.testing.assert_close(*curves, atol=1e-3, rtol=0)


def test_only_seeds_of_one_plain_config_share_a_stack():
    table = nesy.experiments.grid([nesy.Program("xor")], 5)
    assert sorted(map(len, stacks(table, 3))) == [2] * 6 + [3] * 6
    assert all(len({replace(c, seed=0) for c in group}) == 1 for group in stacks(table, 3))
    alone = nesy.experiments.study("budget", 2) + nesy.experiments.study("mixture", 2)
    assert stacks(alone, 20) == [(config,) for config in alone]
