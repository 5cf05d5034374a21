"""What the vision and language data sets, and a user's table, share."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor, nn

from nesy.errors import NesyError
from nesy.models.lenet import FEATURES, LeNetEncoder, classifier
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.pretrained import ImageClassifier, TextClassifier
from nesy.starvation.spurious_cues.grouped import Grouped
from nesy.tables.sides import TEST as TEST
from nesy.tables.sides import TRAIN
from nesy.tables.sides import VALIDATION as VALIDATION

POOL = TRAIN

SMALL_POOL = 20_000
"""The small recipe holds its pool in memory, and takes a random sample of a larger one."""


@dataclass(frozen=True, eq=False)
class Source(Grouped[Tensor], ABC):
    """Items that a network can be trained on."""

    def indices(self, split: int) -> Tensor:
        return (self.splits == split).nonzero().flatten()

    @abstractmethod
    def encode(self, config: Config, device: torch.device, progress: bool) -> Examples:
        """Every item, as the recipe's network reads it."""

    def network(self, config: Config, examples: Examples) -> nn.Module:
        """A network for `examples`, yet to be trained on them."""
        if config.recipe == "small":
            return self.small_network(config, examples)
        kind = TextClassifier if self.library == "transformers" else ImageClassifier
        return kind(str(config.weights), len(self.classes))

    def small_network(self, config: Config, examples: Examples) -> nn.Module:
        """That of the small recipe, which is LeNet unless the task has its own."""
        return nn.Sequential(LeNetEncoder(), classifier(FEATURES, len(self.classes)))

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
