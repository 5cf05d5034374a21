"""Where and how a run computes."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from nesy.errors import NesyError, check_choice

DEVICES = ("auto", "cuda", "mps", "cpu")


def choose_device(name: str) -> torch.device:
    """The device called `name`. `auto` takes a GPU when there is one."""
    check_choice("device", name, DEVICES)
    kinds = DEVICES[1:] if name == "auto" else [name]
    for kind in kinds:
        if getattr(torch, kind).is_available():
            return torch.device(kind)
    raise NesyError(f"PyTorch finds no {name} device on this machine. Use 'cpu' or 'auto'.")


@contextmanager
def repeatable(seed: int, device: torch.device, threads: int = 1) -> Iterator[None]:
    """Seed PyTorch and hold it to `threads`, then give the caller's state back.

    The order of a sum depends on the number of threads. With one, a run's figures are the same
    alone and in a sweep, however many cores there are. A GPU's sums have no fixed order, so there
    a seed fixes the data, the first weights and the batches, and not the last digits of a result.
    """
    with torch.random.fork_rng([]), ExitStack() as stack:
        if device.type in ("cuda", "mps"):
            backend = getattr(torch, device.type)
            stack.callback(backend.set_rng_state, backend.get_rng_state())
            backend.manual_seed(seed)
        torch.default_generator.manual_seed(seed)
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        yield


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
