"""β: the program that turns a world of concept values into a label."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import PurePath
from typing import Any, cast

from nesy.errors import LimitError, NesyError, short
from nesy.logic import limits
from nesy.logic.concepts import Concept, ConceptList, Inputs, Types, check_world, declare, spell
from nesy.logic.diagrams.chances import (
    Chances,
    Rows,
    as_rows,
    check_label_noise,
    check_table,
    in_order,
    is_noisy,
    likeliest,
)
from nesy.logic.diagrams.diagram import Builder, Diagram, TooLargeError, World
from nesy.logic.diagrams.ordering import SMALL, Formula, Order, arrange, smallest
from nesy.logic.diagrams.parts import Relation
from nesy.logic.diagrams.regrouping import regroup
from nesy.logic.diagrams.rounding import nearly, without_rounding
from nesy.logic.labels import Label, as_label, label_order
from nesy.logic.language.expressions import Expression
from nesy.logic.language.rules import NO_LABEL
from nesy.logic.paths import as_path, is_frame
from nesy.logic.sources import (
    Origin,
    check_answered,
    compile_source,
    compile_support,
    listed_concepts,
    stored_formula,
)
from nesy.logic.sources import Source as Source
from nesy.logic.sources import Support as Support

SCENE = "image"
"""The name of the one input of a program that declares none, where it carries every concept."""

SATISFYING = "satisfying"
"""As a support, the worlds in which β is true."""

_EVERY_WORLD_SEEN = (
    "The worlds that break it count as seen. If all of your data obeys it, give the support "
    f"{SATISFYING}."
)
_BY_DIGITS = """
A sum with many values can be written as a tuple of its digits, whose labels are never listed:
    low = a0 + b0; high = a1 + b1 + low // 10; label = (high // 10, high % 10, low % 10)"""
_FEW_PARTS = 4
_COPIED = (
    "name",
    "text",
    "concepts",
    "compact",
    "order",
    "support",
    "relation",
    "has_rule",
    "label_noise",
    "origin",
)
_COPIED_PRIVATE = ("_formula", "_beta", "_literal", "_answered", "_source_notes", "_support_notes")


class Program:
    """Named concepts with finite domains, and a label for each world.

    `source` is a named task, an expression, rules, a file that holds a program, or a function with
    one argument per concept. `concepts` lists the concepts in order, as in `"a,b:10"`. `values` is
    the number of values of those that state none, 2 by default. `support` gives the worlds seen in
    training as a file, a list, a predicate or a condition such as `"a != b"`; by default, all. For
    constraints that the data obeys, it may be `"satisfying"`. A world for which a function returns
    None, inf or nan has no label, and is outside the support. `split` names a table's column of
    splits, as for `train`. A table may be a file or a DataFrame.

    `types` names values, as in `{"shape": ["circle", "square"]}` with `concepts="s:shape"`, and a
    function then gets those names. `inputs` lists the concepts that each input carries. `query` is
    for a ProbLog file, as in `"plus(a, b, Z)"`. Without `needs_label`, rules may declare only
    their concepts, for a label layer that is learned.

    β may be `noisy`, and give p(y|c): rules with a `chance`, a function that returns a dict of
    probabilities, or a table of them. Whatever asks for a world's label then gets the likeliest.

    >>> program = Program("a + b", values=10)
    >>> program(3, 4), len(program.labels), program.counts[7]
    (7, 19, 8)
    """

    name: str
    """The name of the task, file or function, or else the expression of the label."""
    text: str
    """The expression or the rules, or the name of the file or function."""
    concepts: tuple[Concept, ...]
    order: Order
    """The index of the concept that each layer of `compact` reads, chosen to keep it small."""
    support: Diagram
    """1 on the worlds seen in training, and 0 elsewhere."""
    label_noise: float = 0.0
    """The share of labels that are replaced by another label at random."""
    has_rule: bool = True
    """False where only the concepts are declared. Every label is then equally likely."""
    relation: Relation | None = None
    """Where labels are too many to list, β with a layer for each of their parts. Tensors of labels
    then hold each part's value, and whatever needs `labels` raises a `LimitError`."""
    origin: Origin | None = None
    """For a β from `estimate`, the rows that it has seen."""
    _literal: bool = False
    """Whether those leaves count as its labels, as they do in `outcomes`."""
    _answered: Diagram | None = None
    _source_notes: tuple[str, ...] = ()
    _support_notes: tuple[str, ...] = ()

    def __init__(
        self,
        source: Source,
        *,
        concepts: ConceptList | None = None,
        values: int | None = None,
        support: Support | None = None,
        types: Types | None = None,
        inputs: Inputs | None = None,
        query: str | None = None,
        needs_label: bool = True,
        split: str | None = None,
    ) -> None:
        if split is not None and not (is_frame(support) or as_path(support)):
            raise NesyError("a split names a column of the support, so give that as a table")
        listed = listed_concepts(concepts, values, types, inputs)
        compiled = compile_source(source, listed, values, query)
        self.name, self.text, self.concepts, beta, usual, self._source_notes, *_ = compiled
        self._answered = compiled.answered
        self.origin = compiled.origin
        if beta is None:
            if needs_label:
                raise NesyError(f"{NO_LABEL}\nTo learn the label from your data, use --learned.")
            beta, self.has_rule = self._evenly((0, 1)), False
        elif isinstance(beta, Diagram) and not is_noisy(beta):
            beta, notes = without_rounding(beta)
            self._source_notes += notes
        self._compile(beta)
        self.support, self._support_notes = self._support_from(
            usual if support is None else support, split
        )
        if compiled.is_constraint and support is None:
            self._support_notes = (_EVERY_WORLD_SEEN,)

    def _support_from(
        self, support: Support | Diagram | None, split: str | None = None
    ) -> tuple[Diagram, tuple[str, ...]]:
        asked = isinstance(support, str | PurePath) and str(support) == SATISFYING
        if not asked or SATISFYING in self.names or as_path(SATISFYING):
            diagram, notes = compile_support(support, self.concepts, split)
            if self._answered and not isinstance(support, Diagram | None):
                check_answered(diagram, self._answered, self.concepts)
            return diagram, notes
        if not set(self.labels) <= {0, 1}:
            raise NesyError(f"only a program that is true or false has {SATISFYING} worlds")
        return compile_support(self.diagram, self.concepts)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know about how the program and its support were read."""
        return (*self._source_notes, *self._support_notes)

    def _compile(self, beta: Diagram | Formula) -> None:
        self._formula = None if isinstance(beta, Diagram) else beta
        parts, listed = (
            len(beta.parts) if isinstance(beta, Expression) else 0,
            tuple(range(len(self.concepts))),
        )
        # A diagram needs an edge for each label, so with more than its limit it is not even tried.
        if parts > _FEW_PARTS and self._take_parts(limits.DIAGRAM_EDGES):
            return
        try:
            self.order, diagram = (listed, beta) if isinstance(beta, Diagram) else arrange(beta)
        except TooLargeError as error:
            if parts and self._take_parts():
                return
            is_sum = isinstance(beta, Expression) and beta.is_sum
            raise TooLargeError(f"{error}{_BY_DIGITS * is_sum}") from None
        self.relation, self._beta = None, in_order(diagram)
        self.compact = self._labelled(self._beta)

    def _take_parts(self, labels: int = 0) -> bool:
        """Make the parts of the label layers, if that can be done and there are more `labels`."""
        relation = cast(Expression, self._formula).relation()
        if relation and relation.fewest_labels > labels:
            self.relation, self.order = relation, relation.order
        return self.relation is not None

    def by_parts(self) -> Program:
        """The same β with a `relation`, although its labels may be few enough to list."""
        program, formula = self._seen_on(self.support), self._formula
        if self.noisy or not (
            isinstance(formula, Expression) and formula.parts and program._take_parts()
        ):
            raise NesyError(
                "this takes exact rules of a moderate size, whose label is a flat tuple"
            )
        for name in ("compact", "_beta"):
            vars(program).pop(name, None)
        return program

    @cached_property
    def compact(self) -> Diagram:
        """β itself, with its layers in `order`. Its leaves are the labels, in order."""
        return self._beta

    @cached_property
    def _beta(self) -> Diagram:
        """`compact`, but where the rules are noisy, its leaves are `Chances`."""
        # Compiling sets both, unless it makes a relation.
        raise LimitError(
            f"this needs a list of the labels, and those of {short(self.name, 60)} are never "
            "listed. It can train an independent model, an ensemble or a learned mixture with the "
            "semantic loss, on MNIST, tensors or an .npz, with no balancing and no label noise. To "
            "analyse or audit it, use a shorter program of its kind."
        )

    def _labelled(self, beta: Diagram) -> Diagram:
        return beta if self._literal else likeliest(beta)

    def _evenly(self, labels: Sequence[Label]) -> Diagram:
        return Builder(self.sizes).constant(Chances.of(dict.fromkeys(labels, 1 / len(labels))))

    @cached_property
    def noisy(self) -> bool:
        """Whether some world may have more than one label."""
        if self.relation:
            return False
        return bool(self.label_noise) or (is_noisy(self._beta) and not self._literal)

    @property
    def graded(self) -> bool:
        """Whether two worlds with the same likeliest label can differ in p(y|c)."""
        return self.noisy and len(self._beta.leaves) > sum(map(bool, self.counts))

    @cached_property
    def outcomes(self) -> Program:
        """An exact program with a label for each row of `chances`. A remapping must keep that."""
        if not self.noisy:
            return self
        program = self._seen_on(self.support)
        program.compact, program.label_noise, program._literal = self._beta, 0.0, True
        return program

    @cached_property
    def chances(self) -> Rows:
        """p(y|c): a row for each label of `outcomes`, with the probability of each of `labels`."""
        check_table(len(self._beta.leaves), len(self.labels))
        return as_rows(self._beta.leaves, self.labels, self.label_noise)

    def probabilities(self, *world: int | str) -> dict[Label, float]:
        """p(y|c) of each label that a world can have."""
        if not self.noisy:
            return {self(*world): 1.0}
        row = self.chances[self.outcomes.leaf(check_world(self.concepts, world))]
        return {label: share for label, share in zip(self.labels, row, strict=True) if share}

    def with_label_noise(self, share: float) -> Program:
        """The same rules, where this share of labels is replaced by another label at random."""
        if share and not self.has_rule:
            raise NesyError(
                "label noise needs rules that give a label. A learned layer finds its own."
            )
        program = self._seen_on(self.support)
        program.label_noise = 0.0 if share == 0 else check_label_noise(share, len(self.labels))
        if program.label_noise:
            check_table(len(self._beta.leaves), len(self.labels))
        return program

    def without_noise(self) -> Program:
        """The exact program that gives each world its likeliest label."""
        diagram = self.outcomes.diagram
        return self.with_beta(diagram.map(lambda y: y.likeliest if isinstance(y, Chances) else y))

    def with_labels(self, labels: Sequence[Label]) -> Program:
        """The same concepts with no rule, where the data has these labels."""
        if len(labels) < 2:
            raise NesyError("the data must have at least two different labels")
        check_table(len(labels), len(labels))
        program = self.with_beta(self._evenly(labels))
        program.has_rule = False
        return program

    @property
    def reordered(self) -> bool:
        """Whether `compact` reads the concepts in another order than they are listed in."""
        return list(self.order) != sorted(self.order)

    @cached_property
    def diagram(self) -> Diagram:
        """β with a layer for each concept in its listed order, which can be far larger."""
        if self._formula is None or self.relation or not self.reordered:
            return self.compact
        try:
            listed = self._formula.compile(tuple(sorted(self.order)), limits.COMPILE_EDGES)
        except TooLargeError:
            names = ",".join(self.names[index] for index in self.order)
            raise TooLargeError(
                "this needs the decision diagram in the listed order of the concepts, which is "
                f"past the limit of its size. List them as {names}"
            ) from None
        return self._labelled(in_order(listed))

    def in_compact_order(self) -> Program:
        """The same β with its concepts listed in `order`, and every world seen."""
        return self.with_support(None).regrouped([(index,) for index in self.order])

    @cached_property
    def smallest(self) -> tuple[Order, Diagram]:
        """The order and the diagram that a search uses. It tries harder than `compact` does."""
        order, beta = self._smallest_beta
        return order, self.compact if order == self.order else self._labelled(beta)

    @cached_property
    def _smallest_beta(self) -> tuple[Order, Diagram]:
        own = self._beta
        order, beta = smallest(self._formula) if self._formula else (self.order, own)
        return order, own if order == self.order else in_order(beta)

    def regrouped(self, blocks: Sequence[tuple[int, ...]]) -> Program:
        """The same β and support, with a concept for each block of concepts, in that order."""
        program = self._seen_on(self.support_of(blocks))
        program.concepts = tuple(
            Concept(",".join(self.names[i] for i in block), size)
            if block[1:]
            else self.concepts[block[0]]
            for block, size in zip(blocks, program.support.sizes, strict=True)
        )
        order, diagram = self._smallest_beta
        program._answered = None
        program._compile(regroup(diagram, [[*map(order.index, block)] for block in blocks]))
        return program

    def support_of(self, blocks: Sequence[tuple[int, ...]]) -> Diagram:
        """The support of `regrouped`."""
        return regroup(self.support, blocks)

    def with_support(self, support: Support | Diagram | None) -> Program:
        """The same β with other worlds seen in training. None is every world."""
        diagram, notes = self._support_from(support)
        program = self._seen_on(diagram)
        program._support_notes = notes
        return program

    def seen_only_on(self, worlds: Iterable[Sequence[int]]) -> Program:
        """`with_support`, for worlds that give each value by its place, as those of `worlds` do."""
        return self.with_support(Builder(self.sizes).indicator(map(tuple, worlds)))

    def with_more_support(self, support: Support | Diagram) -> Program:
        """The same β with these worlds seen as well."""
        more = self._support_from(support)[0]
        return self._seen_on(Builder(self.sizes).combine(max, self.support, more))

    def on_unseen_worlds(self) -> Program:
        """The same β, with the worlds that training does not show as its support."""
        if not self.partial:
            raise NesyError(f"training shows every world of {self.name}")
        return self._seen_on(self.support.map(lambda inside: int(not inside)))

    def _seen_on(self, support: Diagram) -> Program:
        program = Program.__new__(Program)
        kept = vars(self).keys() & {*_COPIED, *_COPIED_PRIVATE}
        vars(program).update({name: vars(self)[name] for name in kept}, support=support)
        return program

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The concepts' names, in order."""
        return tuple(concept.name for concept in self.concepts)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of values of each concept."""
        return tuple(concept.values for concept in self.concepts)

    @cached_property
    def inputs(self) -> dict[str, tuple[int, ...]]:
        """The indices of the concepts that each input carries. By default each has its own."""
        carriers = [concept.input or concept.name for concept in self.concepts]
        return {name: (*(i for i, c in enumerate(carriers) if c == name),) for name in carriers}

    @cached_property
    def carriers(self) -> list[int]:
        """For each concept, the place among `inputs` of the one that carries it."""
        places = {i: place for place, block in enumerate(self.inputs.values()) for i in block}
        return [places[index] for index in sorted(places)]

    @property
    def has_scenes(self) -> bool:
        """Whether some input carries several concepts."""
        return len(self.inputs) < len(self.concepts)

    def as_scene(self) -> Program:
        """The same β, with one input named `image` that carries every concept."""
        program = self._seen_on(self.support)
        program.concepts = tuple(Concept(*c, c.type, SCENE) for c in self.concepts)
        return self if len(self.inputs) == 1 and self.concepts[0].input else program

    @property
    def family(self) -> str:
        """The family of remappings that matches what it declares."""
        if any(concept.input for concept in self.concepts):
            return "inputs"
        return "typed" if any(concept.type for concept in self.concepts) else "shared"

    def spell(self, world: Sequence[int]) -> str:
        """A world in brief, with the names of its values: `(circle,1)`."""
        return spell(world, self.concepts)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels that β can give, in order. Tensors of labels hold indices into this."""
        return self.compact.leaves

    @property
    def counts(self) -> tuple[int, ...]:
        """|C_y|: the number of worlds that give each label."""
        return self.compact.counts

    @property
    def world_count(self) -> int:
        """The number of worlds."""
        return math.prod(self.sizes)

    @cached_property
    def support_size(self) -> int:
        """The number of worlds seen in training."""
        return self.support.completions(bool)[0][0]

    @property
    def partial(self) -> bool:
        """Whether training leaves some worlds unseen."""
        return self.support_size < self.world_count

    @cached_property
    def seen_labels(self) -> tuple[Label, ...]:
        """The labels of the worlds seen in training, in order."""
        if not self.partial:
            return tuple(y for y, count in zip(self.labels, self.counts, strict=True) if count)
        return tuple(sorted(set(self.seen_diagram.leaves) - {None}, key=label_order))

    @cached_property
    def seen_diagram(self) -> Diagram:
        """β on the support, and None elsewhere."""
        if not self.partial:
            return self.diagram
        return Builder(self.sizes).combine(
            lambda label, inside: label if inside else None, self.diagram, self.support
        )

    @cached_property
    def within_support(self) -> Program:
        """A program whose label is the index of this one's on the support, and -1 elsewhere."""
        indices: Mapping[Any, Any] = self._indices
        if self.noisy:
            rows = (Chances.of(dict(enumerate(row))) for row in self.chances)
            indices = dict(zip(self.outcomes.labels, rows, strict=True))
        return self.with_beta(self.outcomes.seen_diagram.map(lambda y: indices.get(y, -1)))

    def with_beta(self, beta: Diagram) -> Program:
        """The same concepts and support, under a diagram that reads them in their listed order."""
        program = self._seen_on(self.support)
        program.label_noise, program._literal, program.has_rule = 0.0, False, True
        program._compile(beta)
        return program

    def __call__(self, *world: int | str) -> Label:
        """The label of a world, given as one value per concept, by its place or its name."""
        places = check_world(self.concepts, world)
        return self.label_at(self.relation(places) if self.relation else self.leaf(places))

    def label_at(self, entry: int | Sequence[int]) -> Label:
        """The label that an entry of a tensor of labels stands for."""
        if isinstance(entry, int):
            return self.labels[entry]
        return as_label(cast(Expression, self._formula).spelled(tuple(entry)))

    def leaf(self, world: Sequence[int]) -> int:
        """The index in `labels` of the label of a world, which is not checked."""
        return self.compact.leaf([world[index] for index in self.order])

    def index(self, label: Any) -> int:
        """The place of `label` in `labels`, which is how the losses take it."""
        found = plain if (plain := as_label(label)) in self._indices else nearly(plain, self.labels)
        if found is None:
            raise NesyError(f"{self.name} never gives the label {label!r}")
        return self._indices[found]

    def worlds(self, label: Any = None) -> Iterator[World]:
        """Every world in order, or those that give `label`. The last concept changes fastest."""
        if label is None:
            return product(*map(range, self.sizes))
        wanted = self.labels[self.index(label)]
        return self.diagram.worlds(lambda leaf: leaf == wanted)

    def truth_table(self) -> dict[World, Label]:
        """The label of every world."""
        check_listable(self.sizes, "a truth table")
        return {world: self.labels[self.leaf(world)] for world in self.worlds()}

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, from which `from_dict` rebuilds the program without its source."""
        beta: dict[str, Any]
        if self._formula and (self.relation or self.reordered or self._beta.edges > SMALL):
            beta = {"formula": self._formula.to_dict()} | (
                {"by_parts": True} if self.relation else {}
            )
        else:
            diagram = {"layers": self._beta.layers, "leaves": self._beta.leaves}
            beta = {"chances" if is_noisy(self._beta) else "diagram": diagram}
        if self.label_noise:
            beta["label_noise"] = self.label_noise
        if not self.has_rule:
            beta["has_rule"] = False
        if self.origin:
            beta["origin"] = list(self.origin)
        return {
            "name": self.name,
            "text": self.text,
            **self.declarations(),
            **beta,
            "support": {"layers": self.support.layers, "leaves": self.support.leaves},
        }

    def declarations(self) -> dict[str, Any]:
        """The arguments that declare its concepts."""
        concepts = self.concepts
        declared = {
            "concepts": {c.name: c.type.name if c.type else c.values for c in concepts},
            "types": {c.type.name: list(c.type.values) for c in concepts if c.type},
            "inputs": {
                name: [self.names[index] for index in carried]
                for name, carried in self.inputs.items()
                if concepts[carried[0]].input
            },
        }
        return {key: value for key, value in declared.items() if value}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Program:
        """The inverse of `to_dict`."""
        program = cls.__new__(cls)
        try:
            program.name, program.text = str(data["name"]), str(data["text"])
            program.concepts = declare(
                data["concepts"], None, data.get("types"), data.get("inputs")
            )
            if "formula" in data:
                program._compile(stored_formula(data["formula"], program.concepts))
            elif "chances" in data:
                pairs = _stored(program.sizes, **data["chances"])
                program._compile(pairs.map(lambda leaf: Chances.stored(dict(leaf))))
            else:
                program._compile(_stored(program.sizes, **data["diagram"]))
            if "label_noise" in data:
                program.label_noise = check_label_noise(data["label_noise"], len(program.labels))
            program.has_rule = bool(data.get("has_rule", True))
            program.origin = Origin(*data["origin"]) if "origin" in data else None
            program.support = _stored(program.sizes, **data["support"])
        except (AttributeError, LookupError, TypeError) as error:
            raise NesyError(f"not a stored program ({type(error).__name__}: {error})") from None
        return program.by_parts() if data.get("by_parts") else program

    @cached_property
    def _indices(self) -> dict[Label, int]:
        return {label: index for index, label in enumerate(self.labels)}

    @cached_property
    def _hash(self) -> int:
        # Numbers only: a string's hash differs between processes, and this value is pickled.
        return hash((self.relation.values if self.relation else self.counts, self.support.layers))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        """Programs are equal when their concepts, labels and support are, however written."""
        if not isinstance(other, Program) or hash(self) != hash(other):
            return False
        if (self.concepts, self.support) != (other.concepts, other.support):
            return False
        if self.relation or other.relation:
            return self.relation == other.relation
        if self.noisy or other.noisy:
            alike = (self.noisy, self.label_noise) == (other.noisy, other.label_noise)
            return alike and self.outcomes == other.outcomes
        with suppress(TooLargeError):
            same_order = self.order == other.order
            return self.compact == other.compact if same_order else self.diagram == other.diagram
        return False

    def __repr__(self) -> str:
        listed = ",".join(name if size == 2 else f"{name}:{size}" for name, size in self.concepts)
        seen = f", support=<{self.support_size:,} worlds>" if self.partial else ""
        shown = self.name if "\n" in self.text else self.text
        noise = f".with_label_noise({self.label_noise:g})" if self.label_noise else ""
        return f"Program({shown!r}, concepts={listed!r}{seen}){noise}"


def as_program(program: Program | Source, needs_label: bool = True) -> Program:
    """`program` itself, or the program that it spells."""
    return program if isinstance(program, Program) else Program(program, needs_label=needs_label)


def check_listable(sizes: Sequence[int], what: str, instead: str = "") -> None:
    """Refuse to list more worlds than the limit allows."""
    if (count := math.prod(sizes)) > limits.LISTED_WORLDS:
        raise LimitError(
            f"{what} would list {count:,} worlds, past the limit of "
            f"{limits.LISTED_WORLDS:,}. {instead}".strip()
        )


def _stored(sizes: Sequence[int], layers: Any, leaves: Any) -> Diagram:
    return Builder(sizes).unfold(
        0,
        lambda depth, node: [layers[depth][node][value] for value in range(sizes[depth])],
        lambda leaf: as_label(leaves[leaf]),
    )
