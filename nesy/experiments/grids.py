"""The independence paper's sweeps, and the recordings that ship with the project."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from nesy.datasets import data_folder
from nesy.errors import check_choice, check_whole
from nesy.experiments.studies import STUDIES, study
from nesy.logic import Program
from nesy.runs.sweeps import MOST_SEEDS
from nesy.runs.writing import Folder
from nesy.training import Config, Run, load_runs, sweep

PAPER_TASKS = ("traffic-lights", "xor")
PAPER_MODELS = ("independent", "joint", "autoregressive")
PAPER_LOSSES = ("semantic", "uniform-kl")
PAPER_SEEDS = 20
SIZE_STEPS = 512
RECORDINGS = ("table1", "atlas", "sizes", *STUDIES)


def reproduce(
    out: Folder | None = None,
    *,
    seeds: int = PAPER_SEEDS,
    epochs: int = Config.epochs,
    lr: float = Config.lr,
    jobs: int | None = None,
    device: str = "auto",
    stack: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    models: Sequence[Any] = PAPER_MODELS,
    losses: Sequence[Any] = PAPER_LOSSES,
) -> list[Run]:
    """Table 1 of the independence paper: two tasks, three models and two losses, for each seed."""
    tasks = map(Program, PAPER_TASKS)
    configs = grid(tasks, seeds, epochs=epochs, lr=lr, models=models, losses=losses)
    return sweep(
        configs, out, jobs=jobs, device=device, stack=stack, cluster=cluster, progress=progress
    )


def grid(
    programs: Iterable[Program],
    seeds: int,
    *,
    epochs: int = Config.epochs,
    lr: float = Config.lr,
    models: Sequence[Any] = PAPER_MODELS,
    losses: Sequence[Any] = PAPER_LOSSES,
) -> list[Config]:
    """Each program with each model and loss, which by default are the paper's.

    The order is seed by seed, so that a sweep cut short covers every cell.
    """
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    cells = product(range(seeds), programs, models, losses)
    return [Config(p, model, loss, seed, epochs, lr) for seed, p, model, loss in cells]


def size_grid(
    program: Program, sizes: Iterable[int], seeds: int, steps: int = SIZE_STEPS
) -> list[Config]:
    """The paper's recipe on training sets of each size, for the epochs that come nearest `steps`.

    With the steps held fixed, more data is not also more training.
    """
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    check_whole("the number of steps", steps, 1)
    batches = {n: math.ceil(check_whole("a size", n, 1) / Config.batch_size) for n in sizes}
    return [
        Config(program, seed=seed, epochs=max(1, round(steps / batches[size])), size=size)
        for seed, size in product(range(seeds), batches)
    ]


def recorded(name: str = "table1", **where: object) -> list[Run]:
    """Runs that ship with the project, selected as in `load_runs`."""
    check_choice("recording", name, RECORDINGS)
    runs = load_runs(data_folder() / "results" / name, **where)
    if name in STUDIES and not STUDIES[name].needs_data:
        order = {config: place for place, config in enumerate(study(name))}
        runs.sort(key=lambda run: order.get(run.config, len(order)))
    return runs
