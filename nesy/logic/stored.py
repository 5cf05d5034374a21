"""Rules and diagrams as plain data for JSON. Records and saved models hold this form."""

from collections.abc import Mapping, Sequence
from typing import Any

from nesy.logic.concepts import Concept
from nesy.logic.diagrams.chances import Chances, is_noisy
from nesy.logic.diagrams.diagram import Builder, Diagram
from nesy.logic.diagrams.ordering import SMALL, Formula
from nesy.logic.labels import as_label
from nesy.logic.language.expressions import Expression
from nesy.logic.rule import LearnedRule, LongRule, NoisyRule, Rule, compile_rule


def rule_data(rule: Rule) -> dict[str, Any]:
    """Its diagram, or its formula where that diagram is large or in another order."""
    if isinstance(rule, LongRule):
        return {"formula": rule.formula.to_dict(), "by_parts": True}
    data: dict[str, Any]
    if rule.formula and (list(rule.order) != sorted(rule.order) or rule.outcomes.edges > SMALL):
        data = {"formula": rule.formula.to_dict()}
    else:
        data = {"chances" if is_noisy(rule.outcomes) else "diagram": diagram_data(rule.outcomes)}
    if isinstance(rule, NoisyRule) and rule.label_noise:
        data["label_noise"] = rule.label_noise
    if isinstance(rule, LearnedRule):
        data["has_rule"] = False
    return data


def stored_rule(data: Mapping[str, Any], concepts: tuple[Concept, ...]) -> Rule:
    """The rule of `rule_data`, before any label noise or `by_parts`."""
    sizes = [concept.values for concept in concepts]
    if "formula" in data:
        return compile_rule(stored_formula(data["formula"], concepts))
    if "chances" in data:
        pairs = stored_diagram(sizes, **data["chances"])
        diagram = pairs.map(lambda leaf: Chances.stored(dict(leaf)))
    else:
        diagram = stored_diagram(sizes, **data["diagram"])
    if not data.get("has_rule", True):
        return LearnedRule(diagram, tuple(range(len(sizes))))
    return compile_rule(diagram)


def stored_formula(data: Mapping[str, Any], concepts: tuple[Concept, ...]) -> Formula:
    """The inverse of a formula's `to_dict`."""
    if "expression" in data:
        return Expression(str(data["expression"]), concepts)
    # Only a program from a DIMACS file loads this.
    from nesy.logic.diagrams.clauses import Clauses

    clauses = tuple(map(tuple, data["clauses"]))
    parities = tuple(map(tuple, data["parities"]))
    return Clauses(clauses, parities, concepts)


def diagram_data(diagram: Diagram) -> dict[str, Any]:
    return {"layers": diagram.layers, "leaves": diagram.leaves}


def stored_diagram(sizes: Sequence[int], layers: Any, leaves: Any) -> Diagram:
    """The inverse of `diagram_data`. It is built anew, which checks every edge."""
    return Builder(sizes).unfold(
        0,
        lambda depth, node: [layers[depth][node][value] for value in range(sizes[depth])],
        lambda leaf: as_label(leaves[leaf]),
    )
