import math
from itertools import product

import pytest
import torch
from torch import nn

import nesy
from nesy.models import Bears, Ensemble, Factorised, FactorisedMixture, Mixture, RemappingMixture
from nesy.models.remapping_table import RemappingTable


class Reader(nn.Module):
    """Its inputs are true worlds, which it reads through one map of values."""

    def __init__(self, values):
        super().__init__()
        self.values = torch.tensor(values)

    def forward(self, worlds):
        return 30.0 * nn.functional.one_hot(self.values[worlds], len(self.values))


def seen(program, times=40):
    return torch.tensor(list(program.support.worlds()) * times)


def random_logits(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


@pytest.mark.parametrize("family", ["shared", "separate"])
@pytest.mark.parametrize(
    ("beta", "concepts"), [("a xor b", None), ("(a + b) % 2", "a:3,b:4"), ("a", "a,b,c")]
)
def test_the_mixture_moves_every_world_by_every_remapping(beta, concepts, family):
    program = nesy.Program(beta, concepts=concepts)
    logits, worlds = random_logits(3, len(program.sizes), max(program.sizes)), [*program.worlds()]
    own, remappings = Factorised(logits, program.sizes), list(nesy.analyse(program, family))
    expected = torch.zeros(3, len(worlds), dtype=torch.float64)
    for remapping, (place, world) in product(remappings, enumerate(worlds)):
        expected[:, worlds.index(remapping(*world))] += own.log_table[:, place].exp()
    mixture = RemappingMixture.wrap(nn.Identity(), program, family=family)
    torch.testing.assert_close(mixture(logits).log_table.exp(), expected / len(remappings))
    assert not mixture.sampled


def test_whichever_unmerged_shortcut_was_learned_the_mixture_is_the_analysers():
    program = nesy.Program("mnist-even-odd")
    analysis, inputs, worlds = nesy.analyse(program), seen(program), list(program.worlds())
    unmerged = [r.maps[0] for r in analysis if len(set(r.maps[0])) == 10]
    assert len(unmerged) > 1
    for values in unmerged:
        mixture = RemappingMixture.wrap(Reader(values), program, inputs)
        assert mixture.merged == ()
        for world, row in zip(inputs[:16], mixture(inputs[:16]).log_table.exp(), strict=True):
            shares = analysis.mixture(world.tolist())
            assert row.tolist() == pytest.approx([shares.get(w, 0) for w in worlds], abs=1e-5)


@pytest.mark.parametrize("values", [(0, 1, 3, 2, 3), (0, 1, 4, 1, 2)])
def test_merged_values_are_reported_and_labels_stay_right(values):
    program = nesy.Program("mnist-half")
    inputs, reader = seen(program), Reader(values)
    mixture = RemappingMixture.wrap(reader, program, inputs)
    assert (mixture.merged, reader.training) == (("a", "b"), True)
    assert "merged" in mixture.report
    assert torch.equal(mixture(inputs).label_log_probs(program).argmax(1), inputs.sum(1))


def test_too_many_remappings_are_sampled_and_no_world_is_listed():
    program = nesy.Program(" xor ".join(f"x{i}" for i in range(40)))
    worlds = (random_logits(8, 40) > 0).long()
    mixture = RemappingMixture.wrap(Reader((0, 1)), program, family="separate", most=64)
    concepts = mixture(worlds)
    assert (mixture.sampled, len(mixture.maps)) == (True, 64)
    assert concepts.marginals.max() < 0.75
    assert torch.equal(concepts.mode.sum(1) % 2, worlds.sum(1) % 2)
    assert nesy.metrics.evaluate(concepts, program, worlds).label_accuracy == 1


def test_merging_remappings_are_those_that_lose_a_value():
    table = RemappingTable.of(nesy.Program("(a + b) % 2", values=4), "shared")
    assert table.merging.tolist() == [len(set(maps[0])) < 4 for maps in table.maps.tolist()]


def test_a_model_that_cannot_be_wrapped_is_told_why():
    with pytest.raises(nesy.NesyError, match="Pass some training inputs"):
        RemappingMixture.wrap(nn.Identity(), "mnist-half")
    with pytest.raises(nesy.NesyError, match="returns probabilities"):
        RemappingMixture.wrap(nn.Softmax(2), "xor", random_logits(4, 2, 2))
    with pytest.raises(nesy.NesyError, match="independent concepts"):
        RemappingMixture.wrap(
            nesy.models.Joint(nesy.Program("xor")), "xor", torch.ones(1, 2, 1, 28, 28)
        )


def test_one_tensor_of_components_agrees_with_a_list_of_them():
    program = nesy.Program("a + b", concepts="a:3,b:2")
    logits, worlds = random_logits(5, 4, 2, 3), torch.tensor([[2, 1]] * 5)
    ours = FactorisedMixture(logits, program.sizes)
    listed = Mixture([Factorised(part, program.sizes) for part in logits.unbind(1)])
    for ask in (
        lambda d: d.log_table,
        lambda d: d.marginals,
        lambda d: d.mode,
        lambda d: d.log_prob(worlds),
        lambda d: d.label_log_probs(program),
    ):
        torch.testing.assert_close(ask(ours), ask(listed))


def test_an_ensemble_of_both_readings_ties_the_digits_together():
    ensemble = Ensemble([Reader((0, 1)), Reader((1, 0))], nesy.Program("xor"))
    table = ensemble(torch.tensor([[0, 1]])).log_table.exp()
    assert table[0].tolist() == pytest.approx([0, 0.5, 0.5, 0], abs=1e-6)


def test_the_overlap_of_bears_is_its_formula():
    program, labels = nesy.Program("a + b", values=3), torch.tensor([0, 2, 3])
    logits = random_logits(3, 3, 2, 3).requires_grad_()
    own, *earlier = (part.softmax(2) for part in logits.unbind(1))
    found = Bears([], program).overlap(Factorised(logits[:, 0]), logits[:, 1:], labels)
    for i, label in enumerate(labels.tolist()):
        expected = 0
        for a, b in program.worlds(label):
            p, mean = own[i, 0, a] * own[i, 1, b], sum(q[i, 0, a] * q[i, 1, b] for q in earlier) / 2
            expected += p.item() * math.log(1 + (3 - 1) * mean.item() / p.item())
        assert found[i].item() == pytest.approx(expected)
    found.sum().backward()
    assert logits.grad[:, 0].isfinite().all()
    assert not logits.grad[:, 1:].any()


def test_a_separate_network_reads_only_its_own_concept():
    model = nesy.models.Independent(nesy.Program("xor"), family="separate")
    marginals = model(torch.rand(2, 1, 1, 28, 28).expand(-1, 2, -1, -1, -1)).marginals
    assert not torch.equal(marginals[:, 0], marginals[:, 1])
    marginals[:, 0, 0].sum().backward()
    moved = {name.split(".")[1] for name, p in model.named_parameters() if p.grad.any()}
    assert moved == {"0"}


def test_a_sample_is_drawn_from_the_remappings_that_keep_the_labelled_values():
    program, labelled = (
        nesy.Program("(a + b) % 2", values=10),
        torch.tensor([[v, -1] for v in range(4)]),
    )
    maps = RemappingTable.of(program, "shared", labelled=labelled).maps
    assert (maps[:, :, :4] == torch.arange(4)).all()
    assert len(maps.unique(dim=0)) > 240
    few = RemappingTable.of(program, "shared", labelled=torch.tensor([[-1, v] for v in range(8)]))
    assert (len(few.maps), few.complete) == (5**2, True)
