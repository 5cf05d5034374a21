"""Inputs of different kinds in one pool. Each is given as a row of numbers, filled out with zeros.

A text's row holds its bytes, so the data does not depend on any encoder's vocabulary.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from nesy.datasets.streamed import Pool, Streamed, as_rows, digest, digests, select
from nesy.datasets.tuples import scaled
from nesy.tables.inputs import Kind

Part = Pool | tuple[str, ...]
"""Inputs of one kind and shape."""


@dataclass(frozen=True)
class Medium:
    """What one input of a program is."""

    kind: Kind
    shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, part: Part | Sequence[str]) -> Medium:
        if isinstance(part, Sequence):
            return cls("texts")
        return cls("features" if len(part.shape) == 2 else "images", (*part.shape[1:],))

    def unpack(self, rows: Tensor) -> Any:
        """Rows of a pool as the texts that they are, or as a tensor of shape (rows, *shape)."""
        if self.kind == "texts":
            return [row.tobytes().rstrip(b"\0").decode() for row in rows.byte().cpu().numpy()]
        return rows[:, : math.prod(self.shape)].reshape(-1, *self.shape)

    def blank(self) -> Any:
        """Two inputs of this kind."""
        return ["a", "b"] if self.kind == "texts" else torch.zeros(2, *self.shape)


@dataclass(frozen=True, eq=False)
class Packed(Streamed):
    """`parts` one after another. Get one from `pack`."""

    parts: tuple[Part, ...] = ()
    part_of: tuple[int, ...] = ()
    """For each input of the program, the part that holds it."""

    @property
    def media(self) -> tuple[Medium, ...]:
        return tuple(Medium.of(self.parts[part]) for part in self.part_of)

    @property
    def starts(self) -> Tensor:
        """For each input, where its part starts."""
        return torch.tensor([0, *accumulate(map(len, self.parts))])[list(self.part_of)]

    def batches(self, indices: Sequence[Tensor]) -> Iterator[Tensor]:
        has_files = any(isinstance(part, Streamed) for part in self.parts)
        return super().batches(indices) if has_files else map(self.__getitem__, indices)

    def sample(self, indices: Tensor) -> list[Any]:
        """For each input, its features in all these examples, or two of its images or texts."""
        found: list[Any] = []
        for own, place in zip((indices.cpu() - self.starts).T, self.part_of, strict=True):
            if isinstance(part := self.parts[place], tuple):
                found.append([part[index] for index in own[:2].tolist()])
            else:
                found.append(scaled(select(part, own if len(part.shape) == 2 else own[:2])))
        return found


def pack(parts: Sequence[Part], part_of: Sequence[int]) -> Packed:
    widths = (
        max(len(text.encode()) for text in part)
        if isinstance(part, tuple)
        else math.prod(part.shape[1:])
        for part in parts
    )
    shape = torch.Size((sum(map(len, parts)), max(widths)))
    # Equal numbers in two parts are still different inputs.
    marked = [digest(b"%d " % n + key) for n, part in enumerate(parts) for key in digests_of(part)]
    rows = _Rows(tuple(parts), shape[1])
    return Packed(rows, shape, as_rows(marked), parts=rows.parts, part_of=tuple(part_of))


def only_part(pool: Pool) -> Part:
    """The images, texts or features of a pool that holds one input."""
    return pool.parts[0] if isinstance(pool, Packed) else pool


def digests_of(part: Part) -> Iterator[bytes]:
    if isinstance(part, tuple):
        return (digest(text.encode()) for text in part)
    return digests(part.digests if isinstance(part, Streamed) else part)


@dataclass(frozen=True)
class _Rows:
    parts: tuple[Part, ...]
    width: int

    def __call__(self, indices: list[int]) -> Tensor:
        starts, rows = [0, *accumulate(map(len, self.parts))], torch.zeros(len(indices), self.width)
        homes = [bisect_right(starts, index) - 1 for index in indices]
        for home in set(homes):
            places = [place for place, own in enumerate(homes) if own == home]
            inside = [indices[place] - starts[home] for place in places]
            if isinstance(part := self.parts[home], tuple):
                found = as_rows([part[i].encode().ljust(self.width, b"\0") for i in inside]).float()
            else:
                found = scaled(select(part, torch.tensor(inside))).flatten(1)
            rows[places, : found.shape[1]] = found
        return rows
