"""Do the predictions fit a remapping of the family that was assumed?"""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.special import pdtr, pdtrc
from torch import Tensor

from nesy.auditing.identifiability import networks, widening
from nesy.errors import LimitError
from nesy.logic import Program
from nesy.logic.analysis.analyser import Analysis, analyse
from nesy.logic.concepts import describe
from nesy.logic.layout import Block
from nesy.metrics import Learned
from nesy.metrics.binomial_tests import FEW, Score
from nesy.metrics.classification import distinct

_WORLDS = 1024
"""Seen worlds that are gone through. A larger support is sampled."""

_REMAPPINGS = 200
_EXAMPLES = 20_000
_STARVED = 5
"""A world is missing if it is read under a fifth as often as its values suggest."""


class Holding(NamedTuple):
    family: str
    """The narrowest family, from the assumed one on, that the predictions do not rule out."""
    misfit: str | None = None
    """How they differ from every remapping of the assumed family that could be tried."""


def by_truth(
    program: Program, assumed: str, learned: Learned, true: Tensor, read: Tensor
) -> Holding:
    """From the reading of each world if there is one, and else from each example's."""
    if exact := bool(learned.worlds):
        true, read = torch.tensor(learned.worlds).unbind(1)
    true, read, size = true[:_EXAMPLES], read[:_EXAMPLES], max(program.sizes)

    def follows(source: Tensor, result: Tensor) -> bool:
        """Is `result` a function of `source`, up to the slips of a good model?"""
        rows = max(size, int(source.max()) + 1)
        counts = (source * size + result).bincount(minlength=rows * size).view(rows, size)
        pairs = zip(counts.amax(1).tolist(), counts.sum(1).tolist(), strict=True)
        scores = [Score(most, total, 1 / size, tests=true.shape[1] * rows) for most, total in pairs]
        return all(s.right == s.total if exact else s.verdict != "poor" for s in scores)

    def one_map(blocks: list[Block]) -> bool:
        """Are these blocks all read by one function of their values?"""
        sources = distinct(torch.cat([true[:, list(block)] for block in blocks]))[1]
        results = torch.cat([read[:, list(block)] for block in blocks])
        return all(follows(sources, result) for result in results.T)

    def holds(family: str) -> bool:
        if family in ("typed", "inputs"):
            shared = networks(program, family)
            alone = [[block] for blocks in shared for block in blocks]
            return all(map(one_map, [*alone, *shared]))
        if family == "permuted":
            faults = np.array([[not follows(s, result) for s in true.T] for result in read.T])
            return not faults[linear_sum_assignment(faults)].any()
        apart = all(map(follows, true.T, read.T))
        return apart and (family == "separate" or follows(true.flatten(), read.flatten()))

    if (family := _narrowest(program, assumed, holds)) == assumed:
        return Holding(family)
    if holds("separate"):
        return Holding(family, "it reads one value differently in different concepts")
    if assumed == "inputs":
        return Holding(family, "its reading of an input depends on more than that input's values")
    return Holding(family, "a concept's reading depends on the other concepts")


def by_readings(analysis: Analysis, program: Program, read: Tensor, time_limit: float) -> Holding:
    """With no truth, a remapping still shows in which worlds are read: those of its image."""
    listed = program.support_size <= _WORLDS
    worlds = program.support.worlds() if listed else program.support.draws(random.Random(0))
    seen, read = list(islice(worlds, _WORLDS)), read[:: 1 + len(read) // _EXAMPLES]
    if (missing := _missing(program, torch.tensor(seen), read, listed)) is None:
        return Holding(analysis.family)
    order = [program.names.index(name) for name in analysis.program.names]
    back = [analysis.program.names.index(name) for name in program.names]
    untried = []

    def holds(family: str) -> bool:
        with suppress(LimitError):
            same = family == analysis.family
            found = (
                analysis
                if same
                else analyse(program, family, time_limit=time_limit / 4, count_only=True)
            )
            for remapping in islice(found.found.shortcuts(), _REMAPPINGS):
                image = torch.tensor([remapping.apply(tuple(w[i] for i in order)) for w in seen])
                if _missing(program, image[:, back], read, listed) is None:
                    return True
            if same and (not found.exact or found.shortcuts > _REMAPPINGS):
                untried.append(family)
        return False

    family = _narrowest(program, analysis.family, holds)
    if untried:
        return Holding(analysis.family, missing)
    return Holding(family, None if family == analysis.family else missing)


def _narrowest(program: Program, assumed: str, holds: Callable[[str], bool]) -> str:
    """`any` holds every reading that keeps the labels."""
    return next(family for family in widening(program, assumed) if family == "any" or holds(family))


def _missing(program: Program, image: Tensor, read: Tensor, listed: bool) -> str | None:
    """Words for a part of `image` that is read far too seldom, given how often its values are."""
    shares = torch.stack([c.bincount(minlength=max(program.sizes)) for c in read.T]) / len(read)
    groups = list(_groups(len(program.sizes), listed))
    for group in groups:
        parts = distinct(image[:, group])[0]
        places = distinct(torch.cat([parts, read[:, group]]))[1]
        counts = places.bincount()[places[: len(parts)]] - 1
        # Two common ways to draw data: each concept on its own, and each seen world equally often.
        product = shares[group, parts].double().prod(1)
        expected = len(read) * (product / product.sum()).nan_to_num(1).clamp_max(1 / len(parts))
        starved = (counts <= expected / _STARVED) & (expected >= FEW)
        if not starved.any():
            continue
        chances = torch.from_numpy(pdtr((expected / _STARVED).floor().numpy(), expected.numpy()))
        together = pdtrc(int(starved.sum()) - 1, float(chances[expected >= FEW].sum()))
        if min(10 * float(chances[starved].min()), together) * len(groups) < 1e-4:
            worst = int((expected * starved).argmax())
            world = describe([program.concepts[i] for i in group], parts[worst].tolist())
            return (
                f"it reads {world} in {int(counts[worst]):,} of {len(read):,} examples, where "
                f"about {float(expected[worst]):,.0f} would be expected"
            )
    return None


def _groups(concepts: int, listed: bool) -> Iterator[list[int]]:
    """Whole worlds where they are listed, and every pair of concepts."""
    if listed:
        yield list(range(concepts))
    if concepts > 2 or not listed:
        yield from map(list, combinations(range(concepts), 2))
