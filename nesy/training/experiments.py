"""Sweeps of runs, the paper's among them, and reading them back."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from nesy.datasets import data_folder
from nesy.logic import NesyError, Program
from nesy.logic.errors import check_choice, check_whole
from nesy.runs import Store, choose_device
from nesy.runs.devices import sweep_device
from nesy.runs.files import Folder, write_csv
from nesy.runs.store import Record
from nesy.runs.sweeps import MOST_SEEDS, default_jobs, run_groups
from nesy.training.config import Config
from nesy.training.loop import fit
from nesy.training.run import Run
from nesy.training.stacked import GPU_STACK, fit_stacked, stacks
from nesy.training.studies import STUDIES, study

if TYPE_CHECKING:
    from pandas import DataFrame

PAPER_TASKS = ("traffic-lights", "xor")
PAPER_MODELS = ("independent", "joint", "autoregressive")
PAPER_LOSSES = ("semantic", "uniform-kl")
PAPER_SEEDS = 20
SIZE_STEPS = 512
RECORDINGS = ("table1", "atlas", "sizes", *STUDIES)


def sweep(
    configs: Iterable[Config],
    out: Folder | None = None,
    *,
    jobs: int | None = None,
    device: str = "auto",
    stack: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> list[Run]:
    """Train every config, one per core or on the Dask `cluster`, and return the runs in order.

    Up to `stack` seeds of a config train as one batch: by default 20 on CUDA, and otherwise 1.

    With `out`, each run is recorded there as it ends, runs already there are not repeated, and
    `runs.csv` lists this sweep's runs once all have ended.
    """
    configs, target = list(configs), sweep_device(device, cluster)
    if any(config.encoder != Config.encoder for config in configs):
        raise NesyError("a sweep trains LeNet: pass an encoder of your own to nesy.train")
    if any(config.data is not None for config in configs):
        raise NesyError("a sweep trains on MNIST: pass data of your own to nesy.train")
    jobs = default_jobs(target) if jobs is None else jobs
    store = None if out is None else Store(out, Run)
    if stack is None:
        stack = GPU_STACK if "cuda" in (device, target.type) else 1
    group = partial(stacks, most=check_whole("the stack", stack, 1))
    where: dict[str, Any] = {"jobs": jobs, "cluster": cluster, "progress": progress}
    found = run_groups(configs, partial(_records, device), store, group=group, **where)
    # An equal program may have been recorded under another spelling.
    runs = [replace(run, config=config) for run, config in zip(found, configs, strict=True)]
    if store is not None and runs:
        write_csv(store.folder / "runs.csv", [run.summary() for run in runs])
    return runs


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
) -> list[Run]:
    """Table 1 of the independence paper: two tasks, three models and two losses, for each seed."""
    configs = grid(map(Program, PAPER_TASKS), seeds, epochs=epochs, lr=lr)
    return sweep(
        configs, out, jobs=jobs, device=device, stack=stack, cluster=cluster, progress=progress
    )


def grid(
    programs: Iterable[Program], seeds: int, *, epochs: int = Config.epochs, lr: float = Config.lr
) -> list[Config]:
    """Each program with the paper's three models and two losses.

    The order is seed by seed, so that a sweep cut short covers every cell.
    """
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    cells = product(range(seeds), programs, PAPER_MODELS, PAPER_LOSSES)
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


def load_runs(folder: Folder, **where: object) -> list[Run]:
    """The runs recorded in `folder`. Keywords select by a column of runs.csv: `task="xor"`."""
    return sorted(Store(folder, Run).select(where), key=lambda run: run.config.seed)


def recorded(name: str = "table1", **where: object) -> list[Run]:
    """Runs that ship with the project, selected as in `load_runs`."""
    check_choice("recording", name, RECORDINGS)
    runs = load_runs(data_folder() / "results" / name, **where)
    if name in STUDIES:
        order = {config: place for place, config in enumerate(study(name))}
        runs.sort(key=lambda run: order.get(run.config, len(order)))
    return runs


def to_frame(runs: Iterable[Record]) -> DataFrame:
    """The runs as a pandas table, with the columns of runs.csv."""
    from pandas import DataFrame

    return DataFrame([run.summary() for run in runs])


def _records(device: str, configs: tuple[Config, ...]) -> list[Run]:
    if len(configs) > 1:
        return fit_stacked(configs, choose_device(device))
    return [replace(fit(configs[0], choose_device(device)), model=None, data=None)]
