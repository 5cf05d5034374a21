import random

import pytest
import torch
from torch import nn

import nesy

QUICK = {"epochs": 1, "device": "cpu", "progress": False}


def test_a_seed_fixes_the_run_and_global_state_is_left_alone():
    before = torch.get_rng_state(), random.getstate(), torch.get_num_threads()
    first = nesy.train("xor", seed=3, size=640, **QUICK)
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1:] == (random.getstate(), torch.get_num_threads())
    torch.rand(1)
    assert first == nesy.train("xor", seed=3, size=640, **QUICK)
    assert first.metrics != nesy.train("xor", seed=4, size=640, **QUICK).metrics


def test_the_trajectory_runs_from_chance_to_the_end():
    watched = []
    run = nesy.train("traffic-lights", lr=1e-3, watch=watched.append, **QUICK)
    first, *_, last = run.trajectory.snapshots
    assert tuple(watched) == run.trajectory.snapshots
    assert (first.step, last.step) == (0, 99)
    assert first.worlds[0] == pytest.approx([0.25] * 4, abs=0.07)
    assert min(last.worlds[i][i] for i in range(4)) > 0.9
    digits = nesy.datasets.mnist("test")[1][torch.tensor(run.trajectory.examples)]
    assert tuple(map(tuple, digits.tolist())) == run.trajectory.true_worlds


def test_ones_own_encoder_is_copied_and_trained():
    encoder = nn.Sequential(nn.Flatten(), nn.Linear(784, 20), nn.BatchNorm1d(20), nn.Dropout(0.1))
    weights = encoder[1].weight.clone()
    run = nesy.train(lambda a, b: "go" if a > b else "stop", encoder=encoder, lr=3e-3, **QUICK)
    assert run.learned.kind == "truth"
    assert torch.equal(encoder[1].weight, weights)


def test_divergence_is_reported():
    with pytest.raises(nesy.NesyError, match="diverged"):
        nesy.train("xor", lr=1e30, **QUICK)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("model", [name for name in nesy.models.MODELS if name != "diffusion"])
@pytest.mark.parametrize("loss", nesy.losses.LOSSES)
def test_cuda_agrees_with_the_cpu(model, loss):
    cpu, gpu = (nesy.train("a or b", model, loss, epochs=1, device=d) for d in ("cpu", "cuda"))
    assert gpu.metrics.concept_nll == pytest.approx(cpu.metrics.concept_nll, abs=0.02)
