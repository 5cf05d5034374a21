import pytest
import torch

import nesy
from nesy.datasets import Occlusion, digit_splits, mnist


def test_the_posterior_is_what_counting_the_examples_gives():
    hiding = Occlusion(nesy.Program("a + b", values=3), 0.4, 0.6)
    examples = hiding.splits().train
    shown, places = hiding.shown(examples), examples.worlds @ torch.tensor([3, 1])
    for view in ([-1, -1], [2, -1], [-1, 0], [1, 2]):
        counts = places[(shown == torch.tensor(view)).all(1)].bincount(minlength=9)
        expected = (counts / counts.sum()).tolist()
        assert hiding.posterior(torch.tensor([view]))[0].tolist() == pytest.approx(
            expected, abs=0.04
        )
    assert (shown < 0).double().mean() == pytest.approx(0.4, abs=0.02)
    assert examples[:].images[shown < 0].std() < 1e-6
    assert torch.equal(mnist("train")[1][examples.indices[shown >= 0]], shown[shown >= 0])


def test_an_impossible_occlusion_is_refused():
    with pytest.raises(nesy.NesyError, match="all have one value"):
        Occlusion(nesy.Program("a - b", support="a != b"), 0.5, 0.5)
    with pytest.raises(nesy.LimitError, match="limit of 256"):
        Occlusion(nesy.Program("a + b + c", values=10), 0.5, 0)


@pytest.mark.parametrize("task", ["mnist-half", "mnist-even-odd", "driving"])
def test_the_unseen_test_has_exactly_the_other_worlds(task):
    program = nesy.Program(task)
    unseen = set(map(tuple, digit_splits(program).unseen.worlds.tolist()))
    assert unseen == set(program.worlds()) - set(program.support.worlds())
