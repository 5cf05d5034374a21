"""One run on a reasoning task."""

import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor, nn

from nesy.runs import Environment
from nesy.runs.devices import repeatable
from nesy.starvation import pretrained
from nesy.starvation.batches import Examples, predict
from nesy.starvation.checkpoints import Checkpoint
from nesy.starvation.config import Config
from nesy.starvation.fitting import Fitting
from nesy.starvation.puzzles.marking import as_tokens, mark, targets
from nesy.starvation.puzzles.networks import ClauseTransformer, HopNetwork
from nesy.starvation.puzzles.pvr import Hops
from nesy.starvation.puzzles.sets import Drawn, examples, held_out
from nesy.starvation.run import Run, quantiles
from nesy.starvation.scoring import error_norms

VALIDATION = 500

# The runs of a sweep share their validation and test sets, which take seconds to draw.
_held_out = lru_cache(maxsize=2)(held_out)


def run_puzzles(
    device: torch.device, checkpoints: Path | None, progress: bool, config: Config
) -> Run:
    """Train to the end of the recipe. The validation split is watched, and decides nothing."""
    started, recipe = time.perf_counter(), config.training
    task, share = config.task, config.share
    tokenizer = config.weights and pretrained.tokenizer(config.weights)

    def encode(drawn: Sequence[Drawn]) -> Examples:
        if not config.weights:
            return as_tokens(drawn)
        puzzles = [puzzle for puzzle, _ in drawn]
        anchors = [p.anchors for p in puzzles] if puzzles[0].anchors else None
        return pretrained.Texts(tokenizer, [[p.text for p in puzzles]], targets(drawn), anchors)

    def answers(encoded: Examples) -> tuple[Tensor, Tensor]:
        return predict(model, encoded, device, recipe.chunk, recipe.mixed_precision)

    def validate() -> tuple[float, float]:
        usual, breaking = (mark(drawn, answers(encoded)[0]) for drawn, encoded in watched)
        return usual.accuracy, breaking.accuracy

    with repeatable(config.seed, device):
        drawn = examples(task, config.size, share, seed=config.seed)
        training, model = encode(drawn), _network(config, drawn[0])
        sets = _held_out(task, share, min(VALIDATION, config.test_size), split="validation")
        watched = [(sets[name], encode(sets[name])) for name in ("training", "breaking")]
        checkpoint = Checkpoint(checkpoints, config) if checkpoints else None
        fitting = Fitting(model, recipe, device, validate)
        curve = fitting.run(training, checkpoint=checkpoint, progress=progress)
        sets = _held_out(task, share, config.test_size)
        tests = {name: mark(drawn, answers(encode(drawn))[0]) for name, drawn in sets.items()}
        errors = quantiles(error_norms(*answers(training)))
    if checkpoint:
        checkpoint.remove()
    return Run(
        config=config,
        accuracy=tests["training"].accuracy,
        shifted_accuracy=tests["breaking"].accuracy,
        errors=errors,
        curve=curve,
        tests=tests,
        groups=(),
        source="generated",
        environment=Environment.of(device, *["transformers"] * bool(config.weights)),
        seconds=round(time.perf_counter() - started, 2),
    )


def _network(config: Config, example: Drawn) -> nn.Module:
    if config.weights:
        return pretrained.TextClassifier(config.weights, len(example.puzzle.choices))
    return HopNetwork() if isinstance(example.puzzle, Hops) else ClauseTransformer()
