"""When right labels are evidence of right concepts, for values that have too few true examples."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice, product

import torch
from torch import Tensor

from nesy.auditing.identifiability import movable, networks, rules_out_all
from nesy.distributions.circuit import circuit
from nesy.errors import LimitError
from nesy.logic import Program
from nesy.logic.analysis.analyser import analyse
from nesy.logic.concepts import describe
from nesy.logic.layout import Block
from nesy.metrics import LabelFit
from nesy.metrics.binomial_tests import EXACT, FEW, Agreement, Score, interval, pooled
from nesy.metrics.classification import distinct
from nesy.metrics.fit import alternatives, deciding, unspoiled

_COVERED = 0.8
"""The share of examples that recurring worlds must make up, for those worlds to be analysed."""

_MOST_SLIPS = 0.25
_WORLDS, _ROWS = 1024, 2000
_SCARCE_WORLDS = (
    "the worlds that the examples show leave a shortcut open. About 10 examples of each of the "
    "rarer worlds would do"
)

Worlds = list[list[int]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """The examples that have a label which β can give."""

    program: Program
    family: str
    read: Tensor
    """The values that the model reads, shape (examples, concepts)."""
    labels: Tensor
    fit: LabelFit
    noise: Agreement = EXACT

    def doubts(
        self,
        asked: Collection[tuple[int, int]],
        verified: Collection[tuple[str, int]],
        seconds: float,
    ) -> dict[int, str]:
        """Why the labels cannot vouch for a concept, for each one where they cannot.

        `asked` has pairs of a concept and a value that no shortcut of the family changes. True
        examples show that the `verified` values are right.
        """
        concepts = {concept for concept, _ in asked}
        right = circuit(self.program, self.read).labels_of(self.read) == self.labels
        worlds = self._tested_worlds(right)
        too_few = self.fit.verdict != "good" or (worlds is None and not self.fit.complete)
        if doubt := self._scarce_label() if too_few else self._weak_reading(right, asked, worlds):
            return dict.fromkeys(concepts, doubt)
        unchecked = concepts - {self.program.names.index(name) for name, _ in verified}
        doubts = self._joint_slips(right, sorted(unchecked))
        if worlds is not None and not self._is_support(worlds):
            doubt = self._scarce_label() if self.fit.untold else _SCARCE_WORLDS
            doubts |= dict.fromkeys(self._open(worlds, asked, verified, seconds), doubt)
        return doubts

    @cached_property
    def _alike(self) -> dict[int, tuple[int, ...]]:
        """For each concept, all those that the same output of the same network reads."""
        outputs = (zip(*blocks, strict=True) for blocks in networks(self.program, self.family))
        return {concept: alike for output in outputs for alike in output for concept in alike}

    def _scarce_label(self) -> str:
        label = min(self.fit.untold, key=lambda y: self.fit.scores[y].total)
        score = self.fit.scores[label]
        return (
            f"the label {self.program.labels[label]} is right in {score.right:,} of "
            f"{score.total:,} examples, and about {score.needed:,} examples would do"
        )

    def _weak_reading(
        self, right: Tensor, asked: Collection[tuple[int, int]], worlds: Worlds | None
    ) -> str | None:
        """A label tests a concept only where another value of it would have changed the label.

        One weak concept can be made up for by the others, so it puts them all in doubt.
        """
        names, size = self.program.names, max(self.program.sizes)
        shares = deciding(self.program, self.read)
        decides, expected = shares > 0, unspoiled(shares)
        if confused := self._confused_pair(right, expected):
            return confused
        if misread := self._misread_input(right, expected, decides):
            return misread
        tested = [
            [self._coin(right[decides[:, i] & (self.read[:, i] == value)]) for value in range(size)]
            for i in range(len(names))
        ]
        for name, scores in zip(names, tested, strict=True):
            for score in (pooled(scores), *scores):
                if score.interval[1] < score.floor:
                    return (
                        f"where its reading of {name} decides the label, only {score.right:,} of "
                        f"{score.total:,} labels are right"
                    )
        # Each wrong label is a slip in one of the concepts that decide it.
        slips = self._most_wrong(right, max(len(right), int(decides.sum())))
        for i, value in asked:
            # Where one network reads them all, each concept is evidence for the rest.
            readers, reading = self._alike[i], describe([self.program.concepts[i]], [value])
            network = [tested[reader] for reader in readers]
            whole = pooled([score for scores in network for score in scores])
            own = replace(pooled([scores[value] for scores in network]), good=0.5)
            # A value in a tested world may be pinned by several concepts together.
            pinned = any(world[reader] == value for world in worlds or () for reader in readers)
            for score, what in ((whole, names[i]), (own, reading)):
                excused = pinned and (score is own or not score.total)
                if score.interval[0] <= score.floor and not excused:
                    return (
                        f"{what} decides the label in {score.total:,} examples, of which "
                        f"{score.right:,} are right, and about {score.needed:,} would do"
                    )
            by_slips = slips * len(right) / (self.program.sizes[i] - 1)
            if (times := int((self.read[:, i] == value).sum())) <= 2 * (by_slips + 1):
                return (
                    f"it reads {reading} in only {times:,} examples, which may all be "
                    "slips. About 10 true examples of that value would do"
                )
        return None

    def _joint_slips(self, right: Tensor, concepts: list[int]) -> dict[int, str]:
        """Slips that come together can cancel in the label, so each way to make them is tried.

        One that changes a share d of the labels has a rate of at most (wrong labels) / d.
        """
        program, read = self.program, self.read[right][:: 1 + len(right) // _ROWS]
        labels_of, sizes = circuit(program, read).labels_of, torch.tensor(program.sizes)
        labels, wrong = labels_of(read), self._most_wrong(right, len(right))
        found: dict[int, str] = {}
        for shift in _shifts(program.sizes, concepts):
            shown = (labels_of((read + torch.tensor(shift)) % sizes) != labels).double().mean()
            if wrong > _MOST_SLIPS * shown:
                names = " and ".join(program.names[i] for i in concepts if shift[i])
                doubt = (
                    f"slips in {names} together change only {shown:.0%} of the labels, which "
                    f"cannot show that they are in under {_MOST_SLIPS:.0%} of the examples"
                )
                found = {i: doubt for i in concepts if shift[i]} | found
        return found

    def _confused_pair(self, right: Tensor, expected: Tensor) -> str | None:
        """Two values that a network mixes up show where the label tells them apart."""
        size, names = max(self.program.sizes), self.program.names
        sums = torch.zeros(len(names), size * size, 3, dtype=torch.float64)
        figures = torch.stack([right.double(), torch.ones_like(expected), expected], 1)
        for i, other, changes in alternatives(self.program, self.read):
            own = self.read[:, i]
            pairs = own.minimum(other) * size + own.maximum(other)
            sums[self._alike[i][0]].index_add_(0, pairs[changes], figures[changes])
        tested = (sums[:, :, 1] > 0).nonzero().tolist()
        for i, pair in tested:
            hits, total, good = sums[i, pair].tolist()
            score = Score(int(hits), int(total), 0.5, good / total, len(tested), self.noise)
            if score.verdict == "poor":
                return (
                    f"where the label depends on telling the values {self._both(i, pair)} apart, "
                    f"only {hits / total:.0%} of the labels are right"
                )
        return None

    def _both(self, concept: int, pair: int) -> str:
        """Two values of the network that reads `concept`, by name if it reads one type."""
        one, other = divmod(pair, max(self.program.sizes))
        alike = [self.program.concepts[i] for i in self._alike[concept]]
        spell = alike[0].spell if len({c.type for c in alike}) == 1 else str
        of = "" if self.family == "shared" else f" of {', '.join(c.name for c in alike)}"
        return f"{spell(one)} and {spell(other)}{of}"

    def _misread_input(self, right: Tensor, expected: Tensor, decides: Tensor) -> str | None:
        """A network that sees a whole input can fail on one combination, which its values hide."""
        tallies: list[tuple[Block, list[int], int, float, float]] = []
        for blocks in networks(self.program, self.family):
            if len(blocks[0]) > 1:
                rows = [decides[:, list(block)].any(1).nonzero()[:, 0] for block in blocks]
                read = [self.read[r][:, list(b)] for r, b in zip(rows, blocks, strict=True)]
                if len(examples := torch.cat(rows)):
                    combinations, places = distinct(torch.cat(read))
                    sums = (
                        places.bincount(x[examples].double()).tolist() for x in (right, expected)
                    )
                    found = zip(
                        combinations.tolist(), places.bincount().tolist(), *sums, strict=True
                    )
                    tallies += [(blocks[0], v, n, h, g) for v, n, h, g in found if n >= FEW]
        for block, values, total, hits, good in tallies:
            if (
                Score(int(hits), total, 0.5, good / total, len(tallies), self.noise).verdict
                == "poor"
            ):
                reading = describe([self.program.concepts[i] for i in block], values)
                return (
                    f"where it reads an input like {reading} and that decides the label, only "
                    f"{hits / total:.0%} of the labels are right"
                )
        return None

    def _tested_worlds(self, right: Tensor) -> Worlds | None:
        """The worlds that are read again and again, with the right label. None if few recur."""
        worlds, places = distinct(self.read)
        counts, hits = places.bincount(), places[right].bincount(minlength=len(worlds))
        common = [w for w in counts.argsort(descending=True)[:_WORLDS].tolist() if counts[w] >= FEW]
        if counts[common].sum() < _COVERED * len(places):
            return None
        scores = {w: Score(int(hits[w]), int(counts[w]), 0.5, noise=self.noise) for w in common}
        return [worlds[w].tolist() for w, score in scores.items() if score.interval[0] > 0.5]

    def _coin(self, right: Tensor) -> Score:
        return Score(int(right.sum()), len(right), 0.5, noise=self.noise)

    def _most_wrong(self, right: Tensor, chances: int) -> float:
        """An upper bound on the rate of wrong answers, in this many `chances` to cause one."""
        if self.noise == EXACT:
            return interval(int((~right).sum()), chances)[1]
        return (1 - self._coin(right).interval[0]) * len(right) / chances

    def _is_support(self, worlds: Worlds) -> bool:
        return sum(map(self.program.support, worlds)) == len(worlds) == self.program.support_size

    def _open(
        self,
        worlds: Worlds,
        asked: Collection[tuple[int, int]],
        verified: Collection[tuple[str, int]],
        seconds: float,
    ) -> set[int]:
        """The concepts that a shortcut can change, if the support is only what was tested.

        A map that spoils the labels of rare worlds alone is no shortcut of the program. But these
        examples could not tell it from the truth.
        """
        moved = None
        if worlds:
            with suppress(LimitError):
                tested = self.program.seen_only_on(worlds)
                analysis = analyse(tested, self.family, time_limit=seconds, count_only=True)
                if rules_out_all(analysis, verified):
                    return set()
                moved = movable(analysis)
        return {i for i, value in asked if moved is None or value in moved[self.program.names[i]]}


def _shifts(sizes: Sequence[int], concepts: list[int]) -> Iterator[Sequence[int]]:
    """Ways to move two or more `concepts` to other values: all, or those most apt to cancel."""
    ways = [range(size if i in concepts else 1) for i, size in enumerate(sizes)]
    if math.prod(map(len, ways)) <= _WORLDS:
        return (shift for shift in product(*ways) if sum(map(bool, shift)) > 1)
    both_ways = islice(product(combinations(concepts, 2), (1, -1)), _WORLDS)
    pairs = ({first: 1, second: way} for (first, second), way in both_ways)
    return (
        [moved.get(i, 0) for i in range(len(sizes))]
        for moved in (dict.fromkeys(concepts, 1), *pairs)
    )
