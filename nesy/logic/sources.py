"""Every way to write a program or a support, turned into a diagram."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from nesy.errors import NesyError
from nesy.logic.concepts import (
    Concept,
    ConceptList,
    Inputs,
    Types,
    check_world,
    declare,
    describe,
    natural_order,
)
from nesy.logic.diagrams.diagram import Builder, Diagram, World
from nesy.logic.diagrams.ordering import Formula
from nesy.logic.labels import NO_ANSWER, as_label
from nesy.logic.language.compiler import compile_expression
from nesy.logic.language.expansion import expand
from nesy.logic.language.expressions import Expression
from nesy.logic.language.functions import on_worlds, parameter_names, tabulate
from nesy.logic.language.rules import Rules, read_rules
from nesy.logic.language.syntax import Node, upwards
from nesy.logic.paths import as_path, is_frame
from nesy.logic.spelling import by_name, packed_world
from nesy.logic.tasks import TASKS, task_name

Source = str | os.PathLike[str] | Callable[..., Any]
"""A named task, an expression, rules, a file that holds a program, a DataFrame, or a function."""

Support = Source | Iterable[Sequence[int] | str | Mapping[str, int]]
"""A file, a condition such as `"a != b"`, a predicate, or the worlds themselves."""


class Origin(NamedTuple):
    """The rows that an estimated β has seen, so that it is never tested on them."""

    labels: str
    """A digest of its table's labels."""
    tested: str
    """A digest of the rows that were held out."""
    seed: int | None
    """What chose those. None where none were."""


class Compiled(NamedTuple):
    name: str
    text: str
    concepts: tuple[Concept, ...]
    beta: Diagram | Formula | None
    """None for rules that only declare their concepts."""
    support: Support | Diagram | None = None
    notes: tuple[str, ...] = ()
    is_constraint: bool = False
    """Whether it is written as constraints, which all of the user's data may obey."""
    answered: Diagram | None = None
    """1 on the worlds that have a label, where some have none."""
    origin: Origin | None = None


def listed_concepts(
    listed: ConceptList | None, values: int | None, types: Types | None, inputs: Inputs | None
) -> ConceptList | None:
    """What a caller says of the concepts, as one list. It may be declarations, as in rules."""
    if isinstance(listed, str) and re.search(r"(?m)(^|;)\s*(concept|input)\s+\w", listed):
        listed = read_rules(listed).concepts
    if types is None and inputs is None:
        return listed
    if not all(isinstance(given, Mapping | None) for given in (types, inputs)) or not listed:
        raise NesyError(
            'types and inputs are dicts, and need the concepts, as in concepts="s:shape,lit", '
            'types={"shape": ["circle", "square"]}, inputs={"image": ["s", "lit"]}'
        )
    return declare(listed, values, types, inputs)


def compile_source(
    source: Source, listed: ConceptList | None, values: int | None, query: str | None = None
) -> Compiled:
    """β as a diagram or as a formula for one, with any support that comes with it."""
    if path := as_path(source):
        from nesy.tables.programs import read_program

        return read_program(path, listed, values, query)
    if query is not None:
        raise NesyError("a query is only for a ProbLog file, and this program is no file")
    if is_frame(source):
        from nesy.tables.programs import from_table

        return from_table(source, listed, values)
    if callable(source):
        name = getattr(source, "__name__", type(source).__name__)
        if not (listed := listed or parameter_names(source)):
            raise NesyError("the function's parameters do not name its concepts: pass concepts=...")
        concepts = declare(listed, values)
        beta = tabulate(on_worlds(source, concepts), concepts)
        return where_answered(Compiled(name, name, concepts, beta), beta, None, "function")
    if not isinstance(source, str):
        raise NesyError(f"a program is an expression, a file or a function, not {source!r}")
    if name := task_name(source, concepts_listed=listed is not None):
        task = TASKS[name]
        values = task.values if values is None else values
        compiled = from_rules(task.expression, listed or task.concepts, values)
        return compiled._replace(name=name, support=task.support or compiled.support)
    return from_rules(source, listed, values)


def where_answered(compiled: Compiled, beta: Diagram, blank: str | None, what: str) -> Compiled:
    """Leave out of the support the worlds whose leaf is `blank`."""
    if blank not in beta.leaves:
        return compiled
    if len(beta.leaves) == 1:
        raise NesyError(f"the {what} has no answer in any world")
    world = describe(compiled.concepts, next(beta.worlds(lambda leaf: leaf == blank)))
    note = (
        f"The {what} has no answer when {world}. Such worlds have the label {NO_ANSWER!r}, and are "
        "outside the support."
    )
    answered = beta.map(lambda leaf: int(leaf != blank))
    return compiled._replace(
        beta=beta.map(lambda leaf: NO_ANSWER if leaf == blank else leaf),
        support=answered,
        notes=(*compiled.notes, note),
        answered=answered,
    )


def check_answered(support: Diagram, answered: Diagram, concepts: Sequence[Concept]) -> None:
    """Refuse a support that includes a world with no label."""
    unanswered = Builder(support.sizes).combine(
        lambda seen, has: int(seen > has), support, answered
    )
    if (world := next(unanswered.worlds(bool), None)) is not None:
        raise NesyError(
            f"the support includes {describe(concepts, world)}, where the program has no answer"
        )


def from_rules(text: str, listed: ConceptList | None, values: int | None) -> Compiled:
    """An expression, or statements. The name of the latter is their label's expression."""
    rules = read_rules(text := text.rstrip() if "\n" in text.strip() else text.strip())
    if rules.only_declares:
        name = f"β({', '.join(concept.name for concept in rules.concepts)})"
    else:
        name = text.strip() if rules.is_expression else " ".join(rules.written(rules.label).split())
    if rules.concepts and (listed or values not in (None, 2)):
        raise NesyError("these rules declare their concepts, so give no list or number of values")
    concepts = rules.concepts or declare(listed or natural_order(rules.free_names), values)
    if both := {c.name for c in concepts} & {chance.name for chance in rules.chances}:
        raise NesyError(f"{min(both)} is a chance, so leave it out of the list of concepts")
    support = _condition(rules, rules.support, concepts) if rules.support else None
    beta = None if rules.only_declares else Expression(text, concepts)
    return Compiled(name, text, concepts, beta, support, rules.unused_notes())


def _condition(rules: Rules, node: Node, concepts: Sequence[Concept]) -> Diagram:
    term = expand(rules, node, [*concepts, *rules.chances])
    used = {part.children[0] for part in upwards(term.node) if part.data == "name"}
    if chances := [chance.name for chance in rules.chances if chance.name in used]:
        raise NesyError(f"the support is a set of worlds, and cannot use the chance {chances[0]}")
    diagram = compile_expression(rules.text, term.node, concepts)
    if term.sort or not set(diagram.leaves) <= {0, 1}:
        raise NesyError(f"the support's condition must be true or false: {rules.written(node)}")
    return diagram


def compile_support(
    support: Support | Diagram | None, concepts: Sequence[Concept], split: str | None = None
) -> tuple[Diagram, tuple[str, ...]]:
    """1 on the worlds of `support` and 0 elsewhere, with notes on how it was read."""
    builder, names = Builder([concept.values for concept in concepts]), [c.name for c in concepts]
    notes: tuple[str, ...] = ()
    if isinstance(support, str) and support.isdecimal():
        support = [support]
    elif isinstance(support, str) and support.isidentifier() and support not in names:
        support = Path(support)
    if support is None:
        diagram = builder.constant(1)
    elif isinstance(support, Diagram):
        diagram = support
    elif callable(support):
        holds = on_worlds(support, concepts)
        diagram = tabulate(lambda world: bool(holds(world)), concepts)
    elif is_frame(support) or as_path(support):
        from nesy.tables.supports import read_support

        worlds, notes = read_support(as_path(support) or support, concepts, split)
        diagram = builder.indicator(worlds)
    elif isinstance(support, str):
        rules = read_rules(support)
        diagram = _condition(rules, rules.support or rules.label, concepts)
    elif isinstance(support, Iterable):
        worlds, notes = _listed_worlds(concepts, list(support))
        diagram = builder.indicator(worlds)
    else:
        raise NesyError(f"a support is a file, a condition or a list of worlds, not {support!r}")
    if 1 not in diagram.leaves:
        raise NesyError("the support is empty: no world is seen in training")
    return diagram, notes


def _listed_worlds(
    concepts: Sequence[Concept], rows: list[Any]
) -> tuple[set[World], tuple[str, ...]]:
    """A number that is a value means that value. Failing that, all may be places, from 0."""
    places = [{number: place for place, number in enumerate(c.numerals)} for c in concepts]
    try:
        return {_world(concepts, row, n, places) for n, row in enumerate(rows, 1)}, ()
    except NesyError as error:
        with suppress(NesyError):
            worlds = {_world(concepts, row, n, None) for n, row in enumerate(rows, 1)}
            return worlds, (
                "Some numbers in the support are no values, so all count places from 0.",
            )
        raise error from None


def _world(
    concepts: Sequence[Concept], row: Any, line: int, places: Sequence[dict[int, int]] | None
) -> World:
    try:
        if isinstance(row, str):
            return packed_world(row, concepts)
        if isinstance(row, Mapping):
            row = [row[concept.name] for concept in concepts]
        world = row.tolist() if hasattr(row, "tolist") else list(row)
        for index, (concept, value) in enumerate(zip(concepts, world, strict=False)):
            if isinstance(value, str):
                world[index] = value if (named := by_name(value, concept)) is None else named
            elif places and concept.type:
                if (number := as_label(value)) not in places[index]:
                    raise concept.refuse(repr(value))
                world[index] = places[index][number]  # type: ignore[index]
        return check_world(concepts, world)
    except KeyError as error:
        raise NesyError(f"world {line} of the support has no value for {error}") from None
    except (TypeError, ValueError) as error:
        raise NesyError(f"world {line} of the support, {row!r}: {error}") from None
