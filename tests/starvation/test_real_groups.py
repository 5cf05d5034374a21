"""Groups as real data has them, and the model that `groups` hands back."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import nesy
from nesy import NesyError
from nesy.starvation import groups, load_runs, select_rows
from nesy.tables.reading import read_table

BRIEF = {"method": "erm", "seeds": 1, "epochs": 1, "progress": False, "jobs": 1}


@pytest.fixture
def comments():
    """Shares of annotators. The model calls half of the harmless comments about b toxic."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(6, size=(2000, 3)) / 5, columns=["toxicity", "a", "b"])
    table["pred"] = (table.toxicity >= 0.5) | ((table.b >= 0.5) & (table.index % 2 == 0))
    return table


@pytest.mark.parametrize("cues", [["--cue", "b", "--cue", "a"], ["--cue", "a,b"]])
def test_each_cue_has_groups_of_its_own(comments, cues, cli, tmp_path):
    comments.to_csv(path := tmp_path / "t.csv", index=False)
    flags = ["--label", "toxicity", *cues, "--predicted", "pred", "--json"]
    assert "--threshold" in cli("groups", path, *flags)[2]
    (result,) = json.loads(cli("groups", path, *flags, "--threshold", 0.5)[1])["methods"]
    cut = (comments >= 0.5).astype(int)
    right = cut.toxicity == cut.pred
    for group in result["groups"]:
        rows = (cut.toxicity == int(group["label"])) & (cut[group["column"]] == int(group["cue"]))
        assert group["accuracy"] == pytest.approx(right[rows].mean(), abs=1e-6)
    assert len(result["groups"]) == 8
    assert result["worst_group"] == pytest.approx(0.5, abs=0.05)
    assert result["verdict"] == "gap"


def test_a_share_in_single_precision_reaches_its_threshold():
    table = pd.DataFrame({"y": np.float32([0.1, 0.7] * 20), "cue": [0, 0, 1, 1] * 10})
    report = groups(table.assign(pred=[0, 1] * 20), cue="cue", predicted="pred", threshold=0.7)
    assert report["predicted"].worst_group.mean == 1


def test_balancing_mends_the_second_of_two_cues(planted):
    table = planted().assign(lit=lambda rows: rows.index % 2)
    how = BRIEF | {"method": "erm,balance", "epochs": 10, "features": "f*"}
    report = groups(table, "y", ["lit", "place"], **how)
    assert report["erm"].worst_group.mean < 0.55 < 0.72 < report["balance"].worst_group.mean


@pytest.mark.parametrize("region", ["NA", None])
def test_rows_with_no_cue_cannot_hide_a_failure(region):
    table = pd.DataFrame({"y": [0, 1] * 600, "region": np.repeat(["EU", "AS", region], 400)})
    table["pred"] = table.y.where(table.index < 800, 0)
    result = groups(table, "y", "region", predicted="pred")["predicted"]
    assert (result.gap.verdict, result.worst_group.mean) == ("gap", 0)
    few = groups(
        table[:800].assign(region=lambda t: t.region.where(t.index > 1)),
        "y",
        "region",
        predicted="pred",
    )
    assert few["predicted"].gap.verdict == "no gap"


def test_a_hospital_that_training_never_saw(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.integers(2, size=600), "center": np.arange(600) // 150})
    table["split"] = np.repeat(
        ["train", "id_val", "train", "id_val", "val", "test"], [120, 30] * 2 + [150] * 2
    )
    table["f"] = 3 * table.y + rng.normal(size=600)
    report = groups(table, "y", "center", features="f", out=tmp_path, **BRIEF | {"epochs": 20})
    assert report.to_dict()["methods"][0]["accuracy"] is None
    assert report["erm"].worst_group.mean > 0.8
    assert "undefined" in repr(report)
    assert np.isnan(load_runs(tmp_path)[0].accuracy)


def test_minus_one_beside_three_classes_is_no_label():
    table = pd.DataFrame({"y": [0, 1, 2] * 40 + [-1] * 4, "cue": [0, 1] * 62})
    report = groups(table.assign(pred=table.y.clip(0)), "y", "cue", predicted="pred")
    assert report["predicted"].worst_group.mean == 1
    assert "as y is blank: 4" in " ".join(report.notes)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"guess": lambda t: 2 * t.y - 1}, {"predicted": "guess"}, "'-1' is not a value of y"),
        ({"guess": 0}, {"predicted": "guess", "seeds": 3}, "give no seeds"),
        ({}, {"features": "f*", "image_size": 32}, "image size is for images"),
        ({}, {"features": "f*", "threshold": 0.5}, "neither the label nor a cue"),
        ({"f_class": lambda t: 7 - t.y}, {"features": "f*"}, "f_class equals the label"),
        ({"guess": 0, "patient": lambda t: t.index % 9}, {"predicted": "guess"}, "in training too"),
    ],
)
def test_what_would_give_a_wrong_result_is_refused(planted, change, settings, message):
    with pytest.raises(NesyError, match=message):
        groups(planted().assign(**change), "y", "place", **settings)


def test_a_pattern_skips_the_cue_and_the_split_but_a_name_does_not(planted):
    table = planted().rename(columns={"split": "fold"}).assign(female=lambda t: t.index % 2)
    for features, read in (("f*", "f_core, f_mark;"), ("f_core,female", "f_core, female;")):
        report = groups(table, "y", "female", features=features, **BRIEF)
        assert f"features from {read}" in " ".join(report.notes)


def test_a_users_runs_csv_is_never_replaced(planted, tmp_path):
    planted().to_csv(path := tmp_path / "runs.csv", index=False)
    for table in (path, planted()):
        with pytest.raises(NesyError, match=r"runs\.csv"):
            groups(table, "y", "place", features="f*", out=tmp_path, **BRIEF)
    assert len(pd.read_csv(path)) == 3000


@pytest.fixture
def texts(pairs):
    rows = [(f"{text} {n}", y, "never" in text) for n, (_, text, y) in enumerate(pairs[:150])]
    return pd.DataFrame(rows, columns=["text", "y", "negated"])


def test_other_weights_or_other_names_make_a_new_run(texts, bert, tmp_path):
    from safetensors.torch import load_file, save_file

    folder = shutil.copytree(bert, tmp_path / "bert")
    how = BRIEF | {"encoder": folder, "out": tmp_path / "runs"}
    groups(texts, "y", "negated", **how)
    renamed = groups(texts.assign(y=texts.y + "s"), "y", "negated", **how)
    assert renamed["erm"].groups[0].label.endswith("s")
    weights = {name: -each for name, each in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    groups(texts, "y", "negated", **how)
    assert len(load_runs(tmp_path / "runs")) == 3


def test_a_text_is_read_to_the_models_own_length(texts, bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "bert")
    table = texts.assign(text="a " * 200 + texts.text)
    assert "cut" not in " ".join(groups(table, "y", "negated", encoder=bert, **BRIEF).notes)
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 150}')
    notes = groups(table, "y", "negated", encoder=folder, **BRIEF).notes
    assert "Texts cut after 150 tokens: 150." in notes


def test_chosen_texts_stay_text_and_are_read_back_as_they_were(texts, bert, tmp_path):
    table = texts.assign(text=["-=@+"[n % 4] + text for n, text in enumerate(texts.text)])
    select_rows(table, "y", count=20, encoder=bert, out=tmp_path / "c.csv", progress=False)
    assert pd.read_csv(tmp_path / "c.csv").text.str.startswith("'").all()
    assert set(read_table(tmp_path / "c.csv", ["text"]).cells("text")) < set(table.text)


def test_the_saved_model_is_the_mended_one(planted, cli, tmp_path):
    table, model, answers = (tmp_path / name for name in ("t.csv", "m.safetensors", "p.csv"))
    planted().to_csv(table, index=False)
    columns = ["--label", "y", "--cue", "place", "--json"]
    flags = ["--features", "f*", "--method", "erm,balance", "--epochs", 10, "--seeds", 1]
    flags += ["--jobs", 1, "--out", tmp_path / "runs"]
    cli("groups", table, *columns, *flags)
    # The runs are found again, and only the preferred one is trained anew.
    report = json.loads(cli("groups", table, *columns, *flags, "--save", model)[1])
    assert report["preferred"] == "balance"
    assert cli("predict", model, "--data", table, "--out", answers)[0] == 0
    scored = json.loads(cli("groups", answers, *columns, "--predicted", "predicted_label")[1])
    assert scored["methods"][0]["groups"] == report["methods"][1]["groups"]


@pytest.mark.parametrize("kind", ["texts", "tuned texts", "images", "frozen images", "own"])
def test_every_kind_of_model_comes_back_from_its_file(kind, request, tmp_path):
    code = {"model": lambda: nn.Linear(2, 2)} if kind == "own" else {}
    if "texts" in kind:
        table, columns = request.getfixturevalue("texts"), ("y", "negated")
        how = {"encoder": request.getfixturevalue("bert"), "finetune": "tuned" in kind}
    elif "images" in kind:
        table, columns = request.getfixturevalue("celeba"), ("Male", "Eyeglasses")
        how = {"encoder": request.getfixturevalue("resnet")} if "frozen" in kind else {}
    else:
        table, columns = request.getfixturevalue("planted")(), ("y", "place")
        how = {"features": "f*", **code}
    report = groups(table, *columns, **how, **BRIEF)
    loaded = nesy.load_model(report.save(tmp_path / "m.safetensors"), **code)
    before, after = (model.predict(table).probabilities for model in (report.model, loaded))
    assert before.std(0).min() > 0
    assert torch.allclose(before, after, atol=1e-6)
    if code:
        with pytest.raises(NesyError, match="needs your own model"):
            nesy.load_model(tmp_path / "m.safetensors")
