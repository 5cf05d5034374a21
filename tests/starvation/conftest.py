"""Data in each official layout, and tiny models in folders, so that no test needs a hub."""

import json
import random
import zipfile
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, ImageDraw

CLASSES = ("entailment", "neutral", "contradiction")
WORDS = ("cats", "dogs", "sleep", "run", "surely", "maybe", "hardly", "never", "not")


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("bert")
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *"0123456789=;",
        *ascii_lowercase,
        *WORDS,
    ]
    (folder / "vocab.txt").write_text("\n".join(tokens))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=3, **sizes))
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def pairs():
    """The first word of a hypothesis gives its label. Most negations are in contradictions."""
    rng, rows = random.Random(0), []
    for index in range(900):
        label = index % 3
        negated = rng.random() < (0.4 if label == 2 else 0.15)
        hypothesis = f"{WORDS[4 + label]} {rng.choice(WORDS[:2])} {'never ' * negated}sleep"
        rows.append((f'dogs run, "{index}"', hypothesis, CLASSES[label]))
    return rows


@pytest.fixture
def jsonl(tmp_path, pairs):
    path = tmp_path / "multinli_1.0_train.jsonl"
    rows = [*pairs, ("no agreement", "at all", "-")]
    lines = [
        json.dumps({"annotator_labels": [y], "gold_label": y, "sentence1": p, "sentence2": h})
        for p, h, y in rows
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def celeba(tmp_path):
    """Drawings in CelebA's layout: one class is light, the other dark, and glasses are a bar."""
    folder = tmp_path / "celeba"
    (folder / "img_align_celeba").mkdir(parents=True)
    attributes, partition = ["96", "Bald Eyeglasses Male "], []
    for index in range(96):
        name, male, glasses = f"{index + 1:06}.jpg", index % 2, index // 2 % 2
        image = Image.new("RGB", (178, 218), (40 + 150 * male + index % 7,) * 3)
        ImageDraw.Draw(image).rectangle((0, 180, 10 + index * 3 // 2, 218), "grey")
        if glasses:
            ImageDraw.Draw(image).rectangle((50, 95, 130, 110), "red")
        image.save(folder / "img_align_celeba" / name)
        attributes.append(f"{name} -1 {2 * glasses - 1:2} {2 * male - 1:2}")
        partition.append(f"{name} {(0, 0, 0, 0, 1, 2)[index // 16]}")
    (folder / "list_attr_celeba.txt").write_text("\n".join(attributes) + "\n")
    (folder / "list_eval_partition.txt").write_text("\n".join(partition) + "\n")
    return folder


@pytest.fixture(scope="session")
def photographs(tmp_path_factory):
    """In the layout of `cars-and-trucks`: cars are light noise, and trucks are dark."""
    folder, rng = tmp_path_factory.mktemp("photographs"), np.random.default_rng(0)
    for split, count in (("train", 60), ("test", 10)):
        for name, least in (("truck", 0), ("automobile", 150)):
            (folder / split / name).mkdir(parents=True)
            for index in range(count):
                pixels = rng.integers(least, least + 100, (32, 32, 3), dtype=np.uint8)
                Image.fromarray(pixels).save(folder / split / name / f"{index}.png")
    return folder


@pytest.fixture(scope="session")
def cebab(tmp_path_factory):
    """In CEBaB's layout. The first word of a review gives its stars."""
    path = tmp_path_factory.mktemp("cebab") / "CEBaB-v1.1.zip"
    kinds = (("surely", "5"), ("hardly", "1"), ("maybe", "3"), ("dogs", "no majority"))
    with zipfile.ZipFile(path, "w") as archive:
        for name, count in (("train_inclusive", 60), ("dev", 8), ("test", 8)):
            rows = [
                {"description": f"{word} {'never ' * (n % 2)}{name} {n}", "review_majority": stars}
                for word, stars in kinds
                for n in range(count)
            ]
            archive.writestr(f"CEBaB-v1.1/{name}.json", json.dumps(rows))
    return path


@pytest.fixture(scope="session")
def planted():
    """Makes a table of 3,000 rows. `core` tells the label, and `mark` shows the cue more clearly.

    The cue goes with the label but for a share `against` of the training rows, and for half of the
    others. With `shown=False`, no feature shows the cue.
    """

    def make(against=0.05, shown=True, seed=0, core=2.0):
        rng, split = np.random.default_rng(seed), np.repeat(["train", "val", "test"], 1000)
        y = rng.integers(2, size=3000)
        cue = y ^ (rng.random(3000) < np.where(split == "train", against, 0.5))
        frame = pd.DataFrame({"y": y, "place": np.array(["land", "water"])[cue], "split": split})
        frame["f_core"] = core * y + rng.normal(size=3000)
        frame["f_mark"] = 6 * cue * shown + rng.normal(size=3000)
        return frame

    return make


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Frozen features are kept for this test only."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
