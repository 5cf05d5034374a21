"""Running a sweep's tasks on a Dask cluster."""

import logging
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from importlib.metadata import version
from typing import Any, TypeVar

from nesy.errors import NesyError

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 4

# A run seeds PyTorch's one global generator, so a worker with several threads takes them in turn.
_one_at_a_time = threading.Lock()


def on_cluster(
    address: str, execute: Callable[[T], R], tasks: Sequence[T], progress: bool
) -> Iterator[R]:
    """The result of each task, once, as it ends. Dask gives a lost worker's tasks to another."""
    with _connected(address) as client:
        from distributed import KilledWorker, as_completed

        if progress and not client.scheduler_info()["workers"]:
            print(f"{address} has no workers yet. Waiting for one.", file=sys.stderr)
        with warnings.catch_warnings():
            # `execute` may hold data. As a task it is sent once, and outlives any one worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_received, [execute], pure=False)
        ours = version("nesy-shortcuts")
        futures = [client.submit(_work, shared, task, ours, pure=False) for task in tasks]
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
                future.release()
        except KilledWorker:
            raise NesyError(
                "one run has ended several workers in a row, perhaps for want of memory. "
                "Finished runs are kept: run the command again to resume."
            ) from None
        except (CancelledError, OSError):
            raise NesyError(
                f"the cluster at {address} was lost. Finished runs are kept: run the "
                "command again to resume."
            ) from None


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise NesyError("a cluster needs Dask: pip install 'nesy-shortcuts[cluster]'") from None
    advice = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
    # With no address, Dask would start a cluster of its own.
    if not isinstance(address, str) or not address.strip():
        raise NesyError(f"the cluster's address is {address!r}. {advice}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError):
        raise NesyError(f"cannot reach a Dask scheduler at {address}. {advice}") from None
    # Dask logs a traceback for a lost connection, which the caller reports in its own words.
    with silence_logging_cmgr(logging.CRITICAL), closing(client):
        yield client


def _received(execute: list[Callable[[T], R]]) -> Callable[[T], R]:
    return execute[0]


def _work(execute: Callable[[T], R], task: T, wanted: str) -> R:
    if (found := version("nesy-shortcuts")) != wanted:
        raise NesyError(f"a worker has nesy-shortcuts {found}, and the caller has {wanted}")
    with _one_at_a_time:
        return execute(task)
