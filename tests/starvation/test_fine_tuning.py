"""The tasks whose small recipe fine-tunes part of a pretrained network."""

import numpy as np
import pytest
import torch

from nesy import NesyError
from nesy.models import TextEncoder
from nesy.starvation import groups, starve
from nesy.starvation.spurious_cues.base import POOL, TEST
from nesy.starvation.spurious_cues.photographs import Photographs, with_line
from nesy.starvation.spurious_cues.reviews import NEGATION, Reviews

QUIET = {"progress": False, "jobs": 1}


def test_the_line_is_half_red_and_one_pixel_wide():
    change = with_line(torch.full((1, 3, 32, 32), 101, dtype=torch.uint8)).int() - 101
    assert change[0, :, :, 16].unique(dim=1).flatten().tolist() == [77, -51, -51]
    assert change.count_nonzero() == 3 * 32


def test_only_cars_have_the_line_in_training_and_every_test_picture_has_it_once(photographs):
    source = Photographs.read(photographs, counterexamples=False)
    assert source.count(source.indices(POOL))[1] == 0
    assert source.count(source.indices(TEST)) == [10] * 4
    pixels = np.stack(source.items).astype(float)
    assert (
        (pixels[:, 0, :, 16] - pixels[:, 1, :, 16]).mean(1) > 80
    ).tolist() == source.cues.tolist()
    assert (pixels.mean((1, 2, 3)) > 125).tolist() == source.labels.bool().tolist()


def test_torchvisions_cifar_gives_its_cars_and_trucks(monkeypatch):
    class Cifar:
        def __init__(self, *_, download):
            self.class_to_idx, self.targets = {"automobile": 1, "truck": 9}, [*range(10)] * 8
            self.data = (
                np.ones((80, 32, 32, 3), np.uint8) * np.uint8(self.targets)[:, None, None, None]
            )

    monkeypatch.setattr("torchvision.datasets.CIFAR10", Cifar)
    source = Photographs.read(None, counterexamples=False)
    assert [int(item[0, 0, 0]) for item in source.items] == [(9, 1)[y] for y in source.labels]


@pytest.mark.parametrize(("length", "steps"), [({"epochs": 2}, [2, 4]), ({"steps": 3}, [3, 3])])
def test_a_sweep_holds_epochs_or_steps(photographs, resnet, length, steps):
    settings = {"data": photographs, "encoder": resnet, "selection": "random", **length, **QUIET}
    runs = starve("cars-and-trucks", [20, 72], 0.5, **settings)
    assert [run.curve[-1].step for run in runs] == steps


def test_counterexamples_are_planted_at_their_share(photographs, resnet):
    settings = {"size": 40, "share": 0.5, "counterexamples": 0.1, "epochs": 1, "seeds": 1, **QUIET}
    report = groups("cars-and-trucks", data=photographs, encoder=resnet, method="erm", **settings)
    assert [group.trained_on for group in report["erm"].groups] == [18, 2, 10, 10]


def test_a_folder_with_no_photographs_says_what_it_needs(tmp_path):
    with pytest.raises(NesyError, match="no pictures in train/truck"):
        starve("cars-and-trucks", data=tmp_path)


def test_reviews_are_good_or_bad_in_cebabs_own_splits(cebab, bert):
    source = Reviews.read(cebab)
    assert source.count(source.indices(TEST)) == [4] * 4
    assert [text.startswith("hardly") for text in source.items] == source.labels.bool().tolist()
    settings = {"data": cebab, "encoder": bert, "selection": "random", "epochs": 30, "lr": 0.01}
    (run,) = starve("cebab", 40, **settings, **QUIET)
    assert [group.trained for group in run.groups] == [20, 0, 8, 12]
    assert run.accuracy > 0.9


def test_negation_is_a_whole_word():
    texts = ["Not good", "wasn't", "wasn’t", "a notable piano", "nonetheless"]
    assert [bool(NEGATION.search(text)) for text in texts] == [True, True, True, False, False]


def test_a_text_encoder_cut_in_two_gives_what_transformers_gives(bert):
    from transformers import AutoModel, AutoTokenizer

    texts, encoder = ["cats sleep", "dogs never run , surely not"], TextEncoder.named(str(bert))
    tokenizer, model = AutoTokenizer.from_pretrained(bert), AutoModel.from_pretrained(bert)
    states = [model(**tokenizer(text, return_tensors="pt")).last_hidden_state for text in texts]
    theirs = torch.cat([state.mean(1) for state in states])
    early, late = (part.eval() for part in encoder.cut(2))
    tokens = encoder.tokenize(texts)
    assert torch.allclose(encoder.eval()(tokens), theirs, atol=1e-5)
    assert torch.allclose(late(early(tokens)), theirs, atol=1e-5)
