"""The circuit that suits a program, made once for each device and precision."""

from functools import lru_cache

import torch
from torch import Tensor

from nesy.distributions.exact import Circuit
from nesy.distributions.noisy import NoisyCircuit
from nesy.distributions.parts import PartsCircuit
from nesy.logic import Program


def circuit(program: Program, like: Tensor) -> Circuit:
    """The circuit of `program` on the device of `like`, and in its precision."""
    return _cached(program, like.device, like.dtype if like.is_floating_point() else torch.float32)


@lru_cache(maxsize=32)
def _cached(program: Program, device: torch.device, dtype: torch.dtype) -> Circuit:
    if program.relation:
        return PartsCircuit(program, device, dtype)
    return (NoisyCircuit if program.noisy else Circuit)(program, device, dtype)
