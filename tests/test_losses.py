"""Distributions and losses against sums over a list of worlds."""

import math
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nesy import NesyError, Program
from nesy.losses import LOSSES, in_support, semantic, uniform_kl
from nesy.models import Factorised, Mixture, Table
from tests.strategies import BATCH, program_of, random_distribution, tables

XOR = Program("xor")


@given(tables(), st.integers(0, 2), st.integers(0, 1000))
def test_everything_agrees_with_an_enumerator(case, kind, seed):
    sizes, table = case
    program, worlds = program_of(sizes, table), list(table)
    generator = torch.Generator().manual_seed(seed)
    concepts, p, logits = random_distribution(kind, sizes, generator)
    close = torch.testing.assert_close

    for i in range(len(sizes)):
        for value in range(max(sizes)):
            close(concepts.marginals[:, i, value], p[:, [w[i] == value for w in worlds]].sum(1))
    close(concepts.mode, torch.tensor(worlds)[p.argmax(1)])
    close(concepts.log_prob(concepts.mode), p.amax(1).log())

    labels = torch.randint(len(program.labels), (BATCH,), generator=generator)
    valid = [p[n, [table[w] == program.labels[y] for w in worlds]] for n, y in enumerate(labels)]
    expected = {
        semantic: torch.stack([-row.sum().log() for row in valid]),
        uniform_kl: torch.stack([-(len(row) * row).log().mean() for row in valid]),
    }
    for loss, value in expected.items():
        found = loss(concepts, program, labels)
        close(found, value)
        close(gradients(found, logits), gradients(value, logits))


def gradients(losses, inputs):
    return torch.autograd.grad(losses.sum(), inputs, retain_graph=True, materialize_grads=True)


@pytest.mark.parametrize("loss", LOSSES.values())
@pytest.mark.parametrize("extreme", [1e4, math.inf])
@pytest.mark.parametrize(
    ("make", "signs"),
    [
        (Factorised.from_bits, [[1, 1]]),
        (Factorised, [[[-1, 0], [-1, 0]]]),
        (lambda logits: Table(logits, (2, 2)), [[-1, -1, -1, 0]]),
        (lambda logits: Mixture([Factorised.from_bits(logits)] * 2), [[1, 1]]),
    ],
)
def test_ruling_out_wrong_worlds_gives_zero_loss_and_gradient(loss, extreme, make, signs):
    signs = torch.tensor(signs)
    logits = torch.where(signs == 0, 0, signs * extreme).requires_grad_()
    value = loss(make(logits), Program("traffic-lights"), torch.tensor([0]))
    assert value.item() == pytest.approx(0, abs=1e-6)
    assert gradients(value, logits)[0].abs().max() == pytest.approx(0, abs=1e-6)


def test_a_tiny_probability_keeps_its_size_and_its_gradient():
    logits = torch.tensor([[1e4, 1e4]], requires_grad=True)
    concepts, labels = Factorised.from_bits(logits), torch.tensor([1])
    value = semantic(concepts, XOR, labels)
    assert value.item() == pytest.approx(1e4 - math.log(2), abs=0.01)
    assert gradients(value, logits)[0][0].tolist() == pytest.approx([0.5, 0.5], abs=1e-3)
    assert uniform_kl(concepts, XOR, labels).item() == pytest.approx(1e4 - math.log(2), abs=0.01)


def test_sixty_fair_bits_follow_the_binomial():
    program = Program(" + ".join(f"c{i}" for i in range(60)))
    concepts = Factorised.from_bits(torch.zeros(1, 60, dtype=torch.float64))
    expected = -math.log(math.comb(60, 7) / 2**60)
    for loss in (semantic, uniform_kl):
        assert loss(concepts, program, torch.tensor([7])).item() == pytest.approx(expected)


def test_training_works_after_a_first_use_at_inference():
    program, labels = Program("a + b + 41"), torch.tensor([1])
    with torch.inference_mode():
        for loss in LOSSES.values():
            loss(Factorised.from_bits(torch.ones(1, 2)), program, labels)
    logits = torch.ones(1, 2, requires_grad=True)
    for loss in LOSSES.values():
        assert (gradients(loss(Factorised.from_bits(logits), program, labels), logits)[0] > 0).all()


@pytest.mark.parametrize(
    ("program", "labels", "message"),
    [
        (XOR, [2], "indices into program.labels"),
        (XOR, [-1], "indices into program.labels"),
        (XOR, [[1]], "shape"),
        (XOR, [0.5], "integers"),
        (Program("a + b + c"), [1], "the program's concepts"),
    ],
)
def test_bad_labels_are_refused(program, labels, message):
    for loss in LOSSES.values():
        with pytest.raises(NesyError, match=message):
            loss(Factorised.from_bits(torch.zeros(1, 2)), program, torch.tensor(labels))


@pytest.mark.parametrize("loss", [semantic, uniform_kl, in_support])
def test_a_loss_takes_the_labels_themselves_as_values(loss):
    program = Program("2 * a + b + 1")
    worlds = torch.tensor([[0, 0], [0, 1], [1, 0]])
    perfect = Factorised.from_bits(40.0 * worlds - 20)
    for values in (torch.tensor([1, 2, 3]), [1, None, 3]):
        assert loss(perfect, program, values=values).max() < 1e-6
    assert loss(perfect, program, values=[2, 3, 4]).min() > 19
    with pytest.raises(NesyError, match="never gives the label 0"):
        loss(perfect, program, values=[0, 1, 2])
    with pytest.raises(NesyError, match="either as values=, or as indices"):
        loss(perfect, program, torch.tensor([0, 1, 2]), values=[1, 2, 3])


ONE_CALL = """
import sys
from pathlib import Path

import torch

import nesy

concepts = nesy.distributions.Factorised.from_bits(torch.zeros(2, 2))
nesy.losses.semantic(concepts, nesy.Program("a xor b"), torch.tensor([0, 1]))
for name, module in list(sys.modules.items()):
    if name.split(".")[0] == "nesy":
        print(name, len(Path(module.__file__).read_bytes().splitlines()))
"""


def test_a_call_loads_little():
    output = subprocess.check_output([sys.executable, "-c", ONE_CALL], text=True)
    lines = {name: int(count) for name, count in map(str.split, output.splitlines())}
    assert "nesy.losses" in lines
    assert not {"nesy.logic.analysis", "nesy.tables", "nesy.models"} & lines.keys()
    assert sum(lines.values()) < 6_000, lines
