"""What the vision and language data sets, and a user's table, share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import product
from typing import Any, Self

import torch
from torch import Tensor, nn

from nesy.errors import NesyError
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.run import Group
from nesy.tables.sides import TEST as TEST
from nesy.tables.sides import TRAIN
from nesy.tables.sides import VALIDATION as VALIDATION

POOL = TRAIN

SMALL_POOL = 20_000
"""The small recipe holds its pool in memory, and takes a random sample of a larger one."""


@dataclass(frozen=True, eq=False)
class Grouped:
    """Labelled items in three splits. By the spurious rule, only the class `cued` has the cue."""

    description: str
    checksum: str | None
    items: Sequence[Any]
    labels: Tensor
    cues: Tensor
    splits: Tensor
    _: KW_ONLY
    classes: tuple[str, ...]
    cue: str
    cue_values: tuple[bool | str, ...] = (False, True)
    cue_columns: tuple[str, ...] = ()
    """For a table, the column of each of those values."""
    clusters: Tensor | None = None
    """A number that the items of one unit share, as do copies."""
    cued: int = 1
    library: str = "timm"
    """What loads its pretrained networks."""
    notes: tuple[str, ...] = ()

    @property
    def groups(self) -> Tensor:
        """Each item's group, which is a pair of a class and a value of the cue."""
        return len(self.cue_values) * self.labels + self.cues

    @property
    def memberships(self) -> Tensor:
        """Every group that each item is in, shape (items, cues)."""
        return self.groups[:, None]

    @property
    def names(self) -> list[str]:
        """The name of each group."""
        return [f"{name} {has} {self.cue}" for name in self.classes for has in ("without", "with")]

    @property
    def breaking(self) -> list[bool]:
        """For each group, whether it breaks the spurious rule."""
        return [has and y != self.cued for y in range(len(self.classes)) for has in (False, True)]

    def indices(self, split: int) -> Tensor:
        return (self.splits == split).nonzero().flatten()

    def count(self, indices: Tensor) -> list[int]:
        """How many of these items each group has."""
        return self.groups[indices].bincount(minlength=len(self.names)).tolist()

    def members(self, indices: Tensor) -> list[int]:
        """`count`, where an item counts once for each cue."""
        return self.memberships[indices].flatten().bincount(minlength=len(self.names)).tolist()

    def tally(self, trained: Tensor, answers: Tensor, split: int = TEST) -> tuple[Group, ...]:
        """Each group's counts, from the items `trained` on and a class for each item of `split`."""
        tested = self.indices(split)
        parts = (self.indices(POOL), trained, tested, tested[answers == self.labels[tested]])
        counts = zip(self.breaking, *map(self.members, parts), self.names, strict=True)
        columns = self.cue_columns or (self.cue,) * len(self.cue_values)
        cells = product(self.classes, zip(self.cue_values, columns, strict=True))
        return tuple(
            replace(Group(label, cue, *row), column=column, units=units)
            for (label, (cue, column)), row, units in zip(
                cells, counts, self._units(tested), strict=True
            )
        )

    def _units(self, tested: Tensor) -> list[int | None]:
        """How many independent examples each group is worth: Kish's effective sample size."""
        if self.clusters is None:
            return [None] * len(self.names)
        memberships = self.memberships[tested]
        units: list[int | None] = []
        for group in range(len(self.names)):
            sizes = self.clusters[tested][(memberships == group).any(1)].bincount()
            units.append(round(int(sizes.sum()) ** 2 / max(1, int(sizes.square().sum()))))
        return units


@dataclass(frozen=True, eq=False)
class Source(Grouped, ABC):
    """Items that a network can be trained on."""

    @abstractmethod
    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        """Every item, as the recipe's network reads it."""

    @abstractmethod
    def network(self, config: Config, examples: Examples) -> nn.Module:
        """A network for `examples`, yet to be trained on them."""

    def split(self, seed: int) -> Self:
        """The source as one seed sees it. A named task has the same splits for every seed."""
        return self

    def quotas(self, config: Config) -> list[int]:
        """The size of each group in the start: even classes, and the cue on a share of each."""
        size, counts = config.start or config.size, []
        for label, name in enumerate(self.classes):
            members = len(range(label, size, len(self.classes)))
            share = (config.share if label == self.cued else config.counterexamples) or 0
            cued = round(members * share)
            if not members or (0 < share < 1 and cued in (0, members)):
                group = self.names[2 * label + (cued == 0)] if members else name
                raise NesyError(
                    f"a start of {size:,} at a share of {share:g} leaves the group {group!r} "
                    "empty. Start from a larger size, or use a share nearer 0.5."
                )
            counts += [members - cued, cued]
        return counts

    def usable(self, config: Config) -> Self:
        """No more items than fit, and none in the pool that breaks the rule unless it may."""
        most = SMALL_POOL if config.recipe == "small" else len(self.items)
        groups, splits = self.groups.tolist(), self.splits.tolist()
        order = torch.randperm(len(groups), generator=torch.Generator().manual_seed(0))
        barred = [breaks and not config.counterexamples for breaks in self.breaking]
        seen: Counter[tuple[int, int]] = Counter()
        kept = []
        for index in order.tolist():
            in_pool = splits[index] == POOL
            pile = splits[index], 0 if in_pool else groups[index]
            room = seen[pile] < (most if in_pool else config.test_size)
            if room and not (in_pool and barred[groups[index]]):
                seen[pile] += 1
                kept.append(index)
        for split, title in ((VALIDATION, "validation"), (TEST, "test")):
            for group, name in enumerate(self.names):
                if not seen[split, group]:
                    raise NesyError(
                        f"the group {name!r} is empty in the {title} split of {self.description}, "
                        "so the worst group cannot be measured. Use data with more such examples."
                    )
        kept.sort()
        return replace(
            self,
            items=[self.items[index] for index in kept],
            labels=self.labels[kept],
            cues=self.cues[kept],
            splits=self.splits[kept],
        )
