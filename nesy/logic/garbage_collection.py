"""Python's search for reference cycles, which costs much where objects are many and cycles few."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 50_000
"""New objects between collections. Python's own figure is 700, or 2,000 from version 3.13."""


@contextmanager
def without_collection() -> Iterator[None]:
    """For diagrams and searches, whose millions of small tuples it would visit again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def collect_rarely() -> None:
    """Save the seconds that go on PyTorch's modules, as they load and as the process ends.

    This lasts, so it is for our own processes and never for a program that imports us.
    """
    gc.set_threshold(_RARELY)
    atexit.register(gc.freeze)
