"""Audits of programs that declare types and inputs."""

import numpy as np
import pytest

import nesy
from nesy.auditing.identifiability import widening

HEAD = """type shape = circle, square, triangle
type colour = red, green, blue
input first = s1: shape, c1: colour
input second = s2: shape, c2: colour
"""
NUMBERS = """size(s) = 0 if s == circle else 1 if s == square else 2
hue(c) = 0 if c == red else 1 if c == green else 2
"""
SUMS = nesy.Program(f"{HEAD}{NUMBERS}label = size(s1) + size(s2), hue(c1) + hue(c2)")
ALIKE = nesy.Program(f"{HEAD}label = s1 == s2 or c1 == c2")
TRUE = np.random.default_rng(0).integers(0, 3, (4000, 4))
SWAP = np.array([1, 0, 2])


def labels_of(program):
    return np.array([program.leaf(world) for world in TRUE.tolist()])


def changed(columns, values):
    read = TRUE.copy()
    read[:, columns] = values[TRUE[:, columns]]
    return read


def one_object_misread():
    read = TRUE.copy()
    for s in (0, 2):
        read[(TRUE[:, s] == 0) & (TRUE[:, s + 1] == 0), s] = 1
    return read


BAD = {
    "constant": np.zeros_like(TRUE),
    "random": np.random.default_rng(1).integers(0, 3, TRUE.shape),
    "shapes swapped": changed([0, 2], SWAP),
    "one shape swapped": changed([0], SWAP),
    "shapes merged": changed([0, 2], np.array([0, 0, 2])),
    "shape and colour traded": TRUE[:, [1, 0, 3, 2]],
    "one object misread": one_object_misread(),
}


@pytest.mark.parametrize("family", ["typed", "inputs"])
@pytest.mark.parametrize("program", [SUMS, ALIKE], ids=["sums", "alike"])
@pytest.mark.parametrize("model", BAD)
def test_no_misread_concept_is_trusted(model, program, family):
    read, labels = BAD[model], labels_of(program)
    wrong = {name for name, bad in zip(program.names, (read != TRUE).any(0), strict=True) if bad}
    few = np.where(np.arange(len(TRUE))[:, None] < 12, TRUE, -1)
    for worlds in (None, few, TRUE):
        assert wrong <= set(nesy.audit(program, read, worlds, labels, family=family).distrust)


@pytest.mark.parametrize("family", [None, "typed"])
def test_the_labels_vouch_for_a_good_model_where_there_is_no_shortcut(family):
    slips = np.random.default_rng(2).random(TRUE.shape) < 0.02
    found = nesy.audit(SUMS, (TRUE + slips) % 3, labels=labels_of(SUMS), family=family)
    assert (found.analysis.family, found.distrust) == (family or "inputs", ())


def test_a_model_outside_the_family_is_judged_by_one_that_holds_it():
    def judged(read, family):
        return nesy.audit(ALIKE, read, TRUE, family=family).analysis.family

    assert judged(BAD["shapes swapped"], "shared") == "typed"
    assert judged(BAD["shapes swapped"], "inputs") == "inputs"
    assert judged(BAD["shape and colour traded"], "typed") == "inputs"
    assert judged(BAD["shape and colour traded"], "separate") == "permuted"
    assert judged(TRUE[:, [2, 3, 0, 1]], "inputs") == "any"


def test_a_program_that_declares_nothing_keeps_its_chain_of_families():
    chain = ["shared", "separate", "permuted", "any"]
    for place, family in enumerate(chain):
        assert widening(nesy.Program("a + b", concepts="a,b:3"), family) == chain[place:]


def test_values_are_named_and_their_names_stay_text():
    types = {"shape": ["<b>", "square", "triangle"]}
    program = nesy.Program(lambda s, t: s == t, concepts="s:shape,t:shape", types=types)
    found = nesy.audit(program, SWAP[TRUE[:, :2]], TRUE[:, :2])
    assert "(<b>,<b>)→(square,square)" in found.learned.description
    assert found.to_dict()["concepts"][0]["reason"] == "it misreads the values <b>, square"
    page = found._repr_html_()
    assert '<th scope="col">&lt;b&gt;</th>' in page
    assert "<b>," not in page
