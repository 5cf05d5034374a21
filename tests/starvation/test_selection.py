import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import TensorDataset

from nesy import NesyError
from nesy.starvation import SELECTIONS, Recipe, digit_pool, error_norms, score, select


def test_the_error_is_the_distance_to_the_one_hot_label():
    logits = torch.randn(50, 4, generator=torch.Generator().manual_seed(0)).double()
    labels = torch.arange(50) % 4
    expected = (logits.softmax(1) - torch.eye(4)[labels]).norm(dim=1)
    assert torch.allclose(error_norms(logits, labels), expected)


def test_a_tiny_error_is_not_rounded_away():
    error = error_norms(torch.tensor([[0.0, -60.0]]), torch.tensor([0]))
    assert error.item() == pytest.approx(math.sqrt(2) * math.exp(-60), rel=1e-9, abs=0)


def test_scoring_finds_the_mislabelled_examples_and_leaves_the_model_alone():
    points = torch.linspace(-1, 1, 200)[:, None]
    labels = (points[:, 0] > 0).long()
    labels[[3, 190]] = 1 - labels[[3, 190]]
    model, state = torch.nn.Linear(1, 2), torch.get_rng_state()
    before = model.weight.clone()
    errors = score(model, TensorDataset(points, labels), Recipe(steps=80, lr=0.1), progress=False)
    assert set(errors.topk(2).indices.tolist()) == {3, 190}
    assert torch.equal(model.weight, before)
    torch.set_rng_state(state)


def test_scoring_takes_a_plain_list_and_a_hugging_face_model(bert):
    from transformers import BertForSequenceClassification

    model = BertForSequenceClassification.from_pretrained(bert, num_labels=3).eval()
    ids = torch.arange(5, 25).view(5, 4)
    errors = score(model, [({"input_ids": row}, i % 3) for i, row in enumerate(ids)])
    expected = error_norms(model(ids).logits, torch.arange(5) % 3)
    assert torch.allclose(errors, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ([], "at least one example"),
        ([torch.zeros(1)], "must be a pair"),
        ([(torch.zeros(1), 2)], "from 0 to 1"),
        ([(torch.zeros(1), 0.5)], "class indices"),
    ],
)
def test_a_data_set_that_cannot_be_scored_is_refused(dataset, message):
    with pytest.raises(NesyError, match=message):
        score(torch.nn.Linear(1, 2), dataset)


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=4),
    st.sampled_from(SELECTIONS),
    st.randoms(use_true_random=False),
)
def test_doubling_keeps_each_groups_share_and_takes_the_right_end(counts, selection, rng):
    groups = [name for name, count in enumerate(counts) for _ in range(3 * count)]
    rng.shuffle(groups)
    errors = [rng.random() for _ in groups]
    members = {name: [i for i, g in enumerate(groups) if g == name] for name in set(groups)}
    start = [i for name, count in enumerate(counts) for i in members[name][:count]]
    chosen = select(errors, groups, 2 * len(start), selection, start=start).tolist()
    assert chosen[: len(start)] == start
    assert len(set(chosen)) == len(chosen)
    assert Counter(groups[i] for i in chosen) == {g: 2 * n for g, n in enumerate(counts)}
    for indices in members.values():
        added = [errors[i] for i in indices if i in chosen[len(start) :]]
        left = [errors[i] for i in indices if i not in chosen]
        assert selection != "typical" or max(added) <= min(left)
        assert selection != "atypical" or min(added) >= max(left)


def test_groups_may_be_names_tensors_or_rows():
    errors, rows = [0.4, 0.1, 0.3, 0.2], [(0, 1), (0, 1), (1, 0), (1, 0)]
    for groups in (list("aabb"), torch.tensor([7, 7, 9, 9]), np.array(rows), rows):
        assert select(errors, groups, 2).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 5}, "the pool has 4 examples"),
        ({"size": 4, "start": [0, 3]}, "group 'b', but the pool has 1. Use a size of at most 2"),
        ({"size": 2, "start": [0, 0]}, "twice"),
        ({"size": 2, "selection": "typicl"}, "typical"),
        ({"size": 2, "errors": [0.1]}, "one for each"),
    ],
)
def test_an_impossible_selection_says_why(arguments, message):
    with pytest.raises(NesyError, match=message):
        select(**{"errors": [0.1, 0.2, 0.3, 0.4], "groups": list("aaab"), **arguments})


def test_only_nines_of_the_pool_have_the_mark():
    pool, groups = digit_pool()
    images, labels = pool.tensors
    marked = (images[:, 0, 1:5, 1:5] == 1).flatten(1).all(1)
    assert marked.tolist() == [group == "nine with the mark" for group in groups]
    assert labels[marked].all()
    assert marked.sum() == labels.sum() // 2
