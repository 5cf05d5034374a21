"""Sweeps of runs, the paper's among them, and reading them back."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import torch
from joblib import cpu_count

from nesy.datasets import data_folder
from nesy.logic import NesyError, Program
from nesy.logic.errors import check_choice, check_whole
from nesy.runs import Store, choose_device, run_missing
from nesy.runs.files import write_csv
from nesy.training.config import Config
from nesy.training.loop import fit
from nesy.training.run import Run

if TYPE_CHECKING:
    from pandas import DataFrame

Folder = str | os.PathLike[str]

PAPER_TASKS = ("traffic-lights", "xor")
PAPER_MODELS = ("independent", "joint", "autoregressive")
PAPER_LOSSES = ("semantic", "uniform-kl")
PAPER_SEEDS = 20

MOST_SEEDS = 10_000
# Each process holds its own context on a GPU, and more of them would only queue.
_GPU_JOBS = 4


def sweep(
    configs: Iterable[Config],
    out: Folder | None = None,
    *,
    jobs: int | None = None,
    device: str = "auto",
    progress: bool = True,
) -> list[Run]:
    """Train every config, one per core, and return the runs in order.

    With `out`, each run is recorded there as it ends, runs already there are not repeated, and
    `runs.csv` lists this sweep's runs once all have ended.
    """
    configs, target = list(configs), choose_device(device)
    if any(config.encoder != Config.encoder for config in configs):
        raise NesyError("a sweep trains LeNet: pass an encoder of your own to nesy.train")
    if jobs is None and target.type != "cpu":
        jobs = min(cpu_count(), _GPU_JOBS)
    store = None if out is None else Store(out, Run)
    found = run_missing(configs, partial(_record, target), store, jobs=jobs, progress=progress)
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
    progress: bool = True,
) -> list[Run]:
    """Table 1 of the independence paper: two tasks, three models and two losses, for each seed."""
    configs = grid(map(Program, PAPER_TASKS), seeds, epochs=epochs, lr=lr)
    return sweep(configs, out, jobs=jobs, device=device, progress=progress)


def grid(
    programs: Iterable[Program], seeds: int, *, epochs: int = Config.epochs, lr: float = Config.lr
) -> list[Config]:
    """Each program with the paper's three models and two losses.

    The order is seed by seed, so that a sweep cut short covers every cell.
    """
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    cells = product(range(seeds), programs, PAPER_MODELS, PAPER_LOSSES)
    return [Config(p, model, loss, seed, epochs, lr) for seed, p, model, loss in cells]


def load_runs(folder: Folder, **where: object) -> list[Run]:
    """The runs recorded in `folder`. Keywords select by a column of runs.csv: `task="xor"`."""
    runs = Store(folder, Run).load()
    if not runs:
        raise NesyError(f"there are no records in {folder}")
    for column, wanted in where.items():
        check_choice("column", column, runs[0].summary())
        found = {str(run.summary()[column]): None for run in runs}
        runs = [run for run in runs if run.summary()[column] == wanted]
        if not runs:
            raise NesyError(f"no run has {column}={wanted!r}. There are: {', '.join(found)}.")
    return sorted(runs, key=lambda run: run.config.seed)


def recorded(name: str = "table1", **where: object) -> list[Run]:
    """Runs that ship with the project, selected as in `load_runs`."""
    results = data_folder() / "results"
    check_choice("recording", name, sorted(path.parent.name for path in results.glob("*/records")))
    return load_runs(results / name, **where)


def to_frame(runs: Iterable[Run]) -> DataFrame:
    """The runs as a pandas table, with the columns of runs.csv."""
    from pandas import DataFrame

    return DataFrame([run.summary() for run in runs])


def _record(device: torch.device, config: Config) -> Run:
    return replace(fit(config, device), model=None)
