"""One run on a vision or language task."""

import time
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from nesy.runs import Environment
from nesy.runs.devices import repeatable
from nesy.starvation.batches import Chosen, Examples, predict
from nesy.starvation.checkpoints import Checkpoint
from nesy.starvation.config import Config
from nesy.starvation.cued.base import POOL, TEST, VALIDATION, Source
from nesy.starvation.fitting import Fitting
from nesy.starvation.run import Group, Run, quantiles
from nesy.starvation.scoring import error_norms
from nesy.starvation.selection import apportion, check_supply, select


def check_size(source: Source, config: Config) -> None:
    """Refuse a run that the pool cannot supply."""
    start = dict(zip(source.names, _quotas(source, config), strict=True))
    pool = dict(zip(source.names, source.count(source.indices(POOL)), strict=True))
    check_supply(apportion(start, config.size), pool)


@dataclass(frozen=True, eq=False)
class Trial:
    """Runs configs on `source`, whose items `examples` holds."""

    source: Source
    examples: Examples
    device: torch.device
    checkpoints: Path | None = None
    progress: bool = False

    def __call__(self, config: Config) -> Run:
        """Train, and keep the weights with the best worst group on the validation split."""
        started, source = time.perf_counter(), self.source
        chosen = self.choose(config)
        trained = source.count(chosen)

        def measure(split: int) -> tuple[float, float, list[int]]:
            indices = source.indices(split)
            logits, labels = self._predict(model, indices, config)
            correct = source.count(indices[logits.argmax(1) == labels])
            rates = [right / n for right, n in zip(correct, source.count(indices), strict=True)]
            usual = sum(rate * n for rate, n in zip(rates, trained, strict=True)) / len(chosen)
            return round(usual, 6), round(min(rates), 6), correct

        checkpoint = self._checkpoint(config)
        with repeatable(config.seed, self.device):
            model = source.network(config, self.examples)
            fitting = Fitting(
                model, config.training, self.device, lambda: measure(VALIDATION)[:2], keep_best=True
            )
            training = Chosen(self.examples, chosen)
            curve = fitting.run(training, checkpoint=checkpoint, progress=self.progress)
            accuracy, worst, correct = measure(TEST)
            errors = quantiles(error_norms(*self._predict(model, chosen, config)))
        if checkpoint:
            checkpoint.remove()
        pool, tested = (source.count(source.indices(split)) for split in (POOL, TEST))
        groups = tuple(
            Group(
                source.classes[g // 2], bool(g % 2), g % 2 == 1 and g // 2 != source.cued, *counts
            )
            for g, counts in enumerate(zip(pool, trained, tested, correct, strict=True))
        )
        library = "transformers" if config.task == "multinli" else "timm"
        return Run(
            config=config,
            accuracy=accuracy,
            shifted_accuracy=worst,
            errors=errors,
            curve=curve,
            tests={},
            groups=groups,
            source=source.description,
            environment=Environment.of(self.device, *[library] * bool(config.weights)),
            seconds=round(time.perf_counter() - started, 2),
        )

    def choose(self, config: Config) -> Tensor:
        """The items to train on: a random start, which the seed fixes, and the selection's."""
        pool = self.source.indices(POOL)
        groups = self.source.groups[pool]
        order = torch.randperm(len(pool), generator=torch.Generator().manual_seed(config.seed))
        quotas = enumerate(_quotas(self.source, config))
        start = torch.cat([order[groups[order] == group][:count] for group, count in quotas])
        errors = None if config.selection == "random" else self.errors(config)
        return pool[
            select(errors, groups, config.size, config.selection, start=start, seed=config.seed)
        ]

    def errors(self, config: Config) -> Tensor:
        """The error of each item of the pool, under a network trained a little on all of them."""
        pool, recipe, plan = self.source.indices(POOL), config.training, config.plan
        key = (config.task, recipe, config.seed, config.weights, config.data)
        checkpoint, kept = self._checkpoint(key), self._checkpoint(("errors", key))
        if kept and (found := kept.load()):
            return found[0]["pool"]["errors"]
        until = max(1, round(recipe.steps_for(len(pool)) * plan.scored_after))
        with repeatable(config.seed, self.device):
            model = self.source.network(config, self.examples)
            everything = Chosen(self.examples, pool)
            fitting = Fitting(model, recipe, self.device)
            fitting.run(everything, until=until, checkpoint=checkpoint, progress=self.progress)
            errors = error_norms(*self._predict(model, pool, config))
        if kept and checkpoint:
            kept.save({"pool": {"errors": errors}})
            checkpoint.remove()
        return errors

    def _checkpoint(self, key: object) -> Checkpoint | None:
        return Checkpoint(self.checkpoints, key) if self.checkpoints else None

    def _predict(self, model: nn.Module, indices: Tensor, config: Config) -> tuple[Tensor, Tensor]:
        recipe = config.training
        chunk = recipe.batch_size if config.recipe == "paper" else recipe.chunk
        examples = Chosen(self.examples, indices)
        return predict(model, examples, self.device, chunk, recipe.mixed_precision)


def _quotas(source: Source, config: Config) -> list[int]:
    return source.quotas(config.start or config.size, config.share or 0)
