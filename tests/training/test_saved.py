import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

import nesy
from nesy.training.catalogue import PRESETS
from tests.damage import without_each_key

QUICK = {"epochs": 1, "size": 256, "lr": 3e-3, "device": "cpu", "progress": False}


@pytest.mark.parametrize("family", ["shared", "separate"])
@pytest.mark.parametrize("model", [*nesy.models.MODELS, *PRESETS])
def test_every_model_comes_back_the_same(model, family, tmp_path):
    program = nesy.Program("a + b", concepts="a:3,b", support="a + b < 3")
    run = nesy.train(program, model, family=family, members=2, **{**QUICK, "size": 16})
    state, images = torch.get_rng_state(), run.data.test[:5].images
    loaded = nesy.load_model(run.save(tmp_path / "new" / "model.safetensors"), device="cpu")
    assert torch.equal(state, torch.get_rng_state())
    assert loaded.config == run.config
    assert loaded.predict(images).to_rows() == run.predictor.predict(images).to_rows()
    torch.testing.assert_close(loaded.predict(images).table, run.model(images).log_table.exp())


@pytest.mark.slow
def test_a_new_process_gives_the_same_predictions(shapes, tmp_path):
    run = nesy.train("a and b", images=shapes, image_size=32, **{**QUICK, "size": 2000})
    pair = [shapes / "0" / "1.JPG", shapes / "1" / "2.bmp"]
    command = [sys.executable, "-m", "nesy.cli", "predict", run.save(tmp_path / "m"), *pair]
    printed = subprocess.check_output([*command, "--json", "--device", "cpu"], cwd=tmp_path)
    (row,) = json.loads(printed)["predictions"]
    assert [row] == run.predictor.predict(pair).to_rows()
    assert (row["a"], row["b"], row["predicted_label"]) == (0, 1, 0)
    assert nesy.plots.concept_probabilities(run).layout.images


def test_ones_own_encoder_and_tokens_with_no_true_concepts(tmp_path):
    def encoder():
        return nn.Sequential(nn.Embedding(50, 4), nn.Flatten())

    tokens = torch.randint(50, (600, 2, 5), generator=torch.Generator().manual_seed(0))
    tokens[:, :, 0] %= 2
    data = (tokens, tokens[:, 0, 0] & tokens[:, 1, 0])
    run = nesy.train("a and b", data=data, encoder=encoder(), **{**QUICK, "epochs": 40})
    assert run.metrics.label_accuracy > 0.9
    assert (run.metrics.concept_accuracy, run.learned.kind) == (None, "unknown")
    with pytest.raises(nesy.NesyError, match="needs true concepts"):
        nesy.plots.concept_probabilities(run)
    path = run.save(tmp_path / "m")
    with pytest.raises(nesy.NesyError, match="your own encoder, Sequential"):
        nesy.load_model(path)
    loaded = nesy.load_model(path, encoder=encoder(), device="cpu")
    assert torch.equal(loaded.predict(tokens).marginals, run.predictor.predict(tokens).marginals)


def test_a_file_that_cannot_be_loaded_is_explained(tmp_path):
    path = nesy.train("xor", **{**QUICK, "size": 8}).save(tmp_path / "m")
    with safe_open(path, "pt") as file:
        ((key, about),) = file.metadata().items()
    save_file(
        load_file(path), tmp_path / "later", {key: json.dumps({**json.loads(about), "format": 2})}
    )
    save_file(load_file(path), tmp_path / "foreign")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-9])
    messages = {"later": "upgrade", "foreign": "not a model", "cut": "damaged", "none": "no such"}
    for name, message in messages.items():
        with pytest.raises(nesy.NesyError, match=message):
            nesy.load_model(tmp_path / name)


def test_a_file_of_format_1_still_reads_digits():
    loaded = nesy.load_model(Path(__file__).with_name("format-1.safetensors"), device="cpu")
    images, labels, _ = nesy.datasets.digit_tuples(nesy.Program("xor"), "test")[:200]
    readings = loaded.predict(images)
    assert (readings.label_indices == labels).double().mean() > 0.95
    torch.testing.assert_close(readings.confidence, torch.full((200, 2), 0.5))


def parts(path):
    with safe_open(path, "pt") as file:
        ((key, about),) = file.metadata().items()
    return load_file(path), key, json.loads(about)


@pytest.mark.parametrize("byte", [0, 255])
def test_damaged_weights_are_refused(tmp_path, byte):
    path = nesy.train("xor", **{**QUICK, "size": 8}).save(tmp_path / "m")
    path.write_bytes(path.read_bytes()[:-400] + bytes([byte]) * 400)
    with pytest.raises(nesy.NesyError, match="checksum"):
        nesy.load_model(path)


def test_a_file_with_no_checksum_is_still_checked_for_keys_and_nan(tmp_path):
    weights, key, about = parts(Path(__file__).with_name("format-1.safetensors"))
    outcomes = set()
    for damaged in without_each_key(about):
        save_file(weights, tmp_path / "m", {key: json.dumps(damaged)})
        try:
            outcomes.add(len(nesy.load_model(tmp_path / "m").predict(torch.rand(1, 2, 1, 28, 28))))
        except nesy.NesyError:
            outcomes.add("explained")
    assert outcomes == {1, "explained"}
    for value in (torch.nan, torch.inf):
        broken = {k: w + value if w.is_floating_point() else w for k, w in weights.items()}
        save_file(broken, tmp_path / "m", {key: json.dumps(about)})
        with pytest.raises(nesy.NesyError, match="damaged"):
            nesy.load_model(tmp_path / "m").predict(torch.rand(1, 2, 1, 28, 28))


def test_a_model_keeps_the_scale_of_its_training_images(tmp_path):
    rng = np.random.default_rng(0)
    for index in range(8):
        (folder := tmp_path / "deep" / str(index % 2)).mkdir(parents=True, exist_ok=True)
        pixels = rng.integers((1000, 4096)[index % 2], size=(28, 28), dtype=np.uint16)
        Image.fromarray(pixels).save(folder / f"{index}.png")
    run = nesy.train("xor", images=tmp_path / "deep", **{**QUICK, "size": 8})
    assert "to 4095 for white" in run.notes[0]
    dark, path = tmp_path / "deep" / "0" / "0.png", run.save(tmp_path / "m")

    def as_read(white):
        pixels = (torch.tensor(np.asarray(Image.open(dark), float)) * 255 / white).round().byte()
        return run.predictor.predict(pixels.expand(1, 2, 1, 28, 28)).marginals

    assert torch.equal(
        nesy.load_model(path, device="cpu").predict([dark] * 2).marginals, as_read(4095)
    )
    # A file with no scales was trained on 16-bit images that ran to 65,535.
    weights, key, about = parts(path)
    del about["scales"], about["checksum"]
    save_file(weights, path, {key: json.dumps(about)})
    assert torch.equal(
        nesy.load_model(path, device="cpu").predict([dark] * 2).marginals, as_read(65535)
    )
