"""Does a program have shortcuts, can an independent model know, and what should be labelled?"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any

from nesy.errors import LimitError, NesyError, check_choice
from nesy.logic import limits
from nesy.logic.analysis import report
from nesy.logic.analysis.awareness import Verdict, verdicts
from nesy.logic.analysis.clock import Clock
from nesy.logic.analysis.data_acquisition import CollectionPlan, plan_collection
from nesy.logic.analysis.labelling import LabelPlan, plan_against, plan_labels
from nesy.logic.analysis.remappings import (
    FAMILIES,
    Listed,
    Remapping,
    RemappingSet,
    find_remappings,
)
from nesy.logic.analysis.remappings.families import sees_everything
from nesy.logic.analysis.remappings.listed import Given
from nesy.logic.analysis.remappings.merges import Merges
from nesy.logic.concepts import ConceptList
from nesy.logic.diagrams.diagram import World
from nesy.logic.program import Program, Source, Support

SHOWN_WORLDS = 16
"""A report gives the confusion sets of supports up to this size."""


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """Shows as a report in a terminal or a notebook."""

    found: RemappingSet
    weak: Verdict | None = None
    """Can an independent model express some mixture that gives every remapping weight?"""
    complete: Verdict | None = None
    """Can it express every mixture?"""
    labels: LabelPlan | None = None
    collect: CollectionPlan | None = None
    confusion_sets: dict[World, list[World]] | None = None
    """Given for small supports. `confusion_set` answers for any seen world."""
    stated: Program | None = None
    """The program as it was given. `found` is about its `outcomes`, perhaps within its support."""
    enforced: bool = False
    """Whether training is taken to enforce the support."""
    within_support: RemappingSet | None = None
    """Where it is not, the remappings that would be left if it did. None unless that is exact."""
    keeping_likeliest: RemappingSet | None = None
    """For a noisy program, the remappings that keep only each world's likeliest label."""

    @property
    def program(self) -> Program:
        return self.stated or self.found.program

    @property
    def learned(self) -> bool:
        """Whether the label layer is learned too. The shortcuts are then merges of values."""
        return isinstance(self.found, Merges)

    @property
    def family(self) -> str:
        return self.found.family

    @property
    def remappings(self) -> int:
        """How many remappings fit the labels, the identity included."""
        return self.found.count

    @property
    def maps(self) -> int | None:
        """The count where maps that differ only on unseen values count apart, which is rsbench's.

        None where it is not known exactly.
        """
        return self.found.maps

    @property
    def shortcuts(self) -> int:
        """How many of them are not the identity."""
        return self.found.count - self.found.has_identity

    @property
    def exact(self) -> bool:
        """False where a limit was reached, and the counts are lower bounds."""
        return self.found.exact

    @property
    def weakly_aware(self) -> bool | None:
        """None where it is undecided."""
        return self.weak.holds if self.weak else None

    @property
    def completely_aware(self) -> bool | None:
        """None where it is undecided."""
        return self.complete.holds if self.complete else None

    @property
    def labels_needed(self) -> int | None:
        """The size of `labels`: an upper bound unless `labels.smallest`."""
        return len(self.labels.values) if self.labels else None

    @property
    def example(self) -> Remapping | None:
        """A shortcut: of the first few, the one that changes least, or that merges most."""
        if self.learned:
            return next(self.found.shortcuts(), None)
        first = islice(self.found.shortcuts(), 8)
        return min(first, key=lambda shortcut: len(shortcut.moved), default=None)

    def __iter__(self) -> Iterator[Remapping]:
        """Every remapping, lazily, the identity first."""
        return iter(self.found)

    def sample(self, count: int = 1, *, seed: int = 0) -> list[Remapping]:
        """Independent uniform draws from the remappings."""
        return self.found.sample(count, seed=seed)

    def confusion_set(self, world: Sequence[int]) -> list[World]:
        """Definition 4.5: the worlds to which some remapping sends this seen world."""
        return self.found.confusion_set(world)

    def mixture(
        self, world: Sequence[int], weights: Sequence[float | Fraction] | None = None
    ) -> dict[World, Fraction]:
        """Definition 4.1, on one seen world. `weights` follow the listing, and default to equal."""
        return self.found.mixture(world, weights)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data for JSON."""
        return report.as_data(self)

    def __repr__(self) -> str:
        return report.as_text(self)

    def _repr_html_(self) -> str:
        return report.as_html(self)


def analyse(
    program: Program | Source,
    family: str | None = None,
    *,
    remappings: Iterable[Given] | None = None,
    concepts: ConceptList | None = None,
    values: int | None = None,
    support: Support | None = None,
    time_limit: float = limits.SECONDS,
    count_only: bool = False,
    learned: bool = False,
    within_support: bool = False,
) -> Analysis:
    """Find the shortcuts of `program` in a `family`, or judge the `remappings` that you give.

    `concepts`, `values` and `support` are as for `Program`. What is not settled in `time_limit`
    seconds is marked: a count as inexact, a verdict as None, a plan as not proved smallest.

    The family is by default `program.family`: `inputs` where the program declares inputs, `typed`
    where it declares only types, and otherwise `shared`.

    Where β is noisy, a remapping must keep p(y|c) in every seen world. If the label layer is
    `learned` with the concepts, the shortcuts are the ways to merge seen values that keep seen
    worlds of different labels apart.

    With `within_support`, as in training, a remapping must also read each seen world as a seen one.

    Under `any`, where the diagram is too large in the listed order of the concepts, the analysis
    lists them in `program.order`.
    """
    clock = Clock(time_limit)
    if family is not None:
        check_choice("family", family, FAMILIES)
    if not isinstance(program, Program):
        program = Program(program, concepts=concepts, values=values, support=support)
    elif concepts is not None or values is not None:
        raise NesyError("a Program already has its concepts: pass them to Program")
    elif support is not None:
        program = program.with_support(support)
    if not program.has_rule:
        raise NesyError("these rules give no label, so there is no β to analyse")
    if learned and remappings is not None:
        raise NesyError("remappings are judged under a β that is given, and not a learned one")
    if within_support and learned:
        raise NesyError("within_support needs a β that is given, and its seen worlds")
    family = family or program.family
    if program.reordered and sees_everything(program, family) and remappings is None:
        try:
            _ = program.diagram
        except LimitError:
            program = program.regrouped([(index,) for index in program.order])
    enforced = bool(within_support) and program.partial

    def find(beta: Program, is_enforced: bool = enforced) -> RemappingSet:
        beta = beta.outcomes.within_support if is_enforced else beta.outcomes
        if remappings is None:
            return find_remappings(beta, family, clock, learned)
        return Listed(beta, remappings, clock)

    with clock.allow():
        found = find(program)
        analysis = Analysis(found, stated=program, enforced=enforced)
        if remappings is None and program.graded:
            with clock.allow(0.2):
                coarser = find(program.without_noise())
            analysis = replace(analysis, keeping_likeliest=coarser)
        if count_only:
            return analysis
        if isinstance(found, Merges):
            return replace(analysis, labels=plan_against(found))
        # Each later question gets a share, so that one hard proof cannot starve the others.
        with clock.allow(0.3):
            weak, complete = verdicts(found)
        with clock.allow(0.2):
            analysis = replace(analysis, weak=weak, complete=complete, labels=plan_labels(found))
        collect = None
        if remappings is None and not enforced:
            with clock.allow(0.3):
                collect = plan_collection(found)
        if remappings is None and program.partial and analysis.shortcuts and not enforced:
            with suppress(LimitError), clock.allow(0.1):
                within = find(program, is_enforced=True)
                analysis = replace(analysis, within_support=within if within.exact else None)
        with clock.allow(0.1):
            return replace(analysis, collect=collect, confusion_sets=_confusion_sets(found))


def _confusion_sets(found: RemappingSet) -> dict[World, list[World]] | None:
    if found.program.support_size <= SHOWN_WORLDS:
        with suppress(LimitError):
            found.require_exact()
            return {world: sorted(found.images(world)) for world in found.program.support.worlds()}
    return None
