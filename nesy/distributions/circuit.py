"""The circuit that suits a program, made once for each device and precision."""

from functools import lru_cache

import torch
from torch import Tensor

from nesy.distributions.exact import Circuit
from nesy.logic import Program


def circuit(program: Program, like: Tensor) -> Circuit:
    """The circuit of `program` on the device of `like`, and in its precision."""
    return _cached(program, like.device, like.dtype if like.is_floating_point() else torch.float32)


@lru_cache(maxsize=32)
def _cached(program: Program, device: torch.device, dtype: torch.dtype) -> Circuit:
    """Only a long or a noisy rule loads the code for its kind."""
    if program.relation:
        from nesy.distributions.parts import PartsCircuit

        return PartsCircuit(program, device, dtype)
    if program.noisy:
        from nesy.distributions.noisy import NoisyCircuit

        return NoisyCircuit(program, device, dtype)
    return Circuit(program, device, dtype)
