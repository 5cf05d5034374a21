"""Each remedy against its definition, written out here or taken from a peer."""

import math
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from torch import nn
from torch.utils.data import TensorDataset

from nesy import NesyError
from nesy.runs.devices import repeatable
from nesy.starvation import Recipe
from nesy.starvation.fitting import Fitting
from nesy.starvation.remedies import METHODS
from nesy.starvation.remedies.dfr import balanced_sample, sparse_regression
from nesy.starvation.remedies.reweighting import RobustLoss
from nesy.starvation.remedies.trainer import Split, Trainer, worst_group

CPU = torch.device("cpu")


def split(sizes, seed):
    groups = torch.arange(4).repeat_interleave(torch.tensor(sizes))
    labels, cues = groups // 2, groups % 2
    noise = torch.randn(len(groups), 2, generator=torch.Generator().manual_seed(seed))
    inputs = torch.stack([2.0 * labels - 1, 6.0 * cues - 3], 1) + noise
    return Split(TensorDataset(inputs, labels), labels, groups)


@dataclass(frozen=True, eq=False)
class Watched(Trainer):
    """Keeps what each training was asked for."""

    asked: list = field(default_factory=list)

    def fit(self, tuned="", **how):
        self.asked.append(how)
        return super().fit(tuned, **how)


def trainer(network=lambda: nn.Sequential(nn.Linear(2, 6), nn.ReLU(), nn.Linear(6, 2)), **splits):
    splits = {"training": split([90, 10, 20, 80], 0), "validation": split([30] * 4, 1)} | splits
    return Watched(network, Recipe(steps=20, lr=0.03), 0, CPU, **splits)


def test_balancing_shows_each_group_equally_often():
    watched, seen = trainer(), []
    METHODS["balance"].apply(watched)

    def note(losses, rows):
        seen.append(watched.training.groups[rows])
        return losses.mean()

    with repeatable(0, CPU):
        draws = watched.asked[0]["draws"]
        fitting = Fitting(nn.Linear(2, 2), Recipe(epochs=40), CPU, draws=draws, loss=note)
        fitting.run(watched.training.examples)
    shares = torch.cat(seen).bincount() / sum(map(len, seen))
    assert shares.tolist() == pytest.approx([0.25] * 4, abs=0.02)


def test_group_dro_is_algorithm_1_of_its_paper():
    rng, groups = np.random.default_rng(0), torch.tensor([0, 0, 2, 2, 2, 5])
    robust, q = RobustLoss(groups, 0.3), dict.fromkeys([0, 2, 5], 1 / 3)
    for rows in ([0, 1, 2, 5], [2, 3, 4], [5, 0, 3, 1]):
        losses = torch.tensor(rng.random(len(rows)), dtype=torch.float32, requires_grad=True)
        own = groups[rows].tolist()
        means = {g: losses[groups[rows] == g].mean().item() if g in own else 0 for g in q}
        q = {g: q[g] * math.exp(0.3 * means[g]) for g in q}
        q = {g: weight / sum(q.values()) for g, weight in q.items()}
        loss = robust(losses, torch.tensor(rows))
        loss.backward()
        assert loss.item() == pytest.approx(sum(q[g] * means[g] for g in q), rel=1e-5)
        assert losses.grad.tolist() == pytest.approx([q[g] / own.count(g) for g in own], rel=1e-5)


def early_probabilities(watched, steps):
    with repeatable(0, CPU):
        model = watched.network()
        Fitting(model, Recipe(steps=steps, lr=0.03), CPU).run(watched.training.examples)
    return model(watched.training.examples.tensors[0]).softmax(1).detach()


def test_jtt_upweights_the_mistakes_of_a_short_first_training():
    watched = trainer()
    METHODS["jtt"].apply(watched)
    grid = [(steps, weight) for steps in (2, 6) for weight in (5, 20, 50, 100)]
    for how, (steps, weight) in zip(watched.asked, grid, strict=True):
        wrong = early_probabilities(watched, steps).argmax(1) != watched.training.labels
        assert 0 < wrong.sum() < len(wrong)
        assert how["draws"].tolist() == [weight if bad else 1 for bad in wrong]


@pytest.mark.parametrize(
    ("method", "piles", "shares"),
    [("prune", "labels", (0.9, 0.7)), ("typical", "groups", (0.75, 0.5))],
)
def test_pruning_and_selection_keep_each_piles_lowest_errors(method, piles, shares):
    watched = trainer(training=split([80, 20, 20, 80], 0))
    METHODS[method].apply(watched)
    truth = nn.functional.one_hot(watched.training.labels)
    errors = (early_probabilities(watched, 6) - truth).norm(dim=1).tolist()
    piles = getattr(watched.training, piles).tolist()
    for how, share in zip(watched.asked, shares, strict=True):
        expected = set()
        for pile in set(piles):
            rows = sorted((r for r, p in enumerate(piles) if p == pile), key=errors.__getitem__)
            expected |= set(rows[: round(share * len(rows))])
        assert set(how["rows"].tolist()) == expected


@pytest.mark.parametrize("strength", [1.0, 0.03])
def test_dfrs_regression_reaches_scipys_minimum(strength):
    rng = np.random.default_rng(0)
    inputs, labels = rng.normal(size=(90, 4)), np.arange(90) % 3
    inputs[:, 0] += labels

    def loss(weights):
        logits = inputs @ weights.reshape(4, 3)
        return strength * (np.log(np.exp(logits).sum(1)) - logits[range(90), labels]).sum()

    # As the difference of two positive parts, the L1 penalty is smooth.
    best = minimize(lambda w: loss(w[:12] - w[12:]) + w.sum(), np.zeros(24), bounds=[(0, 9)] * 24)
    ours = sparse_regression(torch.tensor(inputs), torch.eye(3).double()[labels], strength).numpy()
    assert loss(ours) + abs(ours).sum() == pytest.approx(best.fun, rel=1e-4)


def test_dfr_samples_each_group_evenly_and_changes_only_the_last_layer():
    watched = trainer()
    groups = watched.training.groups
    rows = balanced_sample(groups, torch.Generator().manual_seed(0))
    assert groups[rows.unique()].bincount().tolist() == [10] * 4
    before, after = watched.erm.model, METHODS["dfr"].apply(watched).model
    assert torch.equal(before[0].weight, after[0].weight)
    assert not torch.equal(before[2].weight, after[2].weight)
    assert len(watched.asked) == 1


def test_dfr_refuses_a_model_that_does_not_end_in_a_linear_layer():
    with pytest.raises(NesyError, match="must come straight from"):
        METHODS["dfr"].apply(trainer(lambda: nn.Sequential(nn.Linear(2, 2), nn.LogSoftmax(1))))


@pytest.mark.parametrize("method", METHODS)
def test_a_method_reads_the_cue_only_where_it_says(method):
    def outcome(*scrambled):
        splits = {name: getattr(trainer(), name) for name in scrambled}
        splits = {
            name: s._replace(groups=2 * s.labels + (torch.arange(len(s.labels)) % 7 == 0))
            for name, s in splits.items()
        }
        model, _, score, *_ = METHODS[method].apply(trainer(**splits))
        return nn.utils.parameters_to_vector(model.parameters()).tolist(), score

    needs, usual = METHODS[method].needs_cue, outcome()
    assert (usual == outcome("training")) == (needs != "training")
    if needs != "training":
        assert (usual == outcome("training", "validation")) == (needs == "nowhere")


def test_the_worst_group_passes_over_an_empty_one():
    right, groups = torch.tensor([1, 0, 1, 1]).bool(), torch.tensor([0, 0, 3, 3])
    assert worst_group(right, groups) == 0.5
