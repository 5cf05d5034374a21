"""Inputs that are too many to hold in memory, and are read as they are needed."""

from __future__ import annotations

import hashlib
import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import joblib
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

_CPU = torch.device("cpu")


@dataclass(frozen=True, eq=False)
class Streamed(Dataset[Tensor]):
    """Stands in for a tensor of inputs. Index it with a tensor or a list of indices."""

    read: Callable[[list[int]], Tensor]
    shape: torch.Size
    digests: Tensor
    """Equal inputs have equal rows here."""
    device: torch.device = _CPU

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, indices: Tensor | list[int]) -> Tensor:
        indices = torch.as_tensor(indices)
        inputs = self.read(indices.flatten().tolist())
        return inputs.view(*indices.shape, *self.shape[1:]).to(self.device)

    def to(self, device: torch.device) -> Streamed:
        """The same inputs, delivered to `device`."""
        return replace(self, device=device)

    def batches(self, indices: Sequence[Tensor]) -> Iterator[Tensor]:
        """Each of `indices` in turn, read ahead on other cores."""
        loader = read_ahead(self.to(_CPU), indices, min(4, joblib.cpu_count() - 1))
        return (batch.to(self.device) for batch in loader)


def read_ahead(dataset: Any, batches: Iterable[Tensor], workers: int) -> DataLoader[Any]:
    """`dataset` at each batch of indices, read by so many other processes where those can start."""
    # Without fork, a worker would run the user's whole script again.
    forks = multiprocessing.get_all_start_methods()[0] == "fork"
    if not forks or multiprocessing.current_process().daemon:
        workers = 0
    return DataLoader(
        dataset,
        batch_size=None,
        sampler=batches,
        num_workers=workers,
        # In a sweep's worker the default is joblib's kind of process, which cannot load batches.
        multiprocessing_context="fork" if workers else None,
        # Its own, so that a run is the same as with the inputs in memory.
        generator=torch.Generator(),
    )


Pool = Tensor | Streamed
"""Every input of a data set, along the first dimension."""


def select(pool: Pool, indices: Tensor) -> Tensor:
    """`pool[indices]`, by the quickest way."""
    if isinstance(pool, Streamed):
        return pool[indices]
    return pool.index_select(0, indices.flatten()).view(*indices.shape, *pool.shape[1:])


def digest(numbers: Any) -> bytes:
    """Of a contiguous array."""
    return hashlib.blake2b(numbers, digest_size=16).digest()


def digests(inputs: Tensor) -> Iterator[bytes]:
    return map(digest, inputs.reshape(len(inputs), -1).contiguous().view(torch.uint8).numpy())


def as_rows(found: Sequence[bytes]) -> Tensor:
    """Digests, for a `Streamed`."""
    return torch.frombuffer(bytearray().join(found), dtype=torch.uint8).view(len(found), -1)


def first_copies(pool: Pool) -> Tensor:
    """For each entry of `pool`, the index of the first that equals it."""
    firsts: dict[bytes, int] = {}
    found = digests(pool.digests if isinstance(pool, Streamed) else pool)
    return torch.tensor([firsts.setdefault(key, index) for index, key in enumerate(found)])
