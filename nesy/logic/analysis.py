"""Does a program have shortcuts, can an independent model know, and what should be labelled?"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any

from nesy.logic import limits, report
from nesy.logic.awareness import Verdict, verdicts
from nesy.logic.clock import Clock
from nesy.logic.collecting import CollectionPlan, plan_collection
from nesy.logic.concepts import ConceptList
from nesy.logic.diagram import World
from nesy.logic.errors import LimitError, NesyError, check_choice
from nesy.logic.labelling import LabelPlan, plan_labels
from nesy.logic.program import Program, Source, Support
from nesy.logic.remappings import FAMILIES, Listed, Remapping, RemappingSet, find_remappings
from nesy.logic.remappings.listed import Given

SHOWN_WORLDS = 16
"""A report gives the confusion sets of supports up to this size."""


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """Shows as a report in a terminal or a notebook. With `count_only`, later fields are None."""

    found: RemappingSet
    weak: Verdict | None = None
    """Can an independent model express some mixture that gives every remapping weight?"""
    complete: Verdict | None = None
    """Can it express every mixture?"""
    labels: LabelPlan | None = None
    collect: CollectionPlan | None = None
    confusion_sets: dict[World, list[World]] | None = None
    """Given for small supports. `confusion_set` answers for any seen world."""

    @property
    def program(self) -> Program:
        return self.found.program

    @property
    def family(self) -> str:
        return self.found.family

    @property
    def remappings(self) -> int:
        """How many remappings fit the labels, the identity included."""
        return self.found.count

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
        """A shortcut: of the first few, the one that changes least."""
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
    family: str = "shared",
    *,
    remappings: Iterable[Given] | None = None,
    concepts: ConceptList | None = None,
    values: int | None = None,
    support: Support | None = None,
    time_limit: float = limits.SECONDS,
    count_only: bool = False,
) -> Analysis:
    """Find the shortcuts of `program` in a `family`, or judge the `remappings` that you give.

    `concepts`, `values` and `support` are as for `Program`. What is not settled in `time_limit`
    seconds is marked: a count as inexact, a verdict as None, a plan as not proved smallest.

    Where the diagram is too large in the listed order of the concepts, the analysis is of
    `program.in_compact_order()`.
    """
    clock = Clock(time_limit)
    check_choice("family", family, FAMILIES)
    if not isinstance(program, Program):
        program = Program(program, concepts=concepts, values=values, support=support)
    elif concepts is not None or values is not None:
        raise NesyError("a Program already has its concepts: pass them to Program")
    elif support is not None:
        program = program.with_support(support)
    if program.reordered and not program.partial and remappings is None:
        try:
            _ = program.diagram
        except LimitError:
            program = program.in_compact_order()
    with clock.allow():
        if remappings is None:
            found = find_remappings(program, family, clock)
        else:
            found = Listed(program, remappings, clock)
        if count_only:
            return Analysis(found)
        # Each later question gets a share, so that one hard proof cannot starve the others.
        with clock.allow(0.3):
            analysis = Analysis(found, *verdicts(found))
        with clock.allow(0.2):
            analysis = replace(analysis, labels=plan_labels(found))
        with clock.allow(0.3):
            collect = plan_collection(found) if remappings is None else None
        with clock.allow(0.1):
            return replace(analysis, collect=collect, confusion_sets=_confusion_sets(found))


def _confusion_sets(found: RemappingSet) -> dict[World, list[World]] | None:
    if found.program.support_size <= SHOWN_WORLDS:
        with suppress(LimitError):
            found.require_exact()
            return {world: sorted(found.images(world)) for world in found.program.support.worlds()}
    return None
