"""Refusing work that will not fit in memory, before it starts."""

import psutil

from nesy.errors import LimitError


def check_memory(needed: float, what: str, advice: str) -> None:
    """Refuse `what` if it needs more bytes than are free."""
    if needed > (free := psutil.virtual_memory().available):
        raise LimitError(
            f"{what} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            f"{advice}"
        )
