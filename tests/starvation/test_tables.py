"""`groups`, `select_rows` and `starve` on a user's own table."""

import csv
import json
import shutil

import pandas as pd
import pytest
import torch
from torch import nn

from nesy import NesyError
from nesy.plots import group_intervals
from nesy.starvation import GroupReport, groups, load_runs, select_rows, starve

QUIET = {"progress": False, "jobs": 1}
BRIEF = {"method": "erm", "seeds": 1, "epochs": 1, **QUIET}


def counts(report):
    return [(g.label, g.cue, g.trained_on, g.tested) for g in report.methods[0].groups]


def test_a_planted_cue_fails_erm_and_three_remedies_mend_it(planted):
    methods = "erm,balance,group-dro,dfr"
    report = groups(
        planted(), "y", "place", features="f*", method=methods, seeds=1, epochs=10, **QUIET
    )
    assert report["erm"].gap.verdict == "gap"
    assert report["erm"].worst_group.mean < 0.55
    # With the cue ignored, the best accuracy is Φ(1) = 84%.
    for name in methods.split(",")[1:]:
        assert report[name].worst_group.mean > 0.74
    figure = group_intervals(report)
    assert sum(len(trace.x) for trace in figure.data) == 16


def test_with_no_cue_planted_there_is_no_gap(planted):
    table = planted(shown=False, core=4)
    report = groups(table, "y", "place", features="f*", **BRIEF | {"epochs": 5})
    assert report["erm"].gap.verdict == "no gap"


def test_a_group_with_no_training_example_is_beyond_balancing(planted):
    report = groups(planted(against=0), "y", "place", features="f*", **BRIEF)
    assert sum("beyond balancing" in note for note in report.notes) == 2


@pytest.mark.parametrize(("left", "words"), [(0, "is empty"), (1, "has only 1 test example")])
def test_an_empty_or_tiny_group_is_named(planted, left, words):
    table = planted()[::-1]
    table = table.drop(table.index[(table.y == 0) & (table.place == "water")][left:])
    report = groups(table, "y", "place", features="f*", **BRIEF)
    assert f"“y = 0, place = water” {words}" in " ".join(report.notes)


def test_predictions_are_scored_as_pandas_scores_them(planted, cli, tmp_path):
    table = planted().assign(guess=lambda t: (t.f_core + t.f_mark > 4).astype(int))
    table.to_csv(tmp_path / "t.csv", index=False)
    flags = "--label y --cue place --predicted guess --json --plot"
    status, out, _ = cli("groups", tmp_path / "t.csv", *flags.split(), tmp_path / "p.html")
    (found,) = json.loads(out)["methods"]
    right = (table.y == table.guess)[table.split == "test"].groupby([table.y, table.place]).mean()
    trained = table[table.split == "train"].groupby(["y", "place"]).size()
    assert status == 0
    assert [g["accuracy"] for g in found["groups"]] == pytest.approx(right.tolist(), abs=1e-6)
    assert [g["trained_on"] for g in found["groups"]] == trained.tolist()
    assert found["worst_group"] == pytest.approx(right.min(), abs=1e-6)
    assert found["accuracy"] == pytest.approx((right * trained).sum() / trained.sum(), abs=1e-6)
    assert (tmp_path / "p.html").stat().st_size > 1000


def test_a_folder_with_runs_of_a_smaller_jtt_grid_is_not_resumed(planted, tmp_path):
    settings = BRIEF | {"features": "f*", "method": "jtt", "out": tmp_path}
    table = planted()[::5]
    report = groups(table, "y", "place", **settings)
    assert groups(table, "y", "place", **settings) == report
    for path in tmp_path.glob("records/*.json"):
        record = json.loads(path.read_text())
        del record["validation"]  # As the release wrote it.
        path.write_text(json.dumps(record))
    with pytest.raises(NesyError, match="weights of 50 and 100"):
        groups(table, "y", "place", **settings)
    assert len(load_runs(tmp_path)) == 1


def test_the_test_split_changes_no_choice(planted):
    table = planted()[::5]
    flipped = table.assign(y=table.y.where(table.split != "test", 1 - table.y))
    settings = BRIEF | {"features": "f*", "method": "group-dro,jtt,dfr,prune"}
    first, second = (groups(t, "y", "place", **settings).methods for t in (table, flipped))
    for one, other in zip(first, second, strict=True):
        assert one.tuned == other.tuned
        opposite = [1 - other.groups[place].accuracy for place in (2, 3, 0, 1)]
        assert [g.accuracy for g in one.groups] == pytest.approx(opposite, abs=1e-5)


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t.to_csv(index=False, sep=";", decimal=","),
        lambda t: "\ufeff" + t.to_csv(index=False, sep="\t", lineterminator="\r\n"),
        lambda t: "My birds\n\n" + t.rename(columns=str.upper).to_csv(index=False) + ",,,,\n\n",
        lambda t: t.assign(split=t.split.map({"train": 0, "val": 1, "test": 2})).to_csv(),
        lambda t: t.rename(columns={"split": "Set"}).to_csv(index=False),
        lambda t: t.assign(y=t.y * 1.0, split=t.split.str.title()).to_csv(index=False),
    ],
)
def test_a_table_as_people_save_it_gives_the_same(planted, save, tmp_path):
    table = planted()[::5].round(3)
    (tmp_path / "t.csv").write_text(save(table), encoding="utf-8", newline="")
    clean, saved = (
        groups(t, "y", "place", features="f*", **BRIEF) for t in (table, tmp_path / "t.csv")
    )
    assert counts(saved) == counts(clean)
    assert saved["erm"].accuracy.mean == clean["erm"].accuracy.mean


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cue": "palce"}, "palce.*place"),
        ({"cue": "y"}, "must be two columns"),
        ({"cue": "f_core"}, "the limit is 200"),
        ({"features": None}, "no column of inputs"),
        ({"method": "dro"}, "group-dro"),
        ({"model": nn.Linear(3, 2)}, r"fails on a batch of shape \(2, 2\)"),
        ({"model": nn.Linear(2, 5)}, "each of 2 labels, and it gives 5"),
        ({"size": 10}, "size is for a named task"),
        ({"predicted": "f_core"}, "nothing is trained"),
    ],
)
def test_a_bad_request_is_refused(planted, settings, message):
    with pytest.raises(NesyError, match=f"(?s){message}"):
        groups(planted(), **{"label": "y", "cue": "place", "features": "f*", **BRIEF, **settings})


def test_spellings_of_one_value_are_one_group(planted):
    table = planted()
    table.loc[table.place == "land", "place"] = "forêt"
    table.loc[table.index[table.place == "forêt"][:2], "place"] = ["Forêt ", "fore\u0302t"]
    report = groups(table, "y", "place", features="f*", **BRIEF)
    assert {group.cue for group in report["erm"].groups} == {"forêt", "water"}


def scored(labels, guesses):
    table = pd.DataFrame({"y": labels * 2, "guess": guesses * 2})
    table["place"] = ["1.1"] * len(labels) + ["1.10"] * len(labels)
    return groups(table, "y", "place", predicted="guess")["predicted"]


@pytest.mark.parametrize(
    ("labels", "guesses", "right"),
    [
        (["0", "1", "F", "T"], ["0", "T", "F", "T"], [1, 0, 1, 1]),
        (["no", "Yes", "1"], ["False", "1.0", "0"], [1, 0.5]),
        (["cat", "ant", "Zebra"], ["cat", "bee", "zebra"], [0, 1, 1]),
    ],
)
def test_values_are_merged_only_where_they_mean_the_same(labels, guesses, right):
    assert [g.accuracy for g in scored(labels, guesses).groups] == [x for x in right for _ in "12"]


@pytest.mark.parametrize(
    ("guesses", "message"),
    [(["0", "1"], "as the labels are written"), (["0.7", "cat"], "score"), (["", "cat"], "blank")],
)
def test_predictions_that_are_not_labels_are_refused(guesses, message):
    with pytest.raises(NesyError, match=message):
        scored(["cat", "dog"], guesses)


def test_with_the_cue_only_in_held_out_rows_nothing_pretends_to_have_it(planted):
    table = planted()
    table.loc[table.split == "train", "place"] = None
    report = groups(table, "y", "place", features="f*", **BRIEF | {"method": None})
    assert [result.method for result in report.methods] == ["erm", "dfr"]
    assert "plain test accuracy" in " ".join(report.notes)
    assert "beyond balancing" not in " ".join(report.notes)
    with pytest.raises(NesyError, match="balance needs the cue in training"):
        groups(table, "y", "place", features="f*", method="balance")


def test_a_group_that_validation_lacks_is_named(planted):
    table = planted().query("split != 'val' or y == 1 or place == 'land'")
    report = groups(table, "y", "place", features=["f_core", "f_mark"], **BRIEF)
    assert "Validation has only 0 of “y = 0, place = water”." in " ".join(report.notes)


def test_hidden_test_labels_are_not_a_class(planted):
    table = planted()
    table.loc[table.split == "test", "y"] = -1
    with pytest.raises(NesyError, match="hides a label"):
        groups(table, "y", "place", features="f*", **BRIEF)


def test_batch_normalisation_survives_a_last_batch_of_one(planted):
    model = nn.Sequential(nn.BatchNorm1d(2), nn.Linear(2, 2))
    report = groups(planted()[1000 - 65 :], "y", "place", features="f*", model=model, **BRIEF)
    assert sum(trained for *_, trained, _ in counts(report)) == 65


def test_rows_with_a_blank_are_accounted_for(planted):
    table = planted().astype({"y": object})
    table.loc[[0, 1], "y"], table.loc[[2, 2999], "place"] = None, None
    report = groups(table, "y", "place", features="f*", **BRIEF)
    assert sum(trained for *_, trained, _ in counts(report)) == 998
    for words in ("as y is blank: 2", "of their own, as place is blank: 2"):
        assert words in " ".join(report.notes)


def test_a_users_model_is_trained_as_a_copy_and_its_runs_are_found_again(planted, tmp_path):
    model = nn.Linear(2, 2)
    before, settings = model.weight.clone(), BRIEF | {"features": "f*", "out": tmp_path}
    report = groups(planted(), "y", "place", model=model, **settings)
    assert torch.equal(model.weight, before)
    assert GroupReport.of(load_runs(tmp_path)) == report
    groups(planted(), "y", "place", model=model, **settings)
    assert len(load_runs(tmp_path)) == 1
    groups(planted(seed=1), "y", "place", model=model, **settings)
    assert len(load_runs(tmp_path)) == 2


def test_select_writes_whole_training_rows_with_each_groups_share(planted, cli, tmp_path):
    table = planted().round(3).assign(id=[f"r{n}" for n in range(3000)])
    table.to_csv(tmp_path / "t.csv", index=False)
    flags, found = ["--label", "y", "--cue", "place", "--features", "f*", "--count", "500"], {}
    for how in ("typical", "atypical"):
        out = tmp_path / f"{how}.csv"
        assert cli("select", tmp_path / "t.csv", *flags, "--selection", how, "--out", out)[0] == 0
        found[how] = chosen = pd.read_csv(out)
        same = table[table.id.isin(chosen.id)].reset_index(drop=True)
        pd.testing.assert_frame_equal(chosen.drop(columns="error"), same)
        assert set(chosen.split) == {"train"}
    typical, atypical = (chosen.groupby(["y", "place"]).error for chosen in found.values())
    assert (abs(typical.size() - table[:1000].groupby(["y", "place"]).size() / 2) < 1).all()
    assert (typical.max() <= atypical.min() + 0.02).all()
    status, _, error = cli("select", tmp_path / "t.csv", *flags, "--out", tmp_path / "t.csv")
    assert status != 0
    assert len(pd.read_csv(tmp_path / "t.csv")) == 3000, error


def test_select_keeps_a_users_own_column_named_error(planted):
    table = planted().assign(error="theirs")
    chosen = select_rows(table, "y", count=5, features="f_*", epochs=1, progress=False)
    assert chosen.rows[0]["error_original"] == "theirs"
    assert "error_original" in repr(chosen)


def test_starve_grows_a_tables_groups_in_proportion(planted):
    runs = starve(
        planted(0.2), [100, 400], label="y", cue="place", features="f*", epochs=1, **QUIET
    )
    assert [run.config.size for run in runs] == [100, 400, 400, 400]
    for run in runs[1:]:
        assert [g.trained for g in run.groups] == [4 * g.trained for g in runs[0].groups]
    with pytest.raises(NesyError, match="1,000 rows for training"):
        starve(planted(), 2000, label="y", cue="place", features="f*", **QUIET)


CELEBA = [(label, cue, 16, 4) for label in ("-1", "1") for cue in ("-1", "1")]


@pytest.mark.parametrize("name", ["", "list_attr_celeba.txt"])
def test_celeba_is_read_as_it_comes(celeba, name):
    assert counts(groups(celeba / name, "Male", "Eyeglasses", **BRIEF)) == CELEBA


def birds(celeba):
    """CelebA's drawings, as (file, label, cue, split)."""
    files = sorted((celeba / "img_align_celeba").iterdir())
    return [(f, n % 2, n // 2 % 2, (0, 0, 0, 0, 1, 2)[n // 16]) for n, f in enumerate(files)]


@pytest.fixture
def waterbirds(celeba):
    with (celeba / "metadata.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["img_id", "img_filename", "y", "split", "place", "place_filename"])
        for n, (path, y, cue, split) in enumerate(birds(celeba)):
            writer.writerow([n, path.relative_to(celeba), y, split, cue, f"/o/ocean/{n}.jpg"])
    return celeba / "metadata.csv"


@pytest.mark.parametrize("finetune", [False, True])
def test_waterbirds_is_read_as_it_comes(waterbirds, resnet, finetune):
    report = groups(waterbirds, "y", "place", encoder=resnet, finetune=finetune, **BRIEF)
    assert counts(report) == [(label, cue, 16, 4) for label in "01" for cue in "01"]


def test_a_missing_image_is_named_with_its_line(waterbirds):
    (waterbirds.parent / "img_align_celeba" / "000003.jpg").unlink()
    with pytest.raises(NesyError, match=r"(?s)line 4.*000003\.jpg"):
        groups(waterbirds, "y", "place", **BRIEF)


def test_a_hugging_face_folder_is_read_as_it_comes(celeba, tmp_path):
    for path, y, cue, split in birds(celeba):
        folder = tmp_path / "hub" / ("train", "validation", "test")[split]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
        with (folder / "metadata.jsonl").open("a") as file:
            print(json.dumps({"file_name": path.name, "label": y, "bar": bool(cue)}), file=file)
    report = groups(tmp_path / "hub", "label", "bar", **BRIEF)
    assert [found[2:] for found in counts(report)] == [(16, 4)] * 4


@pytest.mark.parametrize("finetune", [False, True])
def test_texts_are_read_frozen_or_fine_tuned(pairs, bert, finetune):
    rows = [(f"{text} {n}", y, "never" in text) for n, (_, text, y) in enumerate(pairs[:300])]
    table = pd.DataFrame(rows, columns=["text", "y", "negated"])
    settings = BRIEF | {"encoder": bert, "finetune": finetune, "epochs": 20, "lr": 0.01}
    assert groups(table, "y", "negated", **settings)["erm"].accuracy.mean > 0.8
