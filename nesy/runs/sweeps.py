"""Many runs on many cores or machines, resumable."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from itertools import chain
from signal import SIG_IGN, SIGINT, signal
from typing import TypeVar

import torch
from joblib import Parallel, cpu_count, delayed
from tqdm.auto import tqdm

from nesy.errors import check_whole
from nesy.logic.garbage_collection import collect_rarely
from nesy.runs.cluster import on_cluster
from nesy.runs.store import R, Store

C = TypeVar("C", bound=Hashable)

MOST_SEEDS = 10_000
# Each process holds its own context on a GPU, and more of them would only queue.
_GPU_JOBS = 4


def default_jobs(device: torch.device) -> int:
    """How many small runs to train at once on `device`."""
    cores: int = cpu_count()
    return cores if device.type == "cpu" else min(cores, _GPU_JOBS)


def run_groups(
    configs: Sequence[C],
    execute: Callable[[tuple[C, ...]], list[R]],
    store: Store[R] | None,
    *,
    group: Callable[[list[C]], Iterable[tuple[C, ...]]] = zip,
    jobs: int,
    cluster: str | None,
    progress: bool,
) -> list[R]:
    """A record for each config, in order. Only configs with none in `store` are executed.

    `group` splits those into the ones that run together. Workers, on local cores or on the Dask
    `cluster`, hand their records back, and the caller stores each as soon as it arrives.
    """
    jobs = check_whole("the number of jobs", jobs, 1)
    with nullcontext() if store is None else store.prepared():
        done = {record.config: record for record in (store.load() if store else ())}
        wanted = dict.fromkeys(configs)
        if missing := [config for config in wanted if config not in done]:
            results = _results(execute, list(group(missing)), jobs, cluster, progress)
            records, found = chain.from_iterable(results), len(wanted) - len(missing)
            bar = tqdm(records, total=len(wanted), initial=found, unit="run", disable=not progress)
            for record in bar:
                if store is not None:
                    store.save(record)
                done[record.config] = record
    return [done[config] for config in configs]


def _results(
    execute: Callable[[C], list[R]], tasks: list[C], jobs: int, cluster: str | None, progress: bool
) -> Iterator[list[R]]:
    if cluster is not None:
        return on_cluster(cluster, execute, tasks, progress)
    pool = Parallel(min(jobs, len(tasks)), return_as="generator_unordered", batch_size=1)
    with _without_ctrl_c():
        found: Iterator[list[R]] = pool(delayed(_work)(execute, t, os.getpid()) for t in tasks)
    return found


@contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """Workers that start here ignore Ctrl-C, and so print no traceback. The caller stops them."""
    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread handles signals.
            stack.callback(signal, SIGINT, signal(SIGINT, SIG_IGN))
        yield


def _work(execute: Callable[[C], list[R]], task: C, caller: int) -> list[R]:
    if os.getpid() != caller:
        _start_worker(os.getppid())
    return execute(task)


@cache
def _start_worker(parent: int) -> None:
    collect_rarely()

    def watch() -> None:
        """A killed caller cannot stop its workers, so each one watches for that itself."""
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
