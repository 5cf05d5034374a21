"""The editor's answers for rules."""

import json
import shlex

import pytest

import nesy
from nesy.widgets import answers, remapping_diagram

TWINS = """type shape = circle, square, triangle
type colour = red, green, blue

input first  = s1: shape, c1: colour     # one image carries both concepts
input second = s2: shape, c2: colour
concept warning                          # a bit

alike(x, y) = x == y
twins = alike(s1, s2) and alike(c1, c2)
label = twins and s1 != circle or warning
support = not (c1 == red and c2 == red)  # optional
"""
PAIR = """type shape = circle, square
concept s, t: shape # two
label = s != t
support = s == t or s == circle"""


@pytest.mark.parametrize("family", [None, "typed", "separate", "any"])
def test_too_many_worlds_for_a_table_are_drawn_by_value(family):
    state = {"program": TWINS, "family": family, "concepts": "a,b", "values": 5}
    answer = answers.answer({"state": state})
    assert (answer["table"], answer["declared"], answer["default_family"]) == (None, True, "inputs")
    for shortcut in answer["untabled"]["shortcuts"]:
        assert any(moved for part in shortcut["sketch"] for *_, moved in part["arrows"])


def test_a_sketch_of_inputs_shows_what_the_remapping_does():
    program = nesy.Program(answers.PRESETS["Kandinsky"]["program"])
    for remapping in nesy.analyse(program, count_only=True).found.shortcuts():
        (part,) = remapping_diagram.sketch(remapping)
        assert (part["title"], len(part["arrows"])) == ("first, second", 9)
        for start, end, _ in part["arrows"]:
            image = remapping(*part["truths"][start].split() * 2)
            assert program.spell(image) == f"({','.join(part['readings'][end].split() * 2)})"


@pytest.mark.parametrize("text", [PAIR, "label = a xor b", "a xor b # why"])
def test_a_click_never_overwrites_rules(text):
    assert not answers.answer({"state": {"program": text}})["table"]["clickable"]
    assert "overwrite" in answers.answer({"state": {"program": text}, "click": "0,0"})["error"]


@pytest.mark.parametrize(("unseen", "seen"), [(None, 3), ([], 4), (["0,0", "1,1"], 2)])
def test_the_offered_command_keeps_the_lines_and_ticks(cli, tmp_path, monkeypatch, unseen, seen):
    answer = answers.answer({"state": {"program": PAIR, "values": 3, "unseen": unseen}})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seen.csv").write_text(answer["command"]["support"] or "")
    _, _, *arguments = shlex.split(answer["command"]["line"])
    found = json.loads(cli("analyse", *arguments, "--json")[1])
    assert found["seen_worlds"] == sum(answer["table"]["seen"]) == seen
    assert found["verdict"] == answer["headline"]
