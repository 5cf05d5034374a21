"""Why does a spurious rule come back late in training? Fork a run half-way, and see.

Each AdamW update takes a step of size `rate`, and shrinks the weights by `rate × weight_decay`.
A falling schedule lowers both at once. Each branch holds one, both or neither where it was.
"""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import nn

from nesy.datasets import data_folder
from nesy.errors import check_choice, check_whole
from nesy.runs import Environment, Store, choose_device
from nesy.runs.devices import repeatable
from nesy.runs.writing import Folder
from nesy.starvation.batches import predict
from nesy.starvation.config import Config
from nesy.starvation.fitting import Fitting
from nesy.starvation.puzzles.marking import as_tokens, mark
from nesy.starvation.puzzles.networks import ClauseTransformer
from nesy.starvation.puzzles.sets import examples, held_out
from nesy.starvation.puzzles.trial import VALIDATION
from nesy.starvation.tasks import TASKS

BRANCHES = {
    "both fall": (),
    "rate held": ("rate",),
    "decay held": ("decay",),
    "both held": ("rate", "decay"),
}
"""What each branch holds. The first is the recipe itself."""

CHECKS = 10
"""Looks at the validation split in each half of training."""


@dataclass(frozen=True)
class Check:
    """A network on the validation split, after `step` updates."""

    step: int
    accuracy: float
    shifted_accuracy: float
    by_offset: dict[int, float]
    """On chains that break the rule, accuracy by distance from q."""
    norm: float
    """The length of all the weights, as one vector."""


@dataclass(frozen=True)
class Fork:
    """The first half of a run, and the second half along each of `BRANCHES`."""

    paper: ClassVar[str] = "starvation"

    config: Config
    trunk: tuple[Check, ...]
    branches: dict[str, tuple[Check, ...]]
    environment: Environment

    def along(self, branch: str) -> tuple[Check, ...]:
        """The whole of training, by way of `branch`."""
        check_choice("branch", branch, self.branches)
        return self.trunk + self.branches[branch]

    @property
    def title(self) -> str:
        return f"{self.config.setting}, {self.config.size} examples, seed {self.config.seed}"

    def summary(self) -> dict[str, Any]:
        return {"task": self.config.task, "size": self.config.size, "seed": self.config.seed}


class _Holding(Fitting):
    """A fitting whose step size and shrinkage can each leave the schedule."""

    held: dict[str, float]

    def set_rate(self, rate: float) -> None:
        step, decay = self.held.get("rate", rate), self.held.get("decay", rate)
        for group in self.optimiser.param_groups:
            # AdamW multiplies this by the step size.
            group["weight_decay"] = self.recipe.weight_decay * (decay / step)
        super().set_rate(step)


def fork(
    task: str,
    size: int,
    *,
    seed: int = 0,
    steps: int | None = None,
    out: Folder | None = None,
    device: str = "auto",
) -> Fork:
    """Train half-way on a LEGO task, and finish along each branch. With `out`, record it there."""
    check_choice("LEGO task", task, ("lego-pair", "lego-constant"))
    if steps is not None:
        check_whole("the number of steps", steps, 2 * CHECKS)
    config = Config(task, size, TASKS[task].share, seed=seed, steps=steps)
    target = choose_device(device)
    if out is None:
        return _train(config, target)
    store = Store(out, Fork)
    with store.prepared():
        store.load()  # It refuses a folder of runs, which a fork would make unreadable.
        record = _train(config, target)
        store.save(record)
    return record


def _train(config: Config, target: torch.device) -> Fork:
    task, size, seed = config.task, config.size, config.seed
    recipe = config.training
    total = recipe.steps_for(size)
    due = [total * check // (2 * CHECKS) for check in range(1, 2 * CHECKS + 1)]
    sets = held_out(task, config.share, VALIDATION, split="validation")
    training = as_tokens(examples(task, size, config.share, seed=seed))

    def advance(fitting: Fitting, step: int) -> Check:
        fitting.run(training, until=step)
        usual, breaking = (
            mark(sets[name], predict(fitting.model, as_tokens(sets[name]), target, recipe.chunk)[0])
            for name in ("training", "breaking")
        )
        norm = nn.utils.parameters_to_vector(fitting.model.parameters()).norm().item()
        return Check(step, usual.accuracy, breaking.accuracy, breaking.by_offset, round(norm, 3))

    with repeatable(seed, target):
        first = _Holding(ClauseTransformer(), recipe, target)
        first.held = {}
        trunk = tuple(advance(first, step) for step in due[:CHECKS])
        branches = {}
        for name, held in BRANCHES.items():
            branch = copy.deepcopy(first)
            branch.held = dict.fromkeys(held, recipe.rate(first.step, total))
            branches[name] = tuple(advance(branch, step) for step in due[CHECKS:])
    return Fork(config, trunk, branches, Environment.of(target))


def recorded_forks(folder: Folder | None = None) -> list[Fork]:
    """The forks that `fork` recorded in `folder`, or else those that ship with the project."""
    return Store(folder or data_folder() / "results" / "forks", Fork).select({})
