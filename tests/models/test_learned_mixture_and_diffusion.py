"""The learned mixture and diffusion, against listing the worlds and the orders."""

from functools import partial
from itertools import permutations

import pytest
import torch
from torch import nn

import nesy
from nesy import Program, losses
from nesy.distributions import Table, unmasking
from nesy.distributions.unmasking import MASK
from nesy.models import Diffusion, LearnedMixture, diffusion
from nesy.models.learned_mixture import collision_entropy

PROGRAM = Program("(a + b + c) % 3", concepts="a:3,b,c:4")
WORLDS = torch.tensor(list(PROGRAM.worlds()))
LABELS = torch.arange(3)
EXPLAINS = WORLDS.sum(1) % 3 == LABELS[:, None]


def random_model(kind, program=PROGRAM):
    """A network far from uniform, and its answer for three examples."""
    torch.manual_seed(0)
    network = kind(program, nn.Identity(), features=5).double()
    return network, network(8 * torch.randn(3, len(program.sizes), 5, dtype=torch.float64))


def posterior(concepts):
    shares = concepts.log_table.exp() * EXPLAINS
    return shares / shares.sum(1, keepdim=True)


def assert_same_with_gradients(ours, listed, weights):
    torch.testing.assert_close(ours, listed)
    gradients = (torch.autograd.grad(x.sum(), weights, retain_graph=True) for x in (ours, listed))
    torch.testing.assert_close(*gradients)


def test_the_mixtures_labels_and_entropy_are_those_of_its_listed_worlds():
    network, concepts = random_model(LearnedMixture)
    weights, listed = [*network.parameters()], Table(concepts.log_table, PROGRAM.sizes)
    found, expected = (losses.semantic(d, PROGRAM, LABELS) for d in (concepts, listed))
    assert_same_with_gradients(found, expected, weights)
    entropy = -posterior(concepts).square().sum(1).log()
    assert_same_with_gradients(collision_entropy(concepts, PROGRAM, LABELS), entropy, weights)


def test_diffusions_entropy_is_that_of_the_listed_worlds():
    network, process = random_model(Diffusion)
    shares = posterior(process.denoised(process.masked()))
    entropy = -(shares * shares.where(EXPLAINS, 1).log()).sum(1)
    found = diffusion._entropy(process, PROGRAM, LABELS)
    assert_same_with_gradients(found, entropy, network.own.weight)


def test_diffusion_trains_on_worlds_of_the_label():
    _, process = random_model(Diffusion)
    drawn = torch.stack([diffusion._explanation(process, PROGRAM, LABELS) for _ in range(20)])
    assert (drawn.sum(2) % 3 == LABELS).all()
    assert len(drawn[:, 0].unique(dim=0)) > 1


@torch.no_grad()
def test_diffusions_estimates_approach_the_mean_over_every_order(monkeypatch):
    monkeypatch.setattr(unmasking, "SAMPLES", 4000)
    monkeypatch.setattr(unmasking, "ORDERS", 200)
    _, process = random_model(Diffusion)
    table = torch.zeros(3, len(WORLDS), dtype=torch.float64)
    for order in permutations(range(3)):
        for index, world in enumerate(WORLDS):
            known, chance = torch.full((3, 3), MASK), 1 / 6
            for concept in order:
                chance = chance * process.denoised(known).marginals[:, concept, world[concept]]
                known[:, concept] = world[concept]
            table[:, index] += chance
    exact, close = Table(table.log(), PROGRAM.sizes), partial(torch.allclose, atol=0.04)
    assert not close(table, process.denoised(process.masked()).log_table.exp())
    assert close(process.log_table.exp(), table)
    assert process.log_table.logsumexp(1).abs().max() < 1e-9
    assert close(process.marginals, exact.marginals)
    assert close(process.label_probs(PROGRAM), exact.label_probs(PROGRAM))
    assert close(exact.log_prob(process.mode).exp(), table.amax(1))
    assert close(process.log_prob(WORLDS[:3]).exp(), table.diagonal())
    shares = (process.sample(4000)[:, :, None] == WORLDS).all(3).double().mean(1)
    assert close(shares, table)


@pytest.mark.parametrize("kind", [LearnedMixture, Diffusion])
def test_both_train_where_the_worlds_cannot_be_listed(kind):
    program = Program(" xor ".join(f"a{i}" for i in range(40)))
    network, concepts = random_model(kind, program)
    network.objective(losses.semantic, concepts, program, LABELS % 2).sum().backward()
    assert all(weights.grad.isfinite().all() for weights in network.parameters())
    assert concepts.log_prob(concepts.mode).isfinite().all()


def xor_table(kind, **hyperparameters):
    """p(c|x) for each world of XOR, after training on inputs that show the bits plainly."""
    torch.manual_seed(0)
    program, worlds = Program("xor"), torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]] * 16)
    inputs, labels = nn.functional.one_hot(worlds).float(), worlds.sum(1) % 2
    network = kind(program, nn.Identity(), features=2, **hyperparameters)
    optimiser = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(250):
        optimiser.zero_grad()
        network.objective(losses.semantic, network(inputs), program, labels).mean().backward()
        optimiser.step()
    return network(inputs[:4]).log_table.exp()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [LearnedMixture, Diffusion])
def test_both_doubt_on_xor_and_commit_without_their_entropy_term(kind):
    same_label = torch.eye(4) + torch.eye(4).flip(1)
    assert torch.allclose(xor_table(kind), same_label / 2, atol=0.1)
    assert xor_table(kind, spread=0).max() > 0.9


def test_both_are_swept_and_their_records_open(tmp_path):
    inputs, labels = torch.rand(20, 2, 3), torch.arange(20) % 2
    models = ("learned-mixture", "diffusion")
    configs = [nesy.Config("xor", model, data=(inputs, labels), epochs=1) for model in models]
    runs = nesy.sweep(configs, tmp_path, jobs=1, stack=2, progress=False)
    assert {run.config.model: run.exact for run in nesy.load_runs(tmp_path)} == {
        "learned-mixture": True,
        "diffusion": False,
    }
    assert [run.config.matching_family for run in runs] == ["any", "any"]
    assert ["estimates" in " ".join(run.notes) for run in runs] == [False, True]
