import pytest
import torch
from torch.utils.data import DataLoader

from nesy import NesyError, Program
from nesy.datasets import digit_tuples, mnist


@pytest.mark.parametrize(("split", "pairs"), [("train", 6332), ("test", 1057)])
def test_two_bits_give_the_papers_number_of_pairs(split, pairs):
    assert len(digit_tuples(Program("xor"), split)) == pairs


@pytest.mark.parametrize("concepts", ["a,b", "a:10,b:10", "a,b:10,c:3"])
def test_images_show_their_worlds_and_none_is_used_twice(concepts):
    program = Program("a - b", concepts=concepts)
    data = digit_tuples(program, "test")
    images, digits = mnist("test")
    batch = data[:]
    assert data.indices.unique().numel() == data.indices.numel()
    assert torch.equal(batch.images, images[data.indices] / 255)
    assert torch.equal(batch.worlds, digits[data.indices])
    assert set(map(tuple, batch.worlds.tolist())) == set(program.worlds())
    differences = batch.worlds[:, 0] - batch.worlds[:, 1]
    assert [program.labels[label] for label in batch.labels] == differences.tolist()


def test_the_seed_fixes_the_pairing():
    first, again, other = (digit_tuples(Program("xor"), seed=seed).indices for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_a_data_loader_takes_it():
    images, labels, worlds = next(iter(DataLoader(digit_tuples(Program("xor")), batch_size=5)))
    assert (images.shape, labels.shape, worlds.shape) == ((5, 2, 1, 28, 28), (5,), (5, 2))


def test_more_values_than_digits_are_refused():
    with pytest.raises(NesyError, match="only 10 digits"):
        digit_tuples(Program("a + b", values=11))
