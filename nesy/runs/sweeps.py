"""Many runs on many cores, resumable."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TypeVar

import torch
from joblib import Parallel, cpu_count, delayed
from tqdm.auto import tqdm

from nesy.logic.errors import check_whole
from nesy.runs.store import R, Store

C = TypeVar("C", bound=Hashable)

MOST_SEEDS = 10_000
# Each process holds its own context on a GPU, and more of them would only queue.
_GPU_JOBS = 4


def default_jobs(device: torch.device) -> int:
    """How many small runs to train at once on `device`."""
    cores: int = cpu_count()
    return cores if device.type == "cpu" else min(cores, _GPU_JOBS)


def run_missing(
    configs: Sequence[C],
    execute: Callable[[C], R],
    store: Store[R] | None,
    *,
    jobs: int | None = None,
    progress: bool = True,
) -> list[R]:
    """A record for each config, in order. Only configs with none in `store` are executed.

    Workers hand their records back, and the caller stores each as soon as it arrives.
    """
    jobs = cpu_count() if jobs is None else jobs
    check_whole("the number of jobs", jobs, 1)
    done: dict[Hashable, R] = {}
    if store is not None:
        store.prepare()
        done = {record.config: record for record in store.load()}
    wanted = dict.fromkeys(configs)
    missing = [config for config in wanted if config not in done]
    if missing:
        pool = Parallel(min(jobs, len(missing)), return_as="generator_unordered", batch_size=1)
        records = pool(delayed(_work)(execute, config, os.getpid()) for config in missing)
        found = len(wanted) - len(missing)
        bar = tqdm(records, total=len(wanted), initial=found, unit="run", disable=not progress)
        for record in bar:
            if store is not None:
                store.save(record)
            done[record.config] = record
    return [done[config] for config in configs]


def _work(execute: Callable[[C], R], config: C, caller: int) -> R:
    if os.getpid() != caller:
        _end_with(os.getppid())
    return execute(config)


@cache
def _end_with(parent: int) -> None:
    """A killed caller cannot stop its workers, so each one watches for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
