import sys
from dataclasses import replace

import pytest
import torch
from torch.utils.data import TensorDataset

from nesy import NesyError
from nesy.models.pretrained import require
from nesy.runs.devices import repeatable
from nesy.starvation import TASKS, Recipe, checkpoints, examples, pretrained, starve
from nesy.starvation.fitting import Fitting
from nesy.starvation.puzzles.marking import targets
from nesy.starvation.puzzles.networks import ClauseTransformer
from nesy.training import loop

CPU = torch.device("cpu")
BRIEF = {"recipe": "paper", "steps": 4, "test_size": 8, "jobs": 1, "progress": False}


def test_the_paper_recipes_are_the_papers():
    def settings(task):
        plan = TASKS[task].plans["paper"]
        r = plan.recipe
        return plan.sizes[0], r.epochs, r.batch_size, r.optimiser, r.lr, r.schedule

    assert settings("lego-pair") == (30_000, 100, 1000, "adamw", 5e-5, "cosine")
    assert settings("lego-constant")[0] == 4000
    assert settings("pvr")[0] == 37_500
    assert settings("celeba") == (1000, 25, 64, "sgd", 1e-3, "constant")
    assert settings("multinli") == (6000, 20, 32, "adamw", 2e-5, "linear")


@pytest.mark.parametrize("chunk", [3, 20])
def test_training_is_the_textbook_loop_whatever_the_chunk(chunk):
    with repeatable(0, CPU):
        inputs, labels = torch.randn(20, 3), torch.arange(20) % 2
        ours, theirs = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2)
        theirs.load_state_dict(ours.state_dict())
        recipe = Recipe(epochs=6, batch_size=20, lr=0.1, schedule="cosine", chunk=chunk)
        Fitting(ours, recipe, CPU).run(TensorDataset(inputs, labels))
    optimiser = torch.optim.Adam(theirs.parameters(), 0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 6)
    for _ in range(6):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(theirs(inputs), labels).backward()
        optimiser.step()
        schedule.step()
    assert torch.allclose(ours.weight, theirs.weight, atol=1e-5)


def test_the_best_weights_on_validation_are_kept():
    model, scores, seen = torch.nn.Linear(1, 2), iter([0.2, 0.9, 0.5]), []

    def validate():
        seen.append(model.weight.detach().clone())
        return 0, next(scores)

    examples = TensorDataset(torch.ones(4, 1), torch.zeros(4, dtype=torch.long))
    with repeatable(0, CPU):
        Fitting(model, Recipe(steps=3), CPU, validate, keep_best=True).run(examples)
    assert torch.equal(model.weight, seen[1])
    assert not torch.equal(model.weight, seen[2])


def test_bert_answers_each_clause_at_its_variable(bert):
    drawn = examples("lego-pair", 5, 0.6)
    puzzles, tokenizer = [puzzle for puzzle, _ in drawn], pretrained.tokenizer(str(bert))
    texts = [[p.text for p in puzzles]]
    batch = pretrained.Texts(tokenizer, texts, targets(drawn), [p.anchors for p in puzzles])
    inputs, _ = batch[torch.arange(5)]
    read = inputs["input_ids"].gather(1, inputs["places"])
    for puzzle, row in zip(puzzles, read.tolist(), strict=True):
        assert tokenizer.convert_ids_to_tokens(row) == [c[0] for c in puzzle.text.split("; ")]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_each_paper_recipe_runs_from_a_folder(task, request, tmp_path):
    vision = task in ("digits", "celeba", "cars-and-trucks")
    weights = request.getfixturevalue("resnet" if vision else "bert")
    fixtures = {"multinli": "jsonl", "cars-and-trucks": "photographs"}
    data = (fixtures | {"celeba": "celeba", "cebab": "cebab"}).get(task)
    data = data and request.getfixturevalue(data)
    how = None if TASKS[task].reasoning else "typical"
    (run,) = starve(
        task, 24, 0.5, selection=how, encoder=weights, data=data, out=tmp_path / "out", **BRIEF
    )
    assert [point.step for point in run.curve] == [1, 2, 3, 4]
    assert {"timm", "transformers"} & run.environment.versions.keys()


def test_the_frozen_encoder_lets_a_head_learn(bert, jsonl):
    runs = starve("multinli", 120, selection="random", data=jsonl, encoder=bert, progress=False)
    assert runs[0].accuracy > 0.9


@pytest.mark.parametrize("task", ["lego-pair", "digits"])
def test_a_run_resumes_from_its_checkpoint_to_the_same_end(task, request, tmp_path, monkeypatch):
    weights = request.getfixturevalue("resnet" if task == "digits" else "bert")
    settings = {"selection": "random", "encoder": weights, "lr": 0.01, **BRIEF}
    (whole,) = starve(task, 24, 0.5, **settings)
    update, calls = loop.update, []

    def cut_off(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        update(*arguments)

    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    monkeypatch.setattr(loop, "update", cut_off)
    with pytest.raises(KeyboardInterrupt):
        starve(task, 24, 0.5, out=tmp_path, **settings)
    assert starve(task, 24, 0.5, out=tmp_path, **settings) == [whole]
    assert len(calls) == 5
    assert not list((tmp_path / "checkpoints").iterdir())


def test_a_damaged_checkpoint_is_reported_and_kept(tmp_path):
    checkpoint = checkpoints.Checkpoint(tmp_path, "key")
    checkpoint.path.write_bytes(b"half a file")
    with pytest.raises(NesyError, match="damaged"):
        checkpoint.load()
    assert checkpoint.path.read_bytes() == b"half a file"


@pytest.mark.parametrize(("task", "package"), [("pvr", "transformers"), ("digits", "timm")])
def test_a_missing_extra_says_what_to_install(task, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(NesyError, match=rf"needs {package}.*\.\[pretrained\]"):
        starve(task, 24, 0.5, selection="random", **BRIEF)


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(NesyError, match="cannot load the pretrained model"):
        starve("pvr", 24, encoder=tmp_path, **BRIEF)


def test_a_recipe_needs_one_length():
    with pytest.raises(NesyError, match="either steps or epochs"):
        replace(Recipe(steps=1), epochs=1)


def test_a_checkpoint_is_emptied_before_it_is_deleted_or_replaced(tmp_path):
    """A hard link keeps what a bin would."""
    checkpoint = checkpoints.Checkpoint(tmp_path / "drive", "key")
    for count in range(3):
        checkpoint.save({"model": {"weight": torch.full((100,), count)}})
        (tmp_path / f"bin-{count}").hardlink_to(checkpoint.path)
    assert checkpoint.load()[0]["model"]["weight"][0] == 2
    checkpoint.remove()
    assert [path.stat().st_size for path in tmp_path.glob("bin-*")] == [0, 0, 0]


def test_a_kill_during_a_save_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    checkpoint = checkpoints.Checkpoint(tmp_path, "key")
    checkpoint.save({}, "first")
    monkeypatch.setattr(checkpoints, "write_atomically", lambda *_: sys.exit())
    for _ in range(2):
        with pytest.raises(SystemExit):
            checkpoint.save({}, "second")
        assert checkpoint.load()[1] == "first"


def test_a_checkpoint_with_the_first_releases_names_opens(tmp_path):
    checkpoint, names = checkpoints.Checkpoint(tmp_path, "key"), ("ask.1", "tell", "think.0")
    model = {f"{name}.weight": torch.ones(1) for name in names}
    checkpoint.save({"model": model, "dice": {"cpu": torch.arange(3)}})
    parts, _ = checkpoint.load()
    assert len(parts["model"].keys() & ClauseTransformer().state_dict().keys()) == 3
    assert torch.equal(parts["rng_state"]["cpu"], torch.arange(3))


def test_transformers_is_told_to_fetch_no_kernels(monkeypatch):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    kernels = require("transformers.integrations.hub_kernels")
    assert not kernels._kernels_enabled()
