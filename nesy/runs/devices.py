"""Where and how a run computes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from nesy.errors import NesyError, check_choice


def choose_device(name: str) -> torch.device:
    """The device called `name`. `auto` takes a GPU when there is one."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    check_choice("device", name, ["auto", *present])
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present())
    elif not present[name]():
        raise NesyError(f"PyTorch finds no {name} device on this machine. Use 'cpu' or 'auto'.")
    return torch.device(name)


def sweep_device(name: str, cluster: str | None) -> torch.device:
    """The caller's device in a sweep. On a cluster each worker finds the device `name` itself."""
    if cluster is None:
        return choose_device(name)
    check_choice("device", name, ("auto", "cuda", "mps", "cpu"))
    return torch.device("cpu")


@contextmanager
def repeatable(seed: int, device: torch.device, threads: int = 1) -> Iterator[None]:
    """Seed PyTorch and hold it to `threads`, then give the caller's state back.

    The order of a sum depends on the number of threads. With one, a run's figures are the same
    alone and in a sweep, however many cores there are. A GPU's sums have no fixed order, so there
    a seed fixes the data, the first weights and the batches, and not the last digits of a result.
    """
    before = torch.get_num_threads()
    with torch.random.fork_rng([]), _seeded_accelerator(seed, device):
        torch.default_generator.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Round numbers under 1e-38 to zero, and then give the caller's setting back.

    Once a network fits its data, many gradients are that small. They cannot move a weight, but
    a CPU takes several times as long over them.
    """
    already = sys.float_info.min / 2 == 0  # PyTorch has no way to read the setting.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already)


@contextmanager
def _seeded_accelerator(seed: int, device: torch.device) -> Iterator[None]:
    backend: Any = {"cuda": torch.cuda, "mps": torch.mps}.get(device.type)
    with ExitStack() as stack:
        if backend is not None:
            stack.callback(backend.set_rng_state, backend.get_rng_state())
            backend.manual_seed(seed)
        yield
