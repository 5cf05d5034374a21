"""Which inputs to label, judged from how a trained model reads them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import zip_longest
from typing import Any, NamedTuple

from torch import Tensor

from nesy.datasets import ImageTuples
from nesy.logic.layout import input_kinds
from nesy.settings import Settings


class Doubt(NamedTuple):
    """One input of one example."""

    row: int
    place: int
    reading: tuple[int, ...]
    """The values that the model reads in it."""
    alike: int
    """The inputs that it stands for: those read the same way, under the same label."""
    is_new: bool
    """Whether it is the first of its reading to be labelled."""


def doubts(
    settings: Settings, examples: ImageTuples, marginals: Tensor, known: Tensor
) -> list[Doubt]:
    """The inputs that are not `known`, with the most useful to label first.

    A model that fits its labels reads the concepts up to a remapping. One label for each reading
    shows what that reading means. A reading may still merge values, and those tend to come under
    different labels, so next comes one for each reading and label. Both go from the commonest down,
    and take the input that the model is surest of. `known` has shape (examples, inputs).
    """
    confidence, values = marginals.max(2)
    labels, images = examples.labels.tolist(), examples.indices.tolist()
    done = set(examples.indices.cpu()[known].tolist())
    groups: dict[tuple[Hashable, tuple[int, ...], int], list[tuple[float, int, int]]]
    groups = defaultdict(list)
    for place, (block, kind) in enumerate(input_kinds(settings.program, settings.family).items()):
        readings, sure = values[:, list(block)].tolist(), confidence[:, list(block)].prod(1)
        for row, (reading, share) in enumerate(zip(readings, sure.tolist(), strict=True)):
            groups[kind, tuple(reading), labels[row]].append((-share, row, place))

    covered = {key for key in groups if any(images[r][p] in done for _, r, p in groups[key])}
    met, piles = {key[:2] for key in covered}, []
    for key in sorted(groups, key=lambda key: (key in covered, -len(groups[key]))):
        group, is_new = sorted(groups[key]), key[:2] not in met
        met.add(key[:2])
        piles.append(
            [
                Doubt(row, place, key[1], len(group), is_new and turn == 0)
                for turn, (_, row, place) in enumerate(group)
            ]
        )
    piles.sort(key=lambda pile: not pile[0].is_new)
    firsts: dict[int, Doubt] = {}
    for doubt in in_turn(piles):
        firsts.setdefault(images[doubt.row][doubt.place], doubt)
    return [doubt for image, doubt in firsts.items() if image not in done]


def in_turn(piles: Iterable[list[Any]]) -> list[Any]:
    """The first of each pile, then the second of each, and so on."""
    rounds = zip_longest(*piles)
    return [item for items in rounds for item in items if item is not None]
