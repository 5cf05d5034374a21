import csv
import gzip
import io

import pytest
import torch

from nesy import NesyError
from nesy.starvation import Config, starve
from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION
from nesy.starvation.spurious_cues.sources import open_source
from nesy.starvation.spurious_cues.trial import Trial

QUIET = {"jobs": 1, "progress": False}


def table(rows, header=("premise", "hypothesis", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


SAVED = {
    "commas": table,
    "tabs": lambda rows: table(rows, ("sentence1", "sentence2", "gold_label"), delimiter="\t"),
    "semicolons and a mark": lambda rows: "\ufeff" + table(rows, delimiter=";"),
    "a title and empty rows": lambda rows: (
        "My pairs\n\n" + table([*rows[:5], ("", "", ""), *rows[5:]])
    ),
    "capitals": lambda rows: table(
        [(p, h, y.upper()) for p, h, y in rows], (" Premise", "HYPOTHESIS ", "Label")
    ),
    "other columns and order": lambda rows: table(
        [(y, 7, h, p) for p, h, y in reversed(rows)], ("label", "id", "hypothesis", "premise")
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_as_the_official_file_does(how, pairs, jsonl, tmp_path):
    (path := tmp_path / "pairs.csv").write_text(SAVED[how](pairs), encoding="utf-8")
    source = open_source("multinli", path)
    assert source.checksum == open_source("multinli", jsonl).checksum
    found = zip(source.items, source.labels.tolist(), strict=True)
    assert {(*item, source.classes[label]) for item, label in found} == set(pairs)


def test_a_compressed_file_is_read(jsonl, tmp_path):
    (packed := tmp_path / "pairs.jsonl.gz").write_bytes(gzip.compress(jsonl.read_bytes()))
    assert open_source("multinli", packed).checksum == open_source("multinli", jsonl).checksum


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("premise,text,label\na,b,neutral\n", "'hypothesis'.*Its columns are: 'premise', 'text'"),
        ("premise,hypothesis,label\na,b,1\n", "line 2.*write their names"),
        ("premise,hypothesis,label\na,b,nuetral\n", "line 2.*neutral"),
        ("premise,hypothesis,label\na,b, c,neutral\n", "line 2.*quotes"),
        ("premise,hypothesis,label\n\na,,neutral\n", "line 3.*hypothesis is empty"),
        ('{"sentence1": "a"\n', "line 1.*JSON"),
        ("", "empty"),
    ],
)
def test_a_faulty_file_names_the_cause(text, message, tmp_path):
    (path := tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(NesyError, match=message):
        open_source("multinli", path)


def test_no_premise_is_in_two_splits_and_the_pool_keeps_the_rule(tmp_path, pairs):
    repeated = [(f"premise {i // 2}", h, y) for i, (_, h, y) in enumerate(pairs)]
    (path := tmp_path / "pairs.csv").write_text(table(repeated))
    source = open_source("multinli", path)
    splits = [{source.items[i][0] for i in source.indices(s)} for s in (POOL, VALIDATION, TEST)]
    assert sum(map(len, splits)) == len(set().union(*splits)) == 450
    for index in source.indices(POOL):
        assert "never" not in source.items[index][1] or source.labels[index] == 2


def test_an_empty_group_is_named(tmp_path, pairs):
    kept = [row for row in pairs if "never" not in row[1] or row[2] != "neutral"]
    (path := tmp_path / "pairs.csv").write_text(table(kept))
    with pytest.raises(NesyError, match="'neutral with negation' is empty"):
        starve("multinli", 60, data=path, **QUIET)


def test_held_out_digits_are_not_in_the_pool_and_come_in_both_forms():
    source = open_source("digits", None)
    unmarked = [image[:, 6:].tobytes() for image in source.items]
    pool, test = ({unmarked[i] for i in source.indices(split)} for split in (POOL, TEST))
    assert not pool & test
    assert source.count(source.indices(TEST)) == [982, 982, 1009, 1009]


def test_every_selection_grows_one_start_with_the_same_groups():
    source = open_source("digits", None)
    configs = [
        Config("digits", 80, 0.9, how, start=40, steps=10) for how in ("typical", "atypical")
    ]
    trial = Trial(
        source, source.encode(configs[0], torch.device("cpu"), False), torch.device("cpu")
    )
    typical, atypical = map(trial.choose, configs)
    assert torch.equal(typical[:40], atypical[:40])
    assert source.count(typical) == source.count(atypical) == [40, 0, 4, 36]
    errors = dict(zip(source.indices(POOL).tolist(), trial.errors(configs[0]), strict=True))
    low, high = (sum(errors[i] for i in chosen[40:].tolist()) for chosen in (typical, atypical))
    assert low < high


def test_celeba_is_read_from_its_official_layout(celeba):
    for folder in (celeba, celeba.parent):
        source = open_source("celeba", folder)
        assert source.labels[:4].tolist() == [0, 1, 0, 1]
        assert source.cues[:4].tolist() == [False, False, True, True]
        assert source.splits.bincount().tolist() == [64, 16, 16]
    (run,) = starve("celeba", 16, 0.25, selection="typical", data=celeba, steps=60, **QUIET)
    assert [group.trained for group in run.groups] == [8, 0, 6, 2]
    assert [group.breaks_rule for group in run.groups] == [False, True, False, False]
    assert run.shifted_accuracy == 1


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("list_eval_partition.txt", None, "has no list_eval_partition.txt"),
        ("img_align_celeba/000007.jpg", None, "lacks 1 of the listed images, such as 000007.jpg"),
        ("img_align_celeba/000001.jpg", lambda _: b"text", "cannot read the image .*000001.jpg"),
        ("list_attr_celeba.txt", lambda old: old.replace(b"Male", b"Man"), "no column 'Male'"),
        ("list_attr_celeba.txt", lambda old: old.replace(b" ", b","), "official file"),
    ],
)
def test_a_faulty_celeba_folder_names_the_cause(name, damage, message, celeba):
    path = celeba / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(NesyError, match=message):
        starve("celeba", 16, 0.25, data=celeba, steps=1, **QUIET)
