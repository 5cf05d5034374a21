import json
import random
from contextlib import suppress

import pytest
import torch

from nesy import LimitError, NesyError, Program
from nesy.distributions import Factorised
from nesy.logic import limits
from nesy.losses import semantic

problog = pytest.importorskip("problog")

DIGIT = "nn(net, [X], Y, [0, 1, 2]) :: digit(X, Y).\n"
ADDITION = DIGIT + "plus(X, Y, Z) :- digit(X, A), digit(Y, B), Z is A + B.\n"
SCENE = """\
nn(shapes, [X], Y, [circle, square]) :: shape(X, Y).
nn(lamps, [X]) :: lit(X).
alike(X, Y) :- shape(X, S), shape(Y, S), \\+ lit(X), lit(Y).
"""
ROADS = """\
0.3::road(1, 2). 0.6::road(2, 3). 0.2::road(3, 1). 0.7::road(2, 1). 0.4::road(1, 3).
1.0::road(3, 4). 0.0::road(1, 4).
0.2::sky(grey); 0.5::sky(blue).
0.9::closed :- sky(grey).
way(X, Y) :- road(X, Y).
way(X, Y) :- road(X, Z), way(Z, Y).
trip :- way(1, 4), way(2, 2), \\+ closed.
query(trip).
"""


@pytest.fixture
def read(tmp_path):
    def program(text, query=None, **options):
        (tmp_path / "model.pl").write_text(text)
        return Program(tmp_path / "model.pl", query=query, **options)

    return program


def inferred(text):
    """By ProbLog's own inference."""
    found = problog.get_evaluatable().create_from(problog.program.PrologString(text)).evaluate()
    return {str(query): chance for query, chance in found.items()}


@pytest.mark.parametrize(
    ("query", "expression"),
    [
        ("plus(a, b, Z)", "a + b"),
        ("plus(a, b, _).", "a + b"),
        ("plus(a, b, 3)", "a + b == 3"),
        ("plus(a, a, Z)", "2 * a"),
        ("plus(a, b, Z), digit(c, C)", "a + b, c"),
    ],
)
def test_queries(read, query, expression):
    program = read(ADDITION, query)
    assert program == Program(expression, values=3)
    assert Program.from_dict(json.loads(json.dumps(program.to_dict()))) == program


def test_the_file_may_hold_the_query_and_use_libraries(read):
    text = """:- use_module(library(lists)).
    digits([], []).
    digits([X|Xs], [D|Ds]) :- digit(X, D), digits(Xs, Ds).
    total(Xs, Z) :- digits(Xs, Ds), sum_list(Ds, Z).
    query(total([c, a, b], _))."""
    assert read(DIGIT + text) == Program("a + b + c", concepts="c,a,b", values=3)


def test_an_input_may_carry_several_concepts(read):
    program = read(SCENE, "alike(p, q)")
    assert program.inputs == {"p": (0, 1), "q": (2, 3)}
    assert program.names == ("shape_p", "lit_p", "shape_q", "lit_q")
    assert [program.spell(w) for w in program.worlds(1)] == [
        "(circle,0,circle,1)",
        "(square,0,square,1)",
    ]


def test_the_semantic_loss_is_problogs_inference(read):
    shares = torch.rand(2, 3, generator=torch.Generator().manual_seed(0)).double().softmax(1)
    text = "".join(
        "; ".join(f"{p}::digit({name}, {v})" for v, p in enumerate(row)) + ".\n"
        for name, row in zip("ab", shares.tolist(), strict=True)
    )
    text += ADDITION.removeprefix(DIGIT).replace("plus", "add") + "query(add(a, b, _))."
    program, expected = read(ADDITION, "plus(a, b, Z)"), inferred(text)
    assert read(text) == program
    losses = semantic(Factorised(shares.log().expand(5, 2, 3)), program, torch.arange(5))
    assert (-losses).exp().tolist() == pytest.approx([expected[f"add(a,b,{z})"] for z in range(5)])


def test_cycles_negation_and_leftover_probability(read):
    program = read(ROADS)
    bits = {"1_2": 0.3, "2_3": 0.6, "3_1": 0.2, "2_1": 0.7, "1_3": 0.4}
    shares = {f"road_{ends}": [1 - p, p, 0] for ends, p in bits.items()}
    shares |= {"sky": [0.2, 0.5, 0.3], "closed": [0.1, 0.9, 0]}
    assert program.names == tuple(shares)
    concepts = Factorised(torch.tensor([[*shares.values()]]).log(), program.sizes)
    chance = (-semantic(concepts, program, torch.tensor([1]))).exp().item()
    assert chance == pytest.approx(inferred(ROADS)["trip"], rel=1e-5)


@pytest.mark.parametrize(
    ("text", "query", "message"),
    [
        (DIGIT + "f(X, Y) :- digit(X, Y), Y < 0.", "f(a, Z)", "no answer in any world"),
        (DIGIT + "f(X, Y) :- digit(X, Y). f(_, 0).", "f(a, Z)", "both 0 and 1 .* when a=1"),
        (DIGIT + "f(X, _) :- digit(X, 0).", "f(a, Z)", "unbound"),
        (ADDITION, None, "no query"),
        (ADDITION, "pluss(a, b, Z)", "Did you mean 'plus/3'"),
        (ADDITION, "plus(a, b", "cannot read the query"),
        (ADDITION, "plus(X, Y, Z)", "model.pl"),
        ("f(1).", "f(Z)", "no concept"),
        ("nn(net, [X], Y) :: embed(X, Y).", "embed(a, Z)", "two or more values"),
        ("f(X :- g.", "f(Z)", "ParseError|Unmatched"),
    ],
)
def test_refusals(read, text, query, message):
    with pytest.raises(NesyError, match=message):
        read(text, query)


def test_grounding_that_never_ends(read, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.3)
    with pytest.raises(LimitError, match="grounding"):
        read("up(N) :- M is N + 1, up(M).", "up(0)")


def test_damage_raises_only_our_error(read, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.5)
    rng = random.Random(0)
    for _ in range(100):
        text, query = rng.choice(
            [(ADDITION, "plus(a, b, Z)"), (SCENE, "alike(p, q)"), (ROADS, None)]
        )
        cut, slip = rng.randrange(len(text)), rng.choice(["", "X", "_", "1", ".", "[]", ";"])
        with suppress(NesyError):
            read(text[:cut] + slip + text[cut + rng.randrange(4) :], query)


def test_the_command(cli, tmp_path):
    (tmp_path / "addition.pl").write_text(ADDITION + ":- writenl(loaded).")
    status, out, _ = cli("analyse", tmp_path / "addition.pl", "--query", "plus(a, b, Z)", "--json")
    assert (status, json.loads(out)["shortcuts"]) == (0, 0)
    status, _, error = cli("analyse", "xor", "--query", "f(Z)")
    assert status == 2
    assert "only for a ProbLog file" in error


def test_learnable_facts_beside_a_network_are_chances(read):
    flipped = "nn(net, [X]) :: lit(X).\n{} :: flip.\nout(X) :- lit(X), \\+ flip; \\+ lit(X), flip."
    program = read(flipped.format("t(0.25)"), "out(a)")
    assert (program.names, program.probabilities(1)) == (("a",), {0: 0.25, 1: 0.75})
    with pytest.raises(NesyError, match=r"no network reads flip.*t\(_\) gives it no probability"):
        read(flipped.format("t(_)"), "out(a)")
    die = "t(0.1)::die(0); t(0.1)::die(1); t(0.2)::die(2).\nhit(X) :- digit(X, D), die(D)."
    program = read(DIGIT + die, "hit(a)")
    assert [program.probabilities(value)[1] for value in range(3)] == [0.25, 0.25, 0.5]
    # With no network, the facts are what is read.
    assert read("t(_)::a. t(0.3)::b. both :- a, b.", "both") == Program("a and b")


def test_evidence_is_refused_as_it_would_change_the_count(read):
    with pytest.raises(NesyError, match="its evidence rules out some worlds"):
        read(ADDITION + "evidence(digit(a, 0), false).", "plus(a, b, Z)")


def test_problog_worlds_with_no_answer_are_outside_the_support(read):
    text = "nn(n, [X], Y, [0, 1, 2, 3]) :: d(X, Y).\n"
    text += "q(A, B, Z) :- d(A, X), d(B, Y), Y > 0, Z is X / Y."
    program = read(text, query="q(a, b, Z)")
    assert (program(3, 2), program(3, 0), program.support_size) == (1.5, "no answer", 12)


def test_problog_has_lists_and_passes_over_a_network_that_is_not_reached(read):
    text = (
        "nn(n, [X], Y, [0, 1, 2]) :: d(X, Y).\nnn(e, [X], Y) :: embed(X, Y).\n"
        "two(A, B) :- d(A, X), d(B, Y), member(2, [X, Y])."
    )
    assert read(text, query="two(a, b)") == Program("2 in (a, b)", values=3)
