"""Losses and posteriors under a noisy or a learned β, against sums over a list of the worlds."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nesy import Program, losses
from nesy.models import LabelLayer
from tests.strategies import BATCH, all_worlds, noisy_tables, program_of, random_distribution


def agree(ours, plain, logits):
    assert torch.allclose(ours, plain, atol=1e-7)
    found, wanted = (
        torch.autograd.grad(x.sum(), logits, retain_graph=True, materialize_grads=True)
        for x in (ours, plain)
    )
    assert all(torch.allclose(a, b, atol=1e-6) for a, b in zip(found, wanted, strict=True))


@settings(max_examples=40)
@given(noisy_tables(), st.integers(0, 2), st.integers(0, 99))
def test_noisy_losses_and_posteriors(drawn, kind, seed):
    (sizes, table), generator = drawn, torch.Generator().manual_seed(seed)
    worlds = all_worlds(sizes)
    seen = torch.rand(len(worlds), generator=generator) < 0.6
    seen[seed % len(worlds)] = True
    program = program_of(sizes, table, support=[w for w, s in zip(worlds, seen, strict=True) if s])
    concepts, plain, logits = random_distribution(kind, sizes, generator)
    chances = torch.tensor(
        [[table[w].get(y, 0.0) for w in worlds] for y in program.labels]
    ).double()
    labels = torch.multinomial(chances[:, seen].sum(1), BATCH, True, generator=generator)
    joint, even = plain * chances[labels], chances[labels] / chances[labels].sum(1, keepdim=True)

    agree(losses.semantic(concepts, program, labels), -joint.sum(1).log(), logits)
    agree(losses.in_support(concepts, program, labels), -joint[:, seen].sum(1).log(), logits)
    divergence = (even.xlogy(even) - even * plain.log()).sum(1)
    agree(losses.uniform_kl(concepts, program, labels), divergence, logits)
    assert torch.allclose(concepts.label_probs(program), plain @ chances.T)

    posterior, wanted = concepts.given(program, labels), joint / joint.sum(1, keepdim=True)
    assert torch.allclose(posterior.log_table.exp(), wanted)
    for i, column in enumerate(torch.tensor(worlds).T):
        marginal = wanted @ torch.eye(max(sizes)).double()[column]
        assert torch.allclose(posterior.marginals[:, i], marginal)
    assert torch.allclose(posterior.log_prob(posterior.mode).exp(), wanted.amax(1))


@pytest.mark.parametrize("head", ["table", "linear"])
@pytest.mark.parametrize("kind", range(3))
def test_a_learned_layer_gets_the_gradient_of_the_plain_sum(head, kind):
    program, generator = Program("a + b", concepts="a:3,b"), torch.Generator().manual_seed(kind)
    layer, labels = LabelLayer(program, head).double(), torch.tensor([0, 3, 1])
    torch.nn.init.normal_(layer.weights, std=0.1, generator=generator)
    concepts, plain, logits = random_distribution(kind, program.sizes, generator)
    wanted = -(plain * layer().exp().T[labels]).sum(1).log()
    agree(losses.semantic(concepts, layer.program, labels), wanted, [*logits, layer.weights])
