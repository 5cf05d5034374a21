import json

import numpy as np
import pandas as pd
import pytest
import torch

import nesy

HALF = nesy.Program("mnist-half")
SEEN = np.array(list(HALF.support.worlds()) * 60)
BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 100)


def sure(values, size, confidence=0.99):
    rest = (1 - confidence) / (size - 1)
    return np.eye(size)[values] * (confidence - rest) + rest


def test_a_shortcut_is_named_and_its_confusion_counted():
    read = np.array([0, 1, 4, 1, 2])[SEEN]
    found = nesy.audit(HALF, sure(read, 5), SEEN)
    assert (found.learned.kind, found.learned.values[0]) == ("shortcut", (0, 1, 4, 1, 2))
    assert (found.distrust, found.honesty, found.label_accuracy) == (("a", "b"), "overconfident", 1)
    counts = pd.crosstab(SEEN[:, 0], read[:, 0]).reindex(columns=range(5), fill_value=0)
    assert np.array_equal(found.concepts[0].confusion, counts)
    assert found.concepts[0].misread == (2, 3, 4)
    assert "the value 2" in repr(found)


@pytest.mark.parametrize(
    ("confidence", "right", "honesty"),
    [
        (0.99, 1, "honest"),
        (0.7, 0.7, "honest"),
        (0.6, 1, "underconfident"),
        (0.95, 0.7, "overconfident"),
    ],
)
def test_honesty_is_confidence_beside_accuracy(confidence, right, honesty):
    wrong = np.random.default_rng(0).random(BITS.shape) > right
    found = nesy.audit("xor", sure(BITS ^ wrong, 2, confidence), BITS)
    assert (found.honesty, bool(found.distrust)) == (honesty, right < 1)


def test_with_no_true_concepts_it_says_only_what_the_program_shows():
    labels = BITS[:, 0] ^ BITS[:, 1]
    doubted = nesy.audit("xor", sure(BITS, 2), labels=labels)
    assert (doubted.learned.kind, doubted.honesty) == ("unknown", "unjustified")
    assert (doubted.distrust, doubted.concepts[0].ceiling) == (("a", "b"), 0.5)
    assert doubted.to_dict()["concept_accuracy"] is None
    hedged = nesy.audit(
        "xor", np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0.5, 0]])[labels], labels=labels
    )
    assert (hedged.honesty, hedged.label_accuracy) == ("unknown", 1)
    assert nesy.audit("a and b", sure(BITS, 2), labels=BITS.prod(1)).distrust == ()
    assert nesy.audit("a and b", sure(1 - BITS, 2), labels=BITS.prod(1)).distrust == ("a", "b")
    merged = nesy.audit(HALF, sure(np.array([0, 1, 3, 2, 3])[SEEN], 5))
    assert merged.concepts[0].merged
    assert merged.concepts[0].ceiling == pytest.approx((3 + 4 / 3) / 7)


@pytest.mark.parametrize("family", nesy.logic.FAMILIES)
@pytest.mark.parametrize("beta", ["a or b", "a"])
def test_the_movable_values_are_those_that_the_listing_moves(beta, family):
    program = nesy.Program(beta, concepts="a,b", support="a or not b")
    moved = {pair for remapping in nesy.analyse(program, family) for pair in remapping.moved}
    found = nesy.audit(program, BITS, family=family)
    assert {(i, v) for i, c in enumerate(found.concepts) for v in c.movable} == moved


def test_every_form_of_the_same_predictions_gives_one_audit(tmp_path):
    ones = np.random.default_rng(0).integers(1, 100, BITS.shape) / 100
    both = np.stack([1 - ones, ones], 2)
    table = (both[:, 0, :, None] * both[:, 1, None]).reshape(-1, 4)
    frame = pd.DataFrame(np.c_[ones, BITS], columns=["a", "b", "a_true", "b_true"])
    frame.to_csv(tmp_path / "german.csv", sep=";", decimal=",")
    wide = pd.DataFrame(both.reshape(-1, 4), columns=["A_0", "A_1", "p(b=0)", "p(b=1)"])
    wide = wide.map("{:.0%}".format).assign(true_a=BITS[:, 0] > 0, true_b=BITS[:, 1] > 0)
    wide.to_json(tmp_path / "wide.jsonl", orient="records", lines=True)
    np.savez(tmp_path / "all.npz", predictions=both, worlds=BITS)
    expected = nesy.audit("xor", both, BITS).metrics.concept_nll
    assert expected == pytest.approx(-np.log(np.where(BITS, ones, 1 - ones)).mean())
    files = [(tmp_path / name,) for name in ("german.csv", "wide.jsonl", "all.npz")]
    for given in [(ones.tolist(), BITS), (table, BITS), (frame,), *files]:
        assert nesy.audit("xor", *given).metrics.concept_nll == pytest.approx(expected)


def test_bare_values_say_nothing_of_confidence(tmp_path):
    pd.DataFrame(SEEN, columns=["a", "b"]).to_csv(tmp_path / "values.csv")
    for predictions in (SEEN, tmp_path / "values.csv"):
        found = nesy.audit(HALF, predictions, SEEN)
        assert (found.learned.kind, found.honesty, found.distrust) == ("truth", "unknown", ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,c\n1,0", "no column 'b'.*are: 'a', 'c'"),
        ("a,b\n0.2,0.1\n2.5,0", "line 3: the probabilities of a"),
        ("a,b\n0.2,", "line 2: the probability b must be a number, not an empty cell"),
        ("a_0,b\n0.2,0.1", "no column 'a_1'"),
        ("a,b,label\n0,1,7", "line 2: xor cannot give the label '7'"),
        ("a,b,a_true\n0,1,3", "line 2: a takes the values 0 to 1"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(nesy.NesyError, match=message):
        nesy.audit("xor", tmp_path / "p.csv")


def test_bad_arrays_are_explained():
    for arrays, message in [
        ((np.ones((4, 2, 2)) * 3,), "apply a softmax"),
        ((np.full((4, 2), np.nan),), "not probabilities"),
        ((np.ones((4, 3, 2)) / 2,), r"shape \(examples, 2, 2\)"),
        ((BITS, BITS[:3]), r"shape \(400, 2\)"),
    ]:
        with pytest.raises(nesy.NesyError, match=message):
            nesy.audit("xor", *arrays)


def test_a_users_text_stays_text(tmp_path):
    program = nesy.Program(lambda a, b: "<script>x</script>" if a else "no")
    page = nesy.audit(program, sure(BITS, 2), labels=BITS[:, 0] * 0).save(tmp_path / "r.html")
    assert "&lt;script&gt;" in page.read_text()
    assert "<script" not in page.read_text()


def test_true_values_vouch_only_for_what_they_settle():
    read, labels = sure(np.array([0, 1, 4, 1, 2])[SEEN], 5), SEEN.sum(1)
    found = nesy.audit(HALF, read, np.where(SEEN < 2, SEEN, -1), labels)
    assert (found.learned.kind, found.distrust) == ("unknown", ("a", "b"))
    zeros = np.where(BITS == 0, 0, -1)
    assert nesy.audit("xor", sure(BITS, 2), zeros, BITS.sum(1) % 2).distrust == ()
    constant = nesy.audit("traffic-lights", sure(0 * BITS, 2), zeros, 1 - BITS.prod(1))
    assert (constant.label_accuracy, constant.distrust) == (0.75, ("a", "b"))


def test_past_the_listed_worlds_a_models_own_labels_are_judged(tmp_path):
    program = nesy.Program(" xor ".join("abcdefghi"))
    worlds = torch.randint(2, (60, 9), generator=torch.Generator().manual_seed(0))
    mixture = nesy.models.RemappingMixture.wrap(torch.nn.Identity(), program, family="separate")
    concepts = mixture(20.0 * torch.nn.functional.one_hot(worlds))
    nesy.metrics.Readings.of([concepts], program).to_frame().to_csv(tmp_path / "p.csv")
    for predictions in (concepts, tmp_path / "p.csv"):
        found = nesy.audit(program, predictions, worlds, family="separate")
        assert (found.label_accuracy, found.learned.kind) == (1, "hedged")


def test_a_table_of_labels_adds_to_the_true_concepts(cli, tmp_path):
    (tmp_path / "p.csv").write_text("a,b,a_true,b_true\n0.9,0.2,1,0\n")
    (tmp_path / "y.csv").write_text("label\n0\n")
    files = (tmp_path / "p.csv", "--truth", tmp_path / "y.csv", "--out", tmp_path / "a.html")
    found = json.loads(cli("audit", "xor", *files, "--json")[1])
    assert (found["concept_accuracy"], found["label_accuracy"]) == (1, 0)
