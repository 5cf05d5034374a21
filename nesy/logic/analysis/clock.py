"""Time limits for searches."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real

from nesy.errors import LimitError, NesyError
from nesy.logic.garbage_collection import without_collection

# A search recurses once or twice for each concept and value.
_RECURSION = 20_000


class OutOfBudgetError(LimitError):
    """A search ran out of time or room before it had its answer."""


class Clock:
    """Searches call `tick`, which raises once the innermost `allow` has run out."""

    def __init__(self, limit: object) -> None:
        if not isinstance(limit, Real) or not float(limit) > 0:
            raise NesyError(f"the time limit must be a positive number of seconds, not {limit!r}")
        self.limit = float(limit)
        self._deadline = math.inf

    @contextmanager
    def allow(self, share: float = 1) -> Iterator[None]:
        """Give the block this share of the limit, or what an outer block has left if less."""
        outer, depth = self._deadline, sys.getrecursionlimit()
        self._deadline = min(outer, time.monotonic() + share * self.limit)
        sys.setrecursionlimit(max(depth, _RECURSION))
        try:
            with without_collection():
                yield
        except RecursionError:
            raise OutOfBudgetError("the search is past the limit of its depth") from None
        finally:
            self._deadline = outer
            sys.setrecursionlimit(depth)

    @property
    def left(self) -> float:
        """The share of the limit that is left."""
        return min(1, max(0, self._deadline - time.monotonic()) / self.limit)

    def tick(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfBudgetError(f"the search reached its time limit of {self.limit:g} s")
