import json
import random
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import nesy
from nesy.datasets import image_folder, image_table, read_images, tensor_splits
from nesy.datasets.images import load_images

XOR = nesy.Program("a xor b")


def pictures(examples):
    return {bytes(image.numpy()) for image in examples.pool[examples.indices.unique()]}


def same(first, second):
    pairs = ((first.train, second.train), (first.test, second.test))
    return all(torch.equal(x, y) for a, b in pairs for x, y in zip(a[:], b[:], strict=True))


def test_a_folder_is_split_by_image_even_with_copies(shapes, tmp_path):
    folder = shutil.copytree(shapes, tmp_path / "copy")
    shutil.copytree(shapes / "0", folder / "0" / "backup")
    (folder / "1" / "Thumbs.db").write_text("x")
    (folder / "1" / "._3.png").write_text("x")
    splits = image_folder(XOR, folder)
    assert (len(pictures(splits.train)), len(pictures(splits.test))) == (64, 16)
    assert not pictures(splits.train) & pictures(splits.test)
    images, labels, worlds = splits.train[:]
    assert images.shape == (6400, 2, 3, 28, 28)
    assert torch.equal(labels, worlds.sum(1) % 2)
    # In these pictures a 0 is red and a 1 is blue.
    assert torch.equal(images[:, :, 2].mean((2, 3)) > images[:, :, 0].mean((2, 3)), worlds.bool())


@pytest.mark.parametrize("names", [("FALSE", "True"), ("cat", "Dog"), ("00", "01"), ("F", "M")])
def test_subfolders_may_have_other_names(shapes, tmp_path, names):
    for value, name in enumerate(names):
        shutil.copytree(shapes / str(value), tmp_path / name)
    assert same(image_folder(XOR, tmp_path), image_folder(XOR, shapes))


def test_each_concept_may_have_its_own_folder(shapes, tmp_path):
    for name, order in (("a", "01"), ("B", "10")):
        for value, source in enumerate(order):
            shutil.copytree(shapes / source, tmp_path / name / str(value))
    splits = image_folder(XOR.with_support("a or b"), tmp_path)
    images, _, worlds = splits.unseen[:]
    assert not worlds.any()
    assert (images[:, 1, 2].mean((1, 2)) > images[:, 0, 2].mean((1, 2))).all()
    assert not pictures(splits.train) & pictures(splits.test)


def test_a_bad_folder_is_explained(shapes, tmp_path):
    with pytest.raises(nesy.NesyError, match="no such folder"):
        image_folder(XOR, tmp_path / "nowhere")
    with pytest.raises(nesy.NesyError, match=r"values 0 to 2.*subfolders are: 0, 1"):
        image_folder(nesy.Program("a + b", values=3), shapes)
    folder = shutil.copytree(shapes, tmp_path / "copy")
    (folder / "1" / "broken.jpg").write_text("no image")
    with pytest.raises(nesy.NesyError, match=r"broken\.jpg: it is damaged"):
        image_folder(XOR, folder)


def test_every_kind_of_file_gives_the_same_pixels(tmp_path):
    grey = np.tile(np.arange(0, 252, 9, dtype=np.uint8), (28, 1))
    plain, turned = Image.fromarray(grey), Image.Exif()
    turned[0x0112] = 6
    kinds = {
        "rgb.bmp": (plain.convert("RGB"), {}),
        "palette.gif": (plain.convert("P"), {}),
        "opaque.png": (plain.convert("RGBA"), {}),
        "deep.png": (Image.fromarray(grey.astype(np.uint16) * 257), {}),
        "float.tif": (Image.fromarray(grey.astype(np.float32) / 255), {}),
        "turned.png": (plain.rotate(90), {"exif": turned}),
    }
    for name, (image, options) in kinds.items():
        image.save(tmp_path / name, **options)
    found = read_images([tmp_path / name for name in kinds])
    assert torch.equal(found, torch.from_numpy(grey).expand(6, 1, 28, 28))


def test_ink_on_a_transparent_ground_stays_visible(tmp_path):
    image = Image.new("RGBA", (28, 28))
    image.paste((0, 0, 0, 255), (0, 0, 14, 28))
    image.save(tmp_path / "ink.png")
    assert read_images([tmp_path / "ink.png"]).unique().tolist() == [0, 128]


def write_table(folder, rows, header="a,b,label", mark=",", name="pairs.csv"):
    lines = [header, *(mark.join(map(str, row)) for row in rows)]
    (folder / name).write_bytes("\r\n".join(lines).encode())
    return folder / name


@pytest.fixture
def rows(shapes, tmp_path):
    (tmp_path / "images").symlink_to(shapes)
    files = [(int(p.parent.name), f"images/{p.parent.name}/{p.name}") for p in shapes.glob("*/*")]
    files = random.Random(0).sample(sorted(files), len(files))
    return [(x, y, a ^ b, a, b) for (a, x), (b, y) in zip(files[::2], files[1::2], strict=True)]


def test_a_spreadsheets_table_reads_as_a_clean_one(rows, tmp_path):
    clean = image_table(XOR, write_table(tmp_path, rows, "a,b,label,a_true,b_true"))
    saved = [
        (str(bool(y)).upper(), f" {x2} ", x1.replace("/", "\\"), f"{a},0", bool(b), "")
        for x1, x2, y, a, b in rows
    ]
    header = "\ufeffMy pairs;;;;;\r\n;;;;;\r\nLabel;B;A;True A;b_true;notes"
    assert same(clean, image_table(XOR, write_table(tmp_path, [*saved, [""] * 6], header, ";")))
    assert (len(clean.train), len(clean.test)) == (32, 8)


@pytest.mark.parametrize(
    ("beta", "cell", "label"),
    [
        ("(a, b)", '"(1, 0)"', (1, 0)),
        ("(a, b)", '"TRUE,FALSE"', (1, 0)),
        ("(a, b)", '"1,0"', (1, 0)),
        ("a - b", "-1.0", -1),
        (lambda a, b: "Go on" if a else "stop", "GO ON", "Go on"),
    ],
)
def test_labels_are_read_as_people_write_them(rows, tmp_path, beta, cell, label):
    program = nesy.Program(beta)
    splits = image_table(program, write_table(tmp_path, [(*row[:2], cell) for row in rows]))
    assert set(splits.train.labels.tolist()) == {program.index(label)}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("images/0/lost.png", "images/0/0.png", 1), r"line 5: no such image: .*lost\.png"),
        (("pairs.csv", "images/0/0.png", 1), r"line 5: cannot read the image .*pairs\.csv"),
        (("images/0/0.png", "", 1), "line 5: the column b has no image"),
    ],
)
def test_a_bad_row_is_named(rows, tmp_path, row, message):
    table = write_table(tmp_path, [*(r[:3] for r in rows[:3]), row])
    with pytest.raises(nesy.NesyError, match=message):
        image_table(XOR, table)


def test_a_missing_column_lists_those_found(rows, tmp_path):
    with pytest.raises(nesy.NesyError, match=r"no column 'b'.*are: 'a', 'right', 'label'"):
        image_table(XOR, write_table(tmp_path, [r[:3] for r in rows], "a,right,label"))


def test_a_key_on_only_some_json_lines_is_blank_on_the_others(rows, tmp_path):
    lines = [{"a": a, "b": b, "label": y} for a, b, y, *_ in rows]
    lines[1]["split"] = "test"
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(nesy.NesyError, match="line 1: a split is train"):
        image_table(XOR, tmp_path / "pairs.jsonl")


def test_a_split_column_is_followed_but_no_image_leaks(rows, tmp_path):
    sides = [(*row[:3], "Test" if i < 5 else "train") for i, row in enumerate(rows)]
    splits = image_table(
        XOR, write_table(tmp_path, [*sides, (*rows[0][:3], "train")], "a,b,y,split")
    )
    assert (len(splits.train), len(splits.test)) == (35, 5)
    assert "left out" in splits.notes[0]


@settings(max_examples=30)
@given(st.integers(60, 2000), st.integers(1, 3), st.integers(0, 99))
def test_however_images_are_reused_none_is_on_both_sides(images, width, seed):
    program = nesy.Program(" xor ".join("abc"[:width]))
    inputs = torch.randint(
        images, (400, width, 1, 1), generator=torch.Generator().manual_seed(seed)
    )
    splits = tensor_splits(program, (inputs.float(), inputs.sum((1, 2, 3)) % 2), seed=seed)
    train, test = (set(s[:].images.flatten().tolist()) for s in (splits.train, splits.test))
    assert not train & test
    assert 0.08 < len(splits.test) / (len(splits.train) + len(splits.test)) < 0.35


def test_a_dataset_is_its_tensors():
    examples = nesy.datasets.digit_tuples(XOR, "test")
    assert same(tensor_splits(XOR, examples), tensor_splits(XOR, tuple(examples[:])))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((torch.rand(9, 2, 3), torch.arange(9)), "example 2 has the label 2"),
        ((torch.rand(9, 3, 3), torch.zeros(9)), r"shape \(examples, 2"),
        ((torch.rand(9, 2, 3), torch.zeros(8)), r"shape \(9,\)"),
        ((torch.full((9, 2, 3), torch.nan), torch.zeros(9)), "not a finite number"),
        ((torch.ones(9, 2, 3), torch.zeros(9)), "only 1 different"),
        (torch.rand(9, 2, 3), "a tuple of tensors"),
    ],
)
def test_bad_tensors_are_explained(data, message):
    with pytest.raises(nesy.NesyError, match=message):
        tensor_splits(XOR, data)


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [(np.uint16, 0, 1023), (np.uint16, 0, 4095), (np.float32, 0, 1.02), (np.float32, -3, 3)],
)
def test_deep_images_are_scaled_as_one_set(tmp_path, kind, black, white):
    ramp = np.tile(np.linspace(0, 1, 28), (28, 1))
    for name, most in (("bright.tif", 1), ("dark.tif", 0.2)):
        Image.fromarray((black + ramp * most * (white - black)).astype(kind)).save(tmp_path / name)
    found = read_images([tmp_path / "bright.tif", tmp_path / "dark.tif"])[:, 0].numpy()
    assert np.abs(found - 255 * np.stack([ramp, 0.2 * ramp])).max() <= 1


def test_a_nan_pixel_names_its_file(tmp_path):
    Image.fromarray(np.array([[0.5, np.nan]], np.float32)).save(tmp_path / "hole.tif")
    with pytest.raises(nesy.NesyError, match=r"hole\.tif: it has a pixel that is NaN"):
        read_images([tmp_path / "hole.tif"])


def test_linked_folders_are_followed_once(shapes, tmp_path):
    for value in "01":
        (tmp_path / value).mkdir()
        for name, target in (("more", shapes / value), ("again", shapes / value), ("up", tmp_path)):
            (tmp_path / value / name).symlink_to(target)
    splits = image_folder(XOR, tmp_path)
    assert (len(splits.train.pool), splits.notes) == (80, ())
    (tmp_path / "0" / "lost").symlink_to(tmp_path / "unmounted")
    with pytest.raises(nesy.NesyError, match="lost is a link"):
        image_folder(XOR, tmp_path)


def test_an_image_under_two_classes_gets_a_note(shapes, tmp_path):
    folder = shutil.copytree(shapes, tmp_path / "copy")
    shutil.copy(folder / "0" / "0.png", folder / "1" / "stray.png")
    (note,) = image_folder(XOR, folder).notes
    assert "0.png and " in note
    assert "stray.png" in note


@pytest.mark.parametrize(("side", "what"), [(1024, "training lenet"), (2048, "training Flatten")])
def test_what_will_not_fit_in_memory_is_refused_unread(shapes, monkeypatch, side, what):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e9))
    monkeypatch.setattr(Image, "open", None)
    encoder = torch.nn.Flatten() if "Flatten" in what else None
    with pytest.raises(
        nesy.LimitError, match=rf"{what}.* needs about [\d.]+ GB .* 2\.0 GB is free"
    ):
        nesy.train(XOR, images=shapes, image_size=side, encoder=encoder, device="cpu")


def test_one_stray_pixel_does_not_flatten_the_set(tmp_path):
    ramp = np.tile(np.linspace(0, 1, 28, dtype=np.float32), (28, 1))
    for index in range(12):
        pixels = ramp.copy()
        pixels[0, 0] = -9999 * (index == 5)
        Image.fromarray(pixels).save(tmp_path / f"{index}.tif")
    images = load_images(sorted(tmp_path.iterdir()))
    assert (images.scales, "5.tif" in images.notes[0]) == ({"float": (0, 1)}, True)
