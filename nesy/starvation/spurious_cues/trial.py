"""Runs of one seed, on a vision or language task or on a user's table."""

import copy
import time
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from nesy.runs import Environment
from nesy.runs.devices import repeatable
from nesy.starvation.batches import Examples, predict, subset
from nesy.starvation.checkpoints import Checkpoint
from nesy.starvation.config import Config
from nesy.starvation.fitting import CHECKS, Fitting
from nesy.starvation.gaps import validation_notes
from nesy.starvation.remedies import METHODS
from nesy.starvation.remedies.trainer import Split, Trainer
from nesy.starvation.run import Point, Run, quantiles
from nesy.starvation.scoring import error_norms
from nesy.starvation.selection import apportion, check_supply, select
from nesy.starvation.spurious_cues.base import POOL, TEST, VALIDATION, Source
from nesy.starvation.tallies import BLANK, Group, accuracies


def check_size(source: Source, config: Config) -> None:
    """Refuse a run that the pool cannot supply."""
    start = dict(zip(source.names, source.quotas(config), strict=True))
    pool = dict(zip(source.names, source.count(source.indices(POOL)), strict=True))
    check_supply(apportion(start, config.size), pool)


@dataclass(frozen=True, eq=False)
class Trial:
    """Runs configs on `source`, whose items `examples` holds. They share what work they can."""

    source: Source
    examples: Examples
    device: torch.device
    checkpoints: Path | None = None
    progress: bool = False
    _errors: dict[object, Tensor] = field(default_factory=dict)
    _trainers: dict[Config, Trainer] = field(default_factory=dict)

    def __call__(self, config: Config) -> Run:
        """Choose the examples, train on them, and test each group."""
        started, source = time.perf_counter(), self.source
        chosen = self.choose(config)
        tuned, validation = "", None
        with repeatable(config.seed, self.device):
            if config.method is None:
                model, curve = self._fit(config, chosen)
            else:
                remedy = METHODS[config.method]
                model, curve, _, tuned, validation = remedy.apply(self._trainer(config, chosen))
            groups = self._groups(model, chosen, TEST, config)
            errors = quantiles(error_norms(*self._predict(model, chosen, config)))
        libraries = [source.library] if config.weights and source.library else []
        is_kept = config.task == "table" and config.method and config.seed == 0
        return Run(
            *(config, *accuracies(groups)),
            errors=errors,
            curve=curve,
            tests={},
            groups=groups,
            source=source.description,
            environment=Environment.of(self.device, *libraries),
            seconds=round(time.perf_counter() - started, 2),
            tuned=tuned,
            notes=source.notes + (self._validation_notes() if config.method else ()),
            validation=validation,
            model=copy.deepcopy(model).cpu() if is_kept else None,
        )

    def choose(self, config: Config) -> Tensor:
        """The items to train on: a random start, which the seed fixes, and the selection's."""
        pool = self.source.indices(POOL)
        groups = self.source.groups[pool]
        order = torch.randperm(len(pool), generator=torch.Generator().manual_seed(config.seed))
        quotas = enumerate(self.source.quotas(config))
        start = torch.cat([order[groups[order] == group][:count] for group, count in quotas])
        errors = None if config.selection == "random" else self.errors(config)
        return pool[
            select(errors, groups, config.size, config.selection, start=start, seed=config.seed)
        ]

    def errors(self, config: Config, epochs: int | None = None) -> Tensor:
        """The error of each item of the pool, under a network trained a little on all of them."""
        pool = self.source.indices(POOL)
        recipe, until = config.scoring(len(pool), epochs)
        key = (config.task, recipe, config.seed, config.weights, config.data)
        checkpoint, kept = self._checkpoint(key), self._checkpoint(("errors", key))
        if kept and (found := kept.load()):
            return found[0]["pool"]["errors"]
        if key not in self._errors:
            with repeatable(config.seed, self.device):
                model = self.source.network(config, self.examples)
                everything = subset(self.examples, pool)
                fitting = Fitting(model, recipe, self.device)
                fitting.run(everything, until=until, checkpoint=checkpoint, progress=self.progress)
                self._errors[key] = error_norms(*self._predict(model, pool, config))
        if kept and checkpoint:
            kept.save({"pool": {"errors": self._errors[key]}})
            checkpoint.remove()
        return self._errors[key]

    def _fit(self, config: Config, chosen: Tensor) -> tuple[nn.Module, tuple[Point, ...]]:
        def validate() -> tuple[float, float]:
            return accuracies(self._groups(model, chosen, VALIDATION, config))

        model, checkpoint = self.source.network(config, self.examples), self._checkpoint(config)
        best = config.plan.keep_best
        fitting = Fitting(
            model, config.training, self.device, validate, best, checks=CHECKS if best else 1
        )
        training = subset(self.examples, chosen)
        curve = fitting.run(training, checkpoint=checkpoint, progress=self.progress)
        if checkpoint:
            checkpoint.remove()
        return model, curve

    def _trainer(self, config: Config, chosen: Tensor) -> Trainer:
        source = self.source
        clusters = torch.arange(len(source.labels)) if source.clusters is None else source.clusters
        columns = (source.labels, source.groups, clusters)
        training, validation = (
            Split(subset(self.examples, rows), *(column[rows] for column in columns))
            for rows in (chosen, source.indices(VALIDATION))
        )
        network = partial(source.network, config, self.examples)
        trainer = Trainer(network, config.training, config.seed, self.device, training, validation)
        return self._trainers.setdefault(replace(config, method=None), trainer)

    def _groups(
        self, model: nn.Module, chosen: Tensor, split: int, config: Config
    ) -> tuple[Group, ...]:
        logits, _ = self._predict(model, self.source.indices(split), config)
        return self.source.tally(chosen, logits.argmax(1), split)

    def _validation_notes(self) -> tuple[str, ...]:
        source = self.source
        counts = source.members(source.indices(VALIDATION))
        cues = source.cue_values * len(source.classes)
        groups = zip(source.names, counts, cues, strict=True)
        return tuple(validation_notes({name: n for name, n, cue in groups if cue != BLANK}))

    def _checkpoint(self, key: object) -> Checkpoint | None:
        return Checkpoint(self.checkpoints, key) if self.checkpoints else None

    def _predict(self, model: nn.Module, indices: Tensor, config: Config) -> tuple[Tensor, Tensor]:
        recipe = config.training
        large = config.recipe == "paper" or config.finetune
        chunk = recipe.batch_size if large else recipe.chunk
        examples = subset(self.examples, indices)
        return predict(model, examples, self.device, chunk, recipe.mixed_precision)
