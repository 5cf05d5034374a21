"""The kinds of rule that a program can hold: exact, noisy, learned and long."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, final

from nesy.logic import limits
from nesy.logic.diagrams.chances import Chances, in_order, is_noisy, likeliest
from nesy.logic.diagrams.diagram import Builder, Diagram, TooLargeError
from nesy.logic.diagrams.ordering import Formula, Order, arrange, smallest
from nesy.logic.diagrams.parts import Relation
from nesy.logic.diagrams.regrouping import regroup
from nesy.logic.labels import Label
from nesy.logic.language.expressions import Expression

_FEW_PARTS = 4
_BY_DIGITS = """
A sum with many values can be written as a tuple of its digits, whose labels are never listed:
    low = a0 + b0; high = a1 + b1 + low // 10; label = (high // 10, high % 10, low % 10)"""


@dataclass(eq=False)
class ListedRule(ABC):
    """A rule whose labels are the leaves of one diagram, `compact`."""

    outcomes: Diagram
    """What it gives each world: a label, or the `Chances` of several."""
    order: Order
    formula: Formula | None = None
    """What compiles it in another order. Without one, `order` is the listed order."""

    def __post_init__(self) -> None:
        self.compact = self.labelled(self.outcomes)

    @abstractmethod
    def labelled(self, outcomes: Diagram) -> Diagram:
        """The label of each world."""

    @cached_property
    def diagram(self) -> Diagram:
        """`compact`, with its layers in the listed order of the concepts."""
        listed = tuple(sorted(self.order))
        if self.formula is None or self.order == listed:
            return self.compact
        try:
            outcomes = self.formula.compile(listed, limits.COMPILE_EDGES)
        except TooLargeError:
            names = ",".join(self.formula.concepts[index].name for index in self.order)
            raise TooLargeError(
                "this needs the decision diagram in the listed order of the concepts, which is "
                f"past the limit of its size. List them as {names}"
            ) from None
        return self.labelled(in_order(outcomes))

    @cached_property
    def smallest(self) -> Self:
        """The same rule, in the best order that a longer trial finds."""
        if self.formula:
            order, outcomes = smallest(self.formula)
            if order != self.order:
                return replace(self, outcomes=in_order(outcomes), order=order)
        return self

    def regrouped(self, blocks: Sequence[tuple[int, ...]]) -> Self:
        """The same rule, with a layer for each block of concepts."""
        rule = self.smallest
        layers = [[rule.order.index(concept) for concept in block] for block in blocks]
        outcomes = in_order(regroup(rule.outcomes, layers))
        return replace(self, outcomes=outcomes, order=tuple(range(len(blocks))), formula=None)

    def with_label_noise(self, share: float) -> ListedRule:
        if share or is_noisy(self.outcomes):
            return NoisyRule(self.outcomes, self.order, self.formula, share)
        return ExactRule(self.outcomes, self.order, self.formula)


@final
class ExactRule(ListedRule):
    """Each world has one label. Even `Chances` count as labels here, as a search needs."""

    def labelled(self, outcomes: Diagram) -> Diagram:
        return outcomes


@dataclass(eq=False)
class NoisyRule(ListedRule):
    """p(y|c). A world's label is its likeliest."""

    label_noise: float = 0.0

    def labelled(self, outcomes: Diagram) -> Diagram:
        return likeliest(outcomes)


@final
class LearnedRule(NoisyRule):
    """Stands in for a rule that is still to be learned. Every label is equally likely."""

    @classmethod
    def over(cls, sizes: Sequence[int], labels: Sequence[Label]) -> LearnedRule:
        evenly = Chances.of(dict.fromkeys(labels, 1 / len(labels)))
        return cls(Builder(sizes).constant(evenly), tuple(range(len(sizes))))


@final
@dataclass(eq=False)
class LongRule:
    """An exact rule whose labels are never listed. Each of their parts is a layer instead."""

    formula: Expression
    relation: Relation

    @classmethod
    def of(cls, formula: Formula | None, more_labels_than: int = 0) -> LongRule | None:
        """None unless the label is a flat tuple with that many values, and its relation fits."""
        if not isinstance(formula, Expression) or not formula.parts:
            return None
        relation = formula.relation()
        if relation and relation.fewest_labels > more_labels_than:
            return cls(formula, relation)
        return None

    @property
    def order(self) -> Order:
        return self.relation.order


Rule = ListedRule | LongRule


def compile_rule(beta: Diagram | Formula) -> Rule:
    """The kind of rule that suits β. A diagram must read the concepts in their listed order."""
    if isinstance(beta, Diagram):
        return _listed(beta, tuple(range(len(beta.layers))), None)
    # A diagram needs an edge for each label, so with more than its limit it is not even tried.
    many_parts = isinstance(beta, Expression) and len(beta.parts) > _FEW_PARTS
    if many_parts and (rule := LongRule.of(beta, limits.DIAGRAM_EDGES)):
        return rule
    try:
        order, diagram = arrange(beta)
    except TooLargeError as error:
        if rule := LongRule.of(beta):
            return rule
        is_sum = isinstance(beta, Expression) and beta.is_sum
        raise TooLargeError(f"{error}{_BY_DIGITS * is_sum}") from None
    return _listed(diagram, order, beta)


def _listed(diagram: Diagram, order: Order, formula: Formula | None) -> ListedRule:
    outcomes = in_order(diagram)
    kind = NoisyRule if is_noisy(outcomes) else ExactRule
    return kind(outcomes, order, formula)
