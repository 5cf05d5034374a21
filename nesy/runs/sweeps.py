"""Many runs on many cores or machines, resumable."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from signal import SIG_IGN, SIGINT, signal
from typing import Any, TypeVar

import torch
from joblib import Parallel, cpu_count, delayed
from tqdm.auto import tqdm

from nesy.errors import check_choice, check_whole
from nesy.logic.garbage_collection import collect_rarely
from nesy.runs.cluster import on_cluster
from nesy.runs.devices import DEVICES, choose_device
from nesy.runs.store import R, Store

C = TypeVar("C", bound=Hashable)

MOST_SEEDS = 10_000
# Each process holds its own context on a GPU, and more of them would only queue.
_GPU_JOBS = 4


@dataclass(frozen=True)
class Workers:
    """Where a sweep runs: in so many `jobs` here, or on the Dask `cluster`."""

    jobs: int | None = None
    device: str = "auto"
    cluster: str | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        check_choice("device", self.device, DEVICES)
        check_whole("the number of jobs", self.count, 1)

    @property
    def own_device(self) -> torch.device:
        """The caller's. On a cluster, each worker finds the `device` for itself."""
        return choose_device(self.device if self.cluster is None else "cpu")

    @property
    def count(self) -> int:
        """How many runs train at once here."""
        usual = cpu_count() if self.own_device.type == "cpu" else min(cpu_count(), _GPU_JOBS)
        return usual if self.jobs is None else self.jobs

    def run(
        self,
        configs: Sequence[C],
        execute: Callable[[tuple[C, ...]], list[R]],
        store: Store[R] | None,
        group: Callable[[list[C]], Iterable[tuple[C, ...]]] = zip,
    ) -> list[R]:
        """A record for each config, in order. Only configs with none in `store` are executed.

        `group` splits those into the ones that run together. Workers hand their records back, and
        the caller stores each as soon as it arrives.
        """
        with nullcontext() if store is None else store.prepared():
            done = {record.config: record for record in (store.load() if store else ())}
            wanted = dict.fromkeys(configs)
            if missing := [config for config in wanted if config not in done]:
                records = chain.from_iterable(self._results(execute, list(group(missing))))
                found = len(wanted) - len(missing)
                bar = partial(tqdm, unit="run", disable=not self.progress)
                for record in bar(records, total=len(wanted), initial=found):
                    if store is not None:
                        store.save(record)
                    done[record.config] = record
        return [done[config] for config in configs]

    def _results(self, execute: Callable[[C], list[R]], tasks: list[C]) -> Any:
        if self.cluster is not None:
            return on_cluster(self.cluster, execute, tasks, self.progress)
        pool = Parallel(min(self.count, len(tasks)), return_as="generator_unordered", batch_size=1)
        with _without_ctrl_c():
            return pool(delayed(_work)(execute, task, os.getpid()) for task in tasks)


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
