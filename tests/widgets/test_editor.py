import json
import shlex
import time
from itertools import islice

import pytest

import nesy
from nesy.logic import FAMILIES
from nesy.widgets import Atlas, Editor, Landscape, answers, training_spec

EXPRESSIONS = {name: p for name, p in answers.PRESETS.items() if "\n" not in p["program"]}


@pytest.mark.parametrize("preset", [*EXPRESSIONS.values(), {"program": "driving"}], ids=str)
def test_a_click_changes_one_label_and_nothing_else(preset):
    before = answers.answer({"state": preset})
    after = answers.answer({"state": before["state"], "click": before["table"]["worlds"][1]})
    pairs = zip(before["table"]["labels"], after["table"]["labels"], strict=True)
    assert [index for index, (old, new) in enumerate(pairs) if old != new] == [1]
    for part in ("names", "worlds", "seen"):
        assert after["table"][part] == before["table"][part]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_offered_command_names_the_same_program(cli, tmp_path, monkeypatch, family):
    state = {"program": "-a*b", "concepts": "b,a:3", "family": family, "unseen": ["1,2", "0,0"]}
    answer = answers.answer({"state": state})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seen.csv").write_text(answer["command"]["support"])
    _, _, *arguments = shlex.split(answer["command"]["line"])
    found = json.loads(cli("analyse", *arguments, "--family", family, "--json")[1])
    assert (found["seen_worlds"], found["concepts"]) == (4, {"b": 2, "a": 3})
    assert found["verdict"].partition(" has ")[2] == answer["headline"].partition(" has ")[2]


def ask(editor, **question):
    editor.request = {"id": time.monotonic_ns(), "question": question}
    return editor.result["answer"]


def finish(editor, **question):
    while not (news := ask(editor, since=0, **question))["outcome"]:
        time.sleep(0.05)
    return news


def test_training_follows_the_last_good_program():
    editor = Editor()
    ask(editor, state={"program": "a and b"})
    assert "syntax error" in ask(editor, state={"program": "a and"})["error"]
    ask(editor, train={"model": "joint", "loss": "semantic", "seed": 2, "epochs": 1})
    assert finish(editor)["frames"][-1]["step"] == 99
    assert editor.run.config == nesy.Config("a and b", "joint", seed=2, epochs=1)


def test_training_can_be_stopped_and_bad_settings_are_named():
    editor = Editor("a + b", values=5)
    assert "seed" in ask(editor, train={"seed": None})["error"]
    assert len(ask(editor, train={"epochs": 5})["panels"]) == 5
    news = finish(editor, stop=True)
    assert (news["outcome"], editor.run) == ("Stopped.", None)
    assert len(news["frames"]) < 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a and and b", "unexpected 'and' (column 7)"),
        ("a.b", "unexpected '.'"),
        ("a and 2", "as in  a == 2"),
    ],
)
def test_a_slip_is_blamed_on_the_right_word(text, message):
    assert message in answers.answer({"state": {"program": text}})["error"]


@pytest.mark.parametrize("beta", ["a xor b", "a xor b xor c", "a or b"])
def test_a_reading_is_named_by_the_narrowest_family_that_lists_it(beta):
    program, narrowest = nesy.Program(beta), {}
    worlds = list(program.worlds())
    for family in ("any", "permuted", "separate", "shared"):
        analysis = nesy.analyse(program, family, count_only=True)
        for remapping in islice(analysis.found.shortcuts(), 200):
            narrowest[tuple(worlds.index(remapping.apply(world)) for world in worlds)] = family
    for image, family in narrowest.items():
        assert training_spec.named(program, list(enumerate(image)))["family"] == family


def test_the_landscape_and_the_atlas_do_not_stand_in_for_another_program():
    assert Landscape("a and b and c").initial["bits"]["split"] is None
    assert Atlas("x and not y").initial["film"] is None
    assert Atlas("x and y").initial["film"] is not None
