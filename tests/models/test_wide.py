"""Passes through the diagram, against listing the worlds or a closed form."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
import torch

import nesy
from nesy import losses
from nesy.distributions import circuit, exact, steps
from nesy.logic import limits
from nesy.logic.diagrams import ordering
from nesy.models import Autoregressive, Factorised, Table
from nesy.runs import Store
from nesy.runs.devices import repeatable

ADDITION = "four-digit-addition"


def random_logits(*shape, scale=1):
    generator = torch.Generator().manual_seed(0)
    return (scale * torch.randn(shape, generator=generator, dtype=torch.float64)).requires_grad_()


@pytest.fixture(params=["cut once", "cut for each batch"])
def reordered(request, monkeypatch):
    """A program small enough to list, in an order other than its listed one."""
    monkeypatch.setattr(ordering, "SMALL", 0)
    monkeypatch.setattr(exact, "_KEPT_EDGES", 10**6 * (request.param == "cut once"))
    caches = (ordering.arrange, circuit._cached)
    monkeypatch.setattr(steps, "JOINED_EDGES", 50)
    for cache in caches:
        cache.cache_clear()
    yield nesy.Program("(a == d) + 2*(b == e) + c", concepts="b:4,a:3,c:5,d:4,e:4")
    for cache in caches:
        cache.cache_clear()


@pytest.mark.parametrize("loss", losses.LOSSES.values())
@pytest.mark.parametrize("scale", [1, 3000])
def test_losses_and_gradients_are_those_of_the_listed_worlds(reordered, loss, scale):
    program, logits = reordered, random_logits(len(reordered.labels), 5, 5, scale=scale)
    concepts, labels = Factorised(logits, program.sizes), torch.arange(len(logits))
    assert program.reordered
    truth = [(a == d) + 2 * (b == e) + c for b, a, c, d, e in program.worlds()]
    assert circuit.circuit(program, logits).world_labels.tolist() == truth
    listed = Table(concepts.log_table, program.sizes)
    ours, theirs = (loss(d, program, labels) for d in (concepts, listed))
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(x.sum(), logits, retain_graph=True) for x in (ours, theirs))
    torch.testing.assert_close(*gradients)
    torch.testing.assert_close(concepts.label_probs(program), listed.label_probs(program))


def test_draws_are_uniform_on_the_worlds_of_their_label(reordered):
    torch.manual_seed(0)
    labels = torch.tensor([3, 7])
    drawn = circuit.circuit(reordered, labels).sample(labels, 4000)
    for label, worlds in zip(labels.tolist(), drawn.tolist(), strict=True):
        counts = Counter(map(tuple, worlds))
        assert set(counts) == set(reordered.worlds(label))
        assert scipy.stats.chisquare(list(counts.values())).pvalue > 0.001


def test_four_digit_addition_is_a_convolution():
    program, logits = nesy.Program(ADDITION), random_logits(3, 8, 10)
    concepts, labels = Factorised(logits), torch.tensor([0, 10_345, 19_998])
    found = concepts.label_log_prob(program, labels).exp().tolist()
    for digits, label, one, every in zip(
        logits.softmax(2).detach().numpy(),
        labels,
        found,
        concepts.label_probs(program),
        strict=True,
    ):
        numbers = (np.einsum("a,b,c,d->abcd", *part).ravel() for part in (digits[:4], digits[4:]))
        expected = np.convolve(*numbers)
        assert one == pytest.approx(expected[label], rel=1e-9, abs=0)
        np.testing.assert_allclose(every, expected, rtol=1e-9)


def test_a_step_touches_a_few_nodes_of_each_layer():
    labels = torch.tensor([7, 9_999, 12_345])
    sliced = circuit.circuit(nesy.Program(ADDITION), labels)._sliced(labels)
    assert sum(layer[0].numel() for layer in sliced) < 1000


def test_the_sampled_autoregressive_model_is_the_listed_one(monkeypatch):
    torch.manual_seed(0)
    program = nesy.Program("a + b + c", values=3)
    listed = Autoregressive(program, torch.nn.Flatten(), 4)
    torch.nn.init.normal_(listed.classifier[-1].weight)
    monkeypatch.setattr(limits, "PREFIXES", 1)
    sampled = Autoregressive(program, torch.nn.Flatten(), 4)
    sampled.load_state_dict(listed.state_dict())
    inputs = torch.randn(1, 3, 4).expand(2000, -1, -1)
    exact, drawn, labels = listed(inputs), sampled(inputs), torch.full((2000,), 3)
    assert (exact.exact, drawn.exact) == (True, False)
    worlds = torch.randint(3, (2000, 3))
    torch.testing.assert_close(drawn.log_prob(worlds), exact.log_prob(worlds))
    for ask in (
        lambda d: losses.uniform_kl(d, program, labels),
        lambda d: d.marginals,
        lambda d: d.label_probs(program),
    ):
        torch.testing.assert_close(ask(drawn).mean(0), ask(exact).mean(0), atol=0.02, rtol=0.02)
    assert (drawn.mode == exact.mode).all(1).double().mean() > 0.95


@pytest.mark.parametrize(
    ("model", "instead"),
    [("joint", "independent"), ("autoregressive", "uniform-kl"), ("bears", "ensemble")],
)
def test_a_model_that_cannot_scale_names_one_that_can(model, instead):
    with pytest.raises(nesy.LimitError, match=instead):
        nesy.train(ADDITION, model)


@pytest.mark.parametrize(
    ("beta", "model", "loss"),
    [
        (ADDITION, "independent", "uniform-kl"),
        ("mnmath", "autoregressive", "uniform-kl"),
        (" or ".join(f"a{i} and b{i}" for i in range(20)), "remapping-mixture", "semantic"),
    ],
    ids=["addition", "mnmath", "40 bits"],
)
@pytest.mark.slow
def test_wide_programs_train(beta, model, loss, tmp_path):
    """Each input is its value, one-hot, so that a few steps are enough to show."""
    program = nesy.Program(beta)
    digits = nesy.datasets.digit_splits(program, balance=len(program.labels) < 5)
    pools = (torch.eye(10)[nesy.datasets.mnist(split)[1]] for split in ("train", "test"))
    data = replace(
        digits,
        train=replace(digits.train.head(1000), pool=next(pools)),
        test=replace(digits.test.head(200), pool=next(pools)),
    )
    settings = {"encoder": torch.nn.Identity, "data": data, "progress": False}

    def held_out_loss(run):
        inputs, labels, _ = run.data.test[:]
        with torch.no_grad(), repeatable(0, torch.device("cpu")):
            return losses.LOSSES[loss](run.model(inputs), program, labels).mean().item()

    still = nesy.train(program, model, loss, lr=1e-12, epochs=1, size=64, **settings)
    run = nesy.train(program, model, loss, lr=3e-3, epochs=3, **settings)
    assert held_out_loss(run) < held_out_loss(still) - 0.05
    assert run.summary()["exact"] == ("not found exactly" not in repr(run)) == (beta != "mnmath")
    store = Store(tmp_path, nesy.Run)
    store.prepare()
    store.save(run)
    assert store.load() == [run]


def test_mnmath_draws_its_labels_evenly():
    examples = nesy.train("mnmath", validation=True, epochs=1, size=8, progress=False).data
    worlds, labels = examples.train.worlds.T, examples.train.labels
    assert (labels.bincount() / len(labels)).tolist() == pytest.approx([0.25] * 4, abs=0.03)
    sums, products = (
        worlds[0] + worlds[1] == worlds[2] + worlds[3],
        worlds[4] * worlds[5] == worlds[6] * worlds[7],
    )
    assert torch.equal(labels, 2 * sums + products)
    assert examples.test.pool is examples.train.pool
    assert not torch.isin(examples.test.indices, examples.train.indices).any()
