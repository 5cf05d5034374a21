import math

import pytest
import scipy.stats
import torch

import nesy
from nesy import losses
from nesy.models import Factorised


@pytest.fixture
def logits():
    generator = torch.Generator().manual_seed(0)
    return torch.randn(6, 2, 5, generator=generator, dtype=torch.float64).requires_grad_()


def test_the_entropy_gap_is_scipys_entropy(logits):
    concepts = Factorised(logits, (5, 3))
    means = concepts.marginals.mean(0).detach()
    shares = [scipy.stats.entropy(means[i], base=size) for i, size in enumerate((5, 3))]
    gap = losses.entropy_gap(concepts)
    assert gap.item() == pytest.approx(1 - sum(shares) / 2)
    assert torch.autograd.grad(gap, logits)[0].isfinite().all()


def test_supervision_is_cross_entropy_on_the_given_values(logits):
    values = torch.tensor([[0, -1], [-1, -1], [4, 2], [1, 1], [-1, 3], [2, -1]])
    expected = torch.nn.functional.cross_entropy(logits.transpose(1, 2), values, ignore_index=-1)
    torch.testing.assert_close(losses.concept_supervision(Factorised(logits), values), expected)


def test_reconstruction_is_the_expected_error_of_the_best_pictures(logits):
    images, weights = torch.rand(6, 2, 1, 4, 4, dtype=torch.float64), logits.softmax(2).detach()
    error = 0
    for i in range(2):
        for w in weights[:, i].T:
            picture = (w[:, None] * images[:, i].flatten(1)).sum(0) / w.sum()
            error += w @ (images[:, i].flatten(1) - picture).square().sum(1)
    expected = error / (images - images.mean(0)).square().sum()
    found = losses.reconstruction(Factorised(logits), images)
    assert found.item() == pytest.approx(expected.item(), abs=1e-5)


def test_in_support_sums_over_the_seen_worlds_of_the_label(logits):
    program, p = nesy.Program("mnist-half"), logits.softmax(2).tolist()
    labels = [0, 1, 5, 6, 3, 8]
    masses = [
        sum(p[i][0][a] * p[i][1][b] for a, b in program.support.worlds() if a + b == y)
        for i, y in enumerate(labels)
    ]
    found = losses.in_support(Factorised(logits), program, torch.tensor(labels))
    assert found.tolist() == pytest.approx([-math.log(mass or 1) for mass in masses])
