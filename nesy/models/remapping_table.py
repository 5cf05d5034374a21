"""A program's remappings as one tensor, and what a model's predictions say about them."""

from __future__ import annotations

import math
import random
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor

from nesy import logic
from nesy.distributions.circuit import circuit
from nesy.distributions.grouped import Grouping
from nesy.errors import LimitError, check_whole
from nesy.logic import Program
from nesy.logic.diagrams.support import SeenValues
from nesy.logic.layout import blocks_and_kinds
from nesy.settings import settled_family

if TYPE_CHECKING:
    from nesy.logic.analysis.remappings import RemappingSet, ValueRemapping

MOST = 256
"""Remappings in a mixture. Where a program has more, they are sampled."""

DRAWS = 4
"""Remappings that a sample needs for each value of an input, or some would never be drawn."""

USED = 0.1
"""A value is in use if it is read at least this share as often as an even split would give."""

KEPT = 0.95
"""The share of a merged model's labels that a remapping must keep, to be of use."""


@dataclass(frozen=True, eq=False)
class RemappingTable:
    """`maps[r, i, v]` is what remapping r makes of the value v of concept i. Row 0 is identity."""

    program: Program
    family: str
    maps: Tensor
    complete: bool
    """False for a sample."""
    grouping: Grouping | None = None
    """Where an input carries several concepts, `program` has one concept for each input."""

    @classmethod
    def of(
        cls,
        program: Program,
        family: str,
        most: int = MOST,
        seed: int = 0,
        labelled: Tensor | None = None,
    ) -> RemappingTable:
        """Every remapping, or the identity and uniform draws, to make `most` in all.

        Each keeps the values of the `labelled` worlds in place. In those, -1 has no label.
        """
        family, grouping = settled_family(program, family), grouping_of(program)
        check_whole("the number of remappings", most, 1)
        if grouping:
            check_mixable(program, most)
            program, family = grouping.program, "separate" if family == "separate" else "typed"
            labelled = None if labelled is None else grouping.pack(labelled)
        rows = [] if labelled is None else labelled.tolist()
        values = {(program.names[i], v) for row in rows for i, v in enumerate(row) if v >= 0}
        found = logic.analyse(program, family, count_only=True).found
        return replace(cls.of_found(program, found, most, seed, values), grouping=grouping)

    @classmethod
    def of_found(
        cls,
        program: Program,
        found: RemappingSet,
        most: int = MOST,
        seed: int = 0,
        labelled: Collection[tuple[str, int]] = (),
    ) -> RemappingTable:
        """`of`, from an analysis that is made already. `labelled` has names and values."""
        with found.clock.allow():
            count, at = found.keeping(found.pins(labelled)) if labelled else (found.count, found.at)
            if count > most:
                rng = random.Random(seed)
                others = [at(rng.randrange(count)) for _ in range(most - 1)]
            else:
                others = [r for r in map(at, range(count)) if not r.is_identity]
        values = max(program.sizes)
        maps = [
            [[*row, *range(len(row), values)] for row in cast("ValueRemapping", remapping).maps]
            for remapping in (next(iter(found)), *others)
        ]
        # The analysis may list the concepts in another order.
        places = [found.program.names.index(name) for name in program.names]
        complete = found.exact and count <= most
        return cls(program, found.family, torch.tensor(maps)[:, places], complete)

    @cached_property
    def merging(self) -> Tensor:
        """Whether each remapping sends two seen values to one, shape (remappings,)."""
        images = torch.zeros_like(self.maps).scatter_add(
            2, self.maps, self._seen.long().expand_as(self.maps)
        )
        return self._count(images > 0).sum(1) < self._count(self._seen[None]).sum()

    def merged(self, predicted: Tensor) -> tuple[str, ...]:
        """The concepts whose `predicted`, of shape (examples, concepts), use too few values.

        The concepts of one network are pooled, so it is all of them or none. A few examples
        are no evidence.
        """
        if len(predicted) < 2 * self.maps.shape[2] / USED:
            return ()
        shares = torch.nn.functional.one_hot(predicted, self.maps.shape[2]).double().mean(0)
        used = shares >= USED / self._seen.sum(1, keepdim=True)
        fewer = (self._count(used[None]) < self._count(self._seen[None]))[0] & self.merging.any()
        return self._read_by(fewer)

    @property
    def incomplete(self) -> tuple[str, ...]:
        """The concepts whose network has some value that the support never shows."""
        every = torch.arange(self.maps.shape[2]) < torch.tensor(self.program.sizes)[:, None]
        return self._read_by((self._count(self._seen[None]) < self._count(every[None]))[0])

    def undoing(self, predicted: Tensor) -> Tensor:
        """The inverse of the remapping under which most `predicted` come from seen worlds.

        Only remappings that merge nothing have one. Returns shape (concepts, values).
        """
        seen_as = circuit(self.program, predicted).is_seen
        inverses = [self._inverse(maps) for maps in self.maps[~self.merging]]
        return max(inverses, key=lambda inverse: int(seen_as(apply(inverse, predicted)).sum()))

    def keeping_labels(self, predicted: Tensor) -> RemappingTable:
        """Those that keep the labels of `predicted`, which may lie outside the support."""
        labels_of = circuit(self.program.outcomes, predicted).labels_of
        labels = labels_of(predicted)
        kept = [(labels_of(apply(maps, predicted)) == labels).double().mean() for maps in self.maps]
        return replace(self, maps=self.maps[torch.stack(kept) >= KEPT])

    @cached_property
    def _seen(self) -> Tensor:
        seen = torch.zeros(self.maps.shape[1:], dtype=torch.bool)
        for concept, values in enumerate(SeenValues(self.program.support).values):
            seen[concept, values] = True
        return seen

    @cached_property
    def _readers(self) -> Tensor:
        """Whether each network reads each concept, shape (networks, concepts)."""
        kinds = list(blocks_and_kinds(self.program, self.family).values())
        return torch.tensor([[kind == own for kind in kinds] for own in dict.fromkeys(kinds)])

    def _read_by(self, networks: Tensor) -> tuple[str, ...]:
        """The concepts of the flagged networks."""
        flags = networks[self._readers.long().argmax(0)].tolist()
        return tuple(name for name, flag in zip(self.program.names, flags, strict=True) if flag)

    def _count(self, flags: Tensor) -> Tensor:
        """The flagged values of each network: (n, concepts, values) to (n, networks)."""
        return torch.stack([flags[:, read].any(1).sum(1) for read in self._readers], 1)

    def _inverse(self, maps: Tensor) -> Tensor:
        """Values that no seen value becomes go, in order, to those that are left."""
        inverse = self.maps[0].clone()
        for concept, size in enumerate(self.program.sizes):
            known = self._seen[self._readers[self._readers[:, concept]][0]].any(0)
            back = {int(maps[concept, v]): v for v in range(size) if known[v]}
            spare = (v for v in range(size) if v not in back.values())
            inverse[concept, :size] = torch.tensor(
                [back[v] if v in back else next(spare) for v in range(size)]
            )
        return inverse


def grouping_of(program: Program) -> Grouping | None:
    return Grouping(program) if program.has_scenes else None


def check_mixable(program: Program, most: int = MOST) -> None:
    """Refuse an input that has too many values for a sample of remappings to cover."""
    for name, block in program.inputs.items():
        if block[1:] and DRAWS * (count := math.prod(program.sizes[i] for i in block)) > most:
            raise LimitError(
                f"the input {name} can show {count:,} combinations of values, and a sample of "
                f"{most:,} remappings is too small to cover them. The model diffusion can hedge "
                "over them all, and so can autoregressive with the loss uniform-kl."
            )


def apply(maps: Tensor, worlds: Tensor) -> Tensor:
    """One remapping, (concepts, values), of `worlds`, (examples, concepts)."""
    return maps[torch.arange(len(maps)), worlds]
