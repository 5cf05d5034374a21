"""Data in which one input carries several concepts: tables, features, arrays and drawings."""

import json
import random
import re

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import TensorDataset

import nesy
from nesy import NesyError, Program
from nesy.datasets import array_file, image_table, tensor_splits
from nesy.datasets.streamed import Streamed
from nesy.datasets.synthetic import drawn_tuples
from nesy.training.resolving import resolve

RULE = Program("red and not green")
PAIR = Program("input x = a, b; go = a and b; stop = not a; label = go, stop")


def table(tmp_path, rows, name="t.csv"):
    (tmp_path / name).write_text("\n".join(",".join(map(str, row)) for row in rows))
    return tmp_path / name


def numbers(count=40):
    """Rows of three features, the label of `RULE`, and its concepts."""
    rng = random.Random(0)
    bits = [(i % 2, i // 2 % 2) for i in range(count)]
    return [[r + rng.random(), g + rng.random(), rng.random(), r * (1 - g), r, g] for r, g in bits]


HEADER = ["f1", "f2", "f10", "label", "red", "green"]


def everything(splits):
    return [part for side in (splits.train, splits.test) for part in side[:]]


def same(one, other):
    return all(map(torch.equal, everything(one), everything(other)))


def test_a_lone_image_column_is_one_input_and_bare_names_are_true_values(scenes):
    splits = image_table(RULE, scenes)
    images, labels, worlds = splits.train[:]
    assert images.shape[1:] == (1, 3, 28, 28)
    assert labels.tolist() == [RULE(*world) for world in worlds.tolist()]
    assert "images from image; labels from label; true values from green, red" in splits.notes[-1]
    config = resolve(nesy.Config(RULE, data=scenes))
    assert (config.program.inputs, config.family) == ({"image": (0, 1)}, "any")


def test_a_column_of_paths_for_each_concept_goes_before_a_column_named_image(scenes):
    rows = [(f"{i}.png", f"{i + 100}.png", "0.png", i % 2) for i in range(20)]
    path = table(scenes.parent, [("red", "green", "image", "label"), *rows], "both.csv")
    assert image_table(RULE, path).train.indices.shape[1] == 2


def test_the_same_picture_for_every_concept_names_the_layout_to_use(scenes):
    rows = [(f"{i}.png", f"{i}.png", i % 2) for i in range(20)]
    with pytest.raises(NesyError, match="lone column named image"):
        image_table(RULE, table(scenes.parent, [("red", "green", "label"), *rows], "twice.csv"))
    with pytest.raises(NesyError, match=r"shape \(examples, 1, channels"):
        tensor_splits(RULE, (torch.rand(9, 1, 1, 16, 16).expand(-1, 2, -1, -1, -1), torch.ones(9)))


def test_an_axis_that_may_be_colours_or_concepts_names_both_layouts():
    data = torch.rand(20, 3, 16, 16), torch.arange(20) % 2
    with pytest.raises(NesyError, match=r"\(examples, 1, 3, .* \(examples, 3, 1, "):
        nesy.train("a and b and c", data=data)
    assert resolve(nesy.Config(Program("a and b and c").as_scene(), data=data)).family == "any"
    assert resolve(nesy.Config("a and b", data=data)).family == "any"
    # A user's own encoder could always read such grey images.
    own = nesy.train("a and b and c", data=data, encoder=torch.nn.Flatten(), progress=False)
    assert own.config.family == "shared"
    assert any("three colours" in note for note in own.notes)


def test_features_do_not_depend_on_the_order_or_the_spelling_of_the_table(tmp_path):
    rows = numbers()
    clean = image_table(RULE, table(tmp_path, [HEADER, *rows]), features="f*")
    assert clean.features == (("f1", "f2", "f10"),)
    assert sorted(
        torch.cat([clean.train[:].images, clean.test[:].images])[:, 0].tolist()
    ) == sorted(torch.tensor(rows)[:, :3].tolist())
    lines = [";".join(map(str, row[::-1])).replace(".", ",") for row in [HEADER, *rows]]
    (tmp_path / "eu.csv").write_text("My table\n\n" + "\n".join(lines).upper())
    (tmp_path / "t.jsonl").write_text(
        "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows)
    )
    for name in ("eu.csv", "t.jsonl"):
        assert same(image_table(RULE, tmp_path / name, features="f*"), clean)


def test_each_input_may_have_features_of_its_own(tmp_path):
    rows = [(i, -i, i + 0.5, 7, i % 2) for i in range(10)]
    path = table(tmp_path, [("a_1", "a_2", "b_1", "b_2", "label"), *rows])
    splits = image_table(Program("a xor b"), path, features="{}_*")
    (i, minus), (half, seven) = splits.test[0].images.tolist()
    assert (minus, half, seven) == (-i, i + 0.5, 7)
    with pytest.raises(NesyError, match=r"Put \{\} for an input"):
        image_table(Program("input l = a; input r = b; label = a or b"), path, features="a_*")


@pytest.mark.parametrize(
    ("features", "cell", "message"),
    [
        ("*", 0.5, "'green' holds a label or a true concept"),
        ("f*,label", 0.5, "'label' holds a label"),
        ("g?,f*", 0.5, r"no column that matches the feature 'g\?'"),
        ("f*", "", "line 4: the feature f2 must be a number, not an empty cell"),
        ("f*", "NaN", "line 4: the feature f2 must be a number, not 'NaN'"),
        ("f*", "tall", "line 4: the feature f2 must be a number, not 'tall'"),
        ("f*", '"1,500"', "line 4: .* may mark thousands"),
    ],
)
def test_bad_features_are_named(tmp_path, features, cell, message):
    rows = numbers()
    rows[2][1] = cell
    with pytest.raises(NesyError, match=message):
        image_table(RULE, table(tmp_path, [HEADER, *rows]), features=features)


@pytest.mark.parametrize(("column", "words"), [(3, "the label"), (4, "the true value of red")])
def test_an_answer_under_another_name_is_no_feature(tmp_path, column, words):
    rows = np.array(numbers())
    rows[:, 2] = rows[:, column]
    with pytest.raises(NesyError, match=f"f10 equals {words}"):
        image_table(RULE, table(tmp_path, [HEADER, *rows]), features="f*")
    np.savez(tmp_path / "a.npz", inputs=rows[:, :3], labels=rows[:, 3], worlds=rows[:, [5, 4]])
    with pytest.raises(NesyError, match=f"at index 2 equals {words}"):
        array_file(RULE, tmp_path / "a.npz")


def test_a_label_may_have_a_column_for_each_part_and_impossible_ones_are_left_out(tmp_path):
    parts = [(0, 0), (0, 1), (1, 0)] * 6 + [(1, 1), (1, 1)]
    rows = [(i, *part) for i, part in enumerate(parts)] + [(99, "", 1)]
    named = image_table(PAIR, table(tmp_path, [("f", "go", "stop"), *rows]), features="f")
    assert (named.left_out, len(named.train) + len(named.test)) == (3, 18)
    assert "3 examples were left out" in named.notes[0]
    assert re.search(r"'\(1, 1\)', at .*line 20", " ".join(named.notes))
    inputs, labels, _ = named.train[:]
    assert [PAIR.labels[y] for y in labels] == [parts[int(x)] for x in inputs.flatten()]

    other = table(tmp_path, [("f", "p", "q"), *rows], "other.csv")
    assert same(image_table(PAIR, other, features="f", label="p,q"), named)
    np.savez(tmp_path / "a.npz", x=np.arange(20)[:, None], labels=parts)
    assert array_file(PAIR, tmp_path / "a.npz").left_out == 2
    with pytest.raises(NesyError, match="no column 'stop'"):
        image_table(PAIR, table(tmp_path, [("f", "go"), (1, 0)]), features="f")


def test_mostly_impossible_labels_are_an_error_and_not_noise(tmp_path):
    rows = [(i, i % 9) for i in range(30)]
    with pytest.raises(NesyError, match=r"line 4: .* cannot give the label '2'"):
        image_table(RULE, table(tmp_path, [("f", "label"), *rows]), features="f")
    with pytest.raises(NesyError, match="not from 0 to 1"):
        tensor_splits(RULE, (torch.rand(30, 4), torch.arange(30) % 9))


def test_an_npz_has_an_array_for_each_input_or_one_for_all(tmp_path):
    a, b, labels = np.random.default_rng(0).random((3, 10, 4))
    labels = labels[:, 0] > 0.5
    np.savez(tmp_path / "each.npz", a=a, b=b, labels=labels, names=np.array(["x"] * 10))
    np.savez(tmp_path / "all.npz", inputs=np.stack([a, b], 1), labels=labels)
    each, whole = (array_file(Program("xor"), tmp_path / n) for n in ("each.npz", "all.npz"))
    assert same(each, whole)
    config = resolve(nesy.Config("xor", data=tmp_path / "each.npz"))
    assert (config.family, config.encoder) == ("shared", "mlp")
    np.savez(tmp_path / "bad.npz", x=a, labels=labels)
    with pytest.raises(NesyError, match="needs an array named inputs, or one for each of a, b"):
        array_file(Program("xor"), tmp_path / "bad.npz")
    np.savez(tmp_path / "bad.npz", inputs=np.array([{}], object))
    with pytest.raises(NesyError, match="arrays of numbers are: none"):
        array_file(Program("xor"), tmp_path / "bad.npz")


@pytest.mark.parametrize("held", [True, False])
def test_a_copy_of_a_test_picture_is_never_in_training(scenes, tmp_path, monkeypatch, held):
    monkeypatch.setattr("nesy.logic.limits.HELD_BYTES", 10**9 if held else 0)
    rows = []
    for i in range(30):
        for ending in ("png", "bmp"):
            Image.open(scenes.parent / f"{i}.png").save(tmp_path / f"{i}.{ending}")
            rows.append((f"{i}.{ending}", i % 2))
    splits = image_table(RULE, table(tmp_path, [("image", "label"), *rows]))
    train, test = (side[:].images.flatten(1) for side in (splits.train, splits.test))
    assert isinstance(splits.train.pool, Streamed) != held
    assert (len(test), torch.cdist(train, test, p=1).min() > 0) == (12, True)


@pytest.mark.parametrize("kind", ["files", "dataset"])
def test_inputs_that_are_read_as_training_goes_give_the_same_run(scenes, monkeypatch, kind):
    pairs = torch.rand(40, 2, 1, 16, 16), torch.arange(40) % 2
    data = scenes if kind == "files" else TensorDataset(*pairs)
    held = nesy.train(RULE, data=data, epochs=2, progress=False)
    monkeypatch.setattr("nesy.logic.limits.HELD_BYTES", 0)
    streamed = nesy.train(RULE, data=data, epochs=2, progress=False)
    assert isinstance(streamed.data.train.pool, Streamed)
    assert all(map(torch.equal, held.model.parameters(), streamed.model.parameters()))
    assert held.metrics == streamed.metrics


def test_deep_images_are_scaled_alike_whether_held_or_not(tmp_path, monkeypatch):
    for i in range(10):
        Image.fromarray(np.full((8, 8), 100 * i, np.uint16)).save(tmp_path / f"{i}.png")
    path = table(tmp_path, [("image", "label"), *((f"{i}.png", i % 2) for i in range(10))])
    held = image_table(RULE, path)
    monkeypatch.setattr("nesy.logic.limits.HELD_BYTES", 0)
    assert same(image_table(RULE, path), held)
    assert held.scales == {"whole": (0, 1023)}


def test_a_drawn_lamp_is_lit_exactly_where_its_concept_is_1():
    program = Program("green -> amber or red").as_scene()
    images, _, worlds = drawn_tuples(program, count=200)[:]
    r, g, b = images[:, 0].unbind(1)
    lit = {
        "red": (r > 0.6) & (g < 0.25),
        "amber": (r > 0.6) & (g > 0.45) & (b < 0.15),
        "green": (g > 0.6) & (r < 0.2),
    }
    found = torch.stack([lit[name].flatten(1).any(1) for name in program.names], 1)
    assert torch.equal(found.long(), worlds)


def test_a_figure_shows_each_objects_colour_and_shape_in_its_own_cell():
    program = Program("kandinsky-figures")
    images, _, worlds = drawn_tuples(program, count=30)[:]
    cells = images.unfold(3, 24, 24).unfold(4, 24, 24).flatten(3, 4).movedim(3, 2)[:, :, :3]
    cells = cells.flatten(0, 2)
    ink = cells.amax(1) - cells.amin(1) > 0.3
    r, g, _ = (cells * ink[:, None]).sum((2, 3)).div(ink.sum((1, 2))[:, None]).T
    shapes, colours = worlds.view(30, 3, 2, 3).movedim(2, 0).flatten(1)
    assert torch.equal(torch.where(r < 0.3, 2, (g > 0.3).long()), colours)
    filled = ink.sum((1, 2)) / (ink.any(1).sum(1) * ink.any(2).sum(1))
    circle, square, triangle = (filled[shapes == value] for value in range(3))
    assert triangle.max() < circle.min()
    assert circle.mean() + 0.1 < square.mean()


def test_drawings_follow_from_the_seed_and_no_two_are_alike():
    one, again, other = (drawn_tuples(Program("kandinsky"), seed=s, count=9) for s in (0, 0, 1))
    test = drawn_tuples(Program("kandinsky"), "test", count=9)
    assert torch.equal(one.pool, again.pool)
    assert len(torch.cat([one.pool, other.pool, test.pool]).unique(dim=0)) == 3 * 81


def test_any_other_scene_is_digits_side_by_side():
    apart, together = (
        drawn_tuples(p, count=5)[:] for p in (Program("xor"), Program("xor").as_scene())
    )
    assert torch.equal(together.images[:, 0, :, :28], torch.cat(apart.images.unbind(1), -1))
    assert torch.equal(together.worlds, apart.worlds)
