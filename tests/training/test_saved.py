import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

import nesy

QUICK = {"epochs": 1, "size": 256, "lr": 3e-3, "device": "cpu", "progress": False}


@pytest.mark.parametrize("family", ["shared", "separate"])
@pytest.mark.parametrize("model", [*nesy.models.MODELS, *nesy.models.AWARE])
def test_every_model_comes_back_the_same(model, family, tmp_path):
    program = nesy.Program("a + b", concepts="a:3,b", support="a + b < 3")
    run = nesy.train(program, model, family=family, members=2, **{**QUICK, "size": 16})
    state, images = torch.get_rng_state(), run.data.test[:5].images
    loaded = nesy.load_model(run.save(tmp_path / "new" / "model.safetensors"), device="cpu")
    assert torch.equal(state, torch.get_rng_state())
    assert loaded.config == run.config
    assert loaded.predict(images).to_rows() == run.predictor.predict(images).to_rows()
    torch.testing.assert_close(loaded.predict(images).table, run.model(images).log_table.exp())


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
    with pytest.raises(nesy.NesyError, match="encoder of its own, a Sequential"):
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
