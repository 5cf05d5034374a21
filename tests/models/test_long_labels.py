"""Labels that are never listed, against a carry-by-carry recurrence and against listing them."""

from itertools import product

import numpy as np
import pytest
import torch

import nesy
from nesy import LimitError, NesyError, Program, losses
from nesy.distributions import Factorised
from nesy.logic import limits
from nesy.logic.tasks import addition

SHORT = [
    addition(2),
    "concept a, b, c: 3, d\nlabel = (a - b, c * d, a > c, 7)",
    "concept a, b, c, d\nlabel = (d xor a, b and c, a + b + c + d)",
    "type t = low, high\nconcept a: t, b: 3\nlabel = (a, b % 2)",
]


def random_logits(program, count=6, seed=0):
    generator = torch.Generator().manual_seed(seed)
    shape = (count, len(program.sizes), max(program.sizes))
    return 2 * torch.randn(shape, generator=generator, dtype=torch.float64).requires_grad_()


def drawn_labels(program, concepts):
    worlds = concepts.sample(generator=torch.Generator().manual_seed(1))[:, 0]
    return torch.tensor([program.relation(world) for world in worlds.tolist()])


def carry_by_carry(a, b, digits):
    """p(sum), from each number's probabilities and the sum's digits, with the units last."""
    carry = [1, 0]
    for column in range(len(a) - 1, -1, -1):
        onward = [0, 0]
        for c, x, y in product(range(2), range(10), range(10)):
            if (c + x + y) % 10 == digits[column + 1]:
                onward[(c + x + y) // 10] += carry[c] * a[column, x] * b[column, y]
        carry = onward
    return carry[digits[0]]


def test_fifteen_digits_agree_with_the_recurrence():
    program = Program("fifteen-digit-addition")
    a, b = 987654321098765, 123456789012345
    assert program(*map(int, f"{a}{b}")) == tuple(map(int, str(a + b)))
    concepts = Factorised(logits := random_logits(program, 3))
    labels = drawn_labels(program, concepts)
    rows = zip(logits.softmax(2), labels.tolist(), strict=True)
    wanted = -torch.stack([carry_by_carry(p[:15], p[15:], digits) for p, digits in rows]).log()
    found = losses.semantic(concepts, program, labels)
    assert torch.allclose(found, wanted)
    assert torch.allclose(*(torch.autograd.grad(x.sum(), logits)[0] for x in (found, wanted)))


@pytest.mark.parametrize("rules", SHORT)
def test_short_tuples_agree_with_listed_labels(rules):
    listed = Program(rules)
    long = listed.by_parts()
    concepts = Factorised(logits := random_logits(listed), listed.sizes)
    parts = drawn_labels(long, concepts)
    indices = losses.label_indices(listed, map(long.label_at, parts.tolist()))
    wanted = losses.semantic(concepts, listed, indices)
    for program in (long, listed):
        found = losses.semantic(concepts, program, parts)
        gradients = (
            torch.autograd.grad(x.sum(), logits, retain_graph=True) for x in (found, wanted)
        )
        assert torch.allclose(found, wanted)
        assert torch.allclose(*next(gradients), *next(gradients))
    ours, theirs = concepts.given(long, parts), concepts.given(listed, indices)
    assert torch.allclose(ours.marginals, theirs.marginals)
    assert torch.equal(ours.mode, theirs.mode)
    assert [long(*world) for world in ours.sample()[:, 0].tolist()] == [
        listed.labels[i] for i in indices
    ]
    assert torch.allclose(
        concepts.best_label(long).probability, concepts.label_probs(listed).amax(1)
    )
    assert Program.from_dict(long.to_dict()) == long != listed


def test_a_label_is_called_proved_only_where_it_is_the_likeliest(monkeypatch):
    monkeypatch.setattr(limits, "BEAM", 2)
    listed = Program(addition(2))
    concepts = Factorised(random_logits(listed, 200))
    best = concepts.best_label(listed.by_parts())
    is_best = torch.isclose(best.probability, concepts.label_probs(listed).amax(1))
    assert is_best[best.proved].all()
    assert best.proved.any()
    assert not is_best.all()


def test_minus_one_is_a_value_and_a_missing_label_costs_nothing():
    listed, concepts = Program("(a - b, a)"), Factorised(torch.zeros(2, 2, 2))
    for program in (listed, listed.by_parts()):
        costs = losses.semantic(concepts, program, torch.tensor([[-1, 0], [losses.MISSING] * 2]))
        assert costs.exp().tolist() == pytest.approx([4, 1])
        with pytest.raises(NesyError, match="never"):
            losses.semantic(concepts, program, torch.tensor([[5, 0], [0, 0]]))


def test_the_compiler_finds_an_order_for_a_label_that_is_no_sum():
    parts = [f"(x{7 * i % 40} + x{7 * (i + 1) % 40}) % 3" for i in range(39)]
    program = Program(", ".join(parts), values=3)
    assert program.relation
    assert program(*[1] * 40) == (2,) * 39


@pytest.mark.parametrize("ask", [nesy.analyse, lambda p: nesy.audit(p, torch.zeros(1, 30))])
def test_what_needs_every_label_says_so(ask):
    with pytest.raises(LimitError, match="never listed"):
        ask("fifteen-digit-addition")


def test_a_plain_sum_that_is_too_large_points_to_this_form():
    with pytest.raises(LimitError, match="tuple of its digits"):
        Program(" + ".join(f"{1000**i} * x{i}" for i in range(5)), values=100)


def test_an_npz_trains_and_a_loss_that_needs_every_label_says_so(tmp_path):
    program = Program(", ".join(f"x{i} - 2 * x{i + 1}" for i in range(24)))
    worlds = np.random.default_rng(0).integers(2, size=(300, 25))
    inputs = np.eye(2)[worlds] + np.random.default_rng(1).normal(0, 0.05, (300, 25, 2))
    np.savez(tmp_path / "long.npz", inputs=inputs, labels=worlds[:, :-1] - 2 * worlds[:, 1:])
    how = {"data": tmp_path / "long.npz", "epochs": 5, "progress": False}
    assert nesy.train(program, **how).metrics.label_accuracy == 1
    with pytest.raises(LimitError, match="never listed"):
        nesy.train(program, loss="uniform-kl", **how)


def test_it_trains_on_tensors_and_its_record_and_file_open(tmp_path):
    program = Program(", ".join(f"x{i} + 2 * x{i + 1}" for i in range(24)))
    worlds = torch.randint(2, (300, 25), generator=torch.Generator().manual_seed(0))
    inputs = torch.eye(2)[worlds] + 0.05 * torch.randn(300, 25, 2)
    data = inputs, worlds[:, :-1] + 2 * worlds[:, 1:], worlds
    run = nesy.train(program, data=data, epochs=5, progress=False)
    assert (run.metrics.label_accuracy, run.learned.kind) == (1, "truth")
    model = nesy.load_model(run.save(tmp_path / "model.safetensors"))
    assert model.predict(inputs[:1]).labels == [program(*worlds[0].tolist())]
    assert (
        nesy.sweep([run.config], tmp_path, jobs=1, progress=False)[0].metrics
        == nesy.load_runs(tmp_path)[0].metrics
    )
