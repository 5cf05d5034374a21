"""What the vision and language data sets share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from nesy.logic import NesyError
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config

POOL, VALIDATION, TEST = 0, 1, 2

SMALL_POOL = 20_000
"""The small recipe holds its pool in memory, and takes a random sample of a larger one."""


@dataclass(frozen=True, eq=False)
class Source(ABC):
    """Labelled items in three splits. In training, only the class `cued` ever has the cue."""

    classes: ClassVar[tuple[str, ...]]
    cued: ClassVar[int]
    cue: ClassVar[str]

    description: str
    checksum: str | None
    items: Sequence[Any]
    labels: Tensor
    cues: Tensor
    splits: Tensor

    @abstractmethod
    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        """Every item, as the recipe's network reads it."""

    @abstractmethod
    def network(self, config: Config, examples: Examples) -> nn.Module:
        """A network for `examples`, yet to be trained on them."""

    @property
    def groups(self) -> Tensor:
        """Each item's group: twice its class, plus one if it has the cue."""
        return 2 * self.labels + self.cues

    @property
    def names(self) -> list[str]:
        """The name of each group."""
        return [f"{name} {has} {self.cue}" for name in self.classes for has in ("without", "with")]

    def indices(self, split: int) -> Tensor:
        return (self.splits == split).nonzero().flatten()

    def count(self, indices: Tensor) -> list[int]:
        """How many of these items each group has."""
        return self.groups[indices].bincount(minlength=2 * len(self.classes)).tolist()

    def quotas(self, size: int, share: float) -> list[int]:
        """The size of each group in a set with even classes and the cue on `share` of one."""
        counts = []
        for label, name in enumerate(self.classes):
            members = len(range(label, size, len(self.classes)))
            cued = round(members * share) if label == self.cued else 0
            empty = label == self.cued and 0 < share < 1 and cued in (0, members)
            if empty or not members:
                group = self.names[2 * label + (cued == 0)] if members else name
                raise NesyError(
                    f"a start of {size:,} at a share of {share:g} leaves the group {group!r} "
                    "empty. Start from a larger size, or use a share nearer 0.5."
                )
            counts += [members - cued, cued]
        return counts

    def usable(self, config: Config) -> Self:
        """The items that a run may use: no pool item that breaks the rule, and no more than fit."""
        most = SMALL_POOL if config.recipe == "small" else len(self.items)
        groups, splits = self.groups.tolist(), self.splits.tolist()
        order = torch.randperm(len(groups), generator=torch.Generator().manual_seed(0))
        breaks = (self.cues & (self.labels != self.cued)).tolist()
        seen: Counter[tuple[int, int]] = Counter()
        kept = []
        for index in order.tolist():
            in_pool = splits[index] == POOL
            pile = splits[index], 0 if in_pool else groups[index]
            if seen[pile] < (most if in_pool else config.test_size) and not in_pool & breaks[index]:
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
