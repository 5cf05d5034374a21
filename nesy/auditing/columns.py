"""Which columns of a table are predictions? Where that cannot be told, it asks."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import torch
from torch import Tensor

from nesy.auditing.evidence import ROUNDING, Column, Role, first_unnormalised, unnormalised_hint
from nesy.auditing.naming import ANSWER, Naming
from nesy.distributions.factorised import padded
from nesy.errors import NesyError, check_choice
from nesy.logic import Concept
from nesy.logic.analysis.remappings import FAMILIES
from nesy.logic.labels import UNKNOWN
from nesy.logic.program import SCENE
from nesy.logic.spelling import as_value, by_name
from nesy.metrics.model_outputs import FAMILY, LAYER
from nesy.tables.schema import Schema, agreeing
from nesy.tables.values import impossible_label, read_labels, read_numbers, read_worlds

ONE_PICTURE = (
    f"The column {SCENE} suggests that one network sees every concept at once, so the family "
    "is any, unless --family names another."
)


class Reader:
    """Reads the columns that a schema leaves free. None can be taken twice."""

    def __init__(self, schema: Schema, naming: Naming) -> None:
        self.schema = schema
        self.table = schema.table
        self.naming = naming
        self.program = naming.program
        self.notes: dict[str, str] = {}
        """One for each subject."""
        self._taken: dict[str, tuple[Role, str]] = {}
        for column, name in zip(schema.truths, self.program.names, strict=True):
            if column:
                self.take(column, "true concepts", f"true value of {name}")
        for part, column in enumerate(schema.label, 1):
            self.take(column, "labels", "true label" + f", part {part}" * (len(schema.label) > 1))
        for column in schema.split:
            self.take(column, "split", "split")
        if schema.unit:
            self.take(schema.unit, "unit", "unit")

    @property
    def columns(self) -> tuple[Column, ...]:
        """Every column, in the order of the table."""
        unused: tuple[Role, str] = ("not used", "not used")
        return tuple(Column(name, *self._taken.get(name, unused)) for name in self.table.columns)

    def take(self, column: str, role: Role, meaning: str) -> None:
        if column in self._taken:
            earlier = self._taken[column][1]
            raise self.table.header_fault(
                f"the column {column!r} cannot be both the {earlier} and the {meaning}"
            )
        self._taken[column] = role, meaning

    def free(self, names: Sequence[str]) -> list[str]:
        """The columns with any of these names that are not yet taken."""
        return [column for column in self.table.find_all(names) if column not in self._taken]

    def truth(self) -> tuple[Tensor, Tensor | None]:
        """The true worlds, and any labels. Some of those may be blank or impossible."""
        worlds = torch.from_numpy(
            read_worlds(self.table, self.schema.truths, self.program.concepts)
        )
        if not self.schema.label:
            return worlds, None
        labels, notes = read_labels(self.table, self.schema.label, self.program, most=1)
        self.notes |= dict.fromkeys(notes and ["impossible"], "".join(notes))
        return worlds, torch.from_numpy(labels)

    def predictions(self) -> Tensor:
        """The richest prediction in the table: of worlds, or else of each concept's values."""
        program = self.program
        for names in sorted(self.naming.worlds(), key=lambda names: -len(self.free(names))):
            if self.free(names[:1]):
                outcomes = [f"the world {program.spell(world)}" for world in program.worlds()]
                return self.shares([*map(self.table.column, names)], "the worlds", outcomes)
        return padded([self._concept(concept) for concept in program.concepts])

    def numbers(self, column: str) -> Tensor:
        return torch.tensor(read_numbers(self.table, column, "probability"))

    def shares(self, columns: Sequence[str], what: str, outcomes: Sequence[str]) -> Tensor:
        """A distribution in each row. A lone column is one of two outcomes, and comes second."""
        for column, outcome in zip(columns, outcomes, strict=True):
            self.take(column, "predictions", f"predicted probability of {outcome}")
        return self._checked([self.numbers(column) for column in columns], what)

    def is_learned(self) -> bool:
        """Whether `nesy predict` wrote that the label layer was learned."""
        if not (columns := self.free([LAYER])):
            return False
        self.take(columns[0], "predictions", "kind of label layer")
        return "learned" in map(str.casefold, self.table.spellings(columns[0]))

    def answers(self, learned: bool) -> tuple[Tensor, Tensor] | None:
        """The model's own labels, and their probabilities. A given β takes both columns."""
        table = self.table
        sure = self.free(ANSWER[1:])
        if self.naming.answer is not None:
            columns = [table.column(self.naming.answer)]
        else:
            columns = self.free(self.naming.answers() if learned else ANSWER[:1] if sure else [])
        if not (column := agreeing(table, columns, "the predicted label", "--predicted-label")):
            return None
        self.take(column, "predictions", "predicted label")
        labels, _ = read_labels(table, [column], self.program, most=0)
        if (labels < 0).any():
            raise table.fault(int(labels.argmin()), impossible_label(self.program, ""))
        if not sure:
            return torch.from_numpy(labels), torch.ones(len(labels))
        confidence = self.shares(sure, "the label", ["that label"])[:, 1]
        return torch.from_numpy(labels), confidence.clamp_max(1)

    def stated_family(self) -> str | None:
        """The family that `nesy predict` wrote, or `any` where each row has one picture."""
        if columns := self.free([FAMILY]):
            self.take(columns[0], "predictions", "family of the model's remappings")
            stated = set(self.table.read(columns[0], _family, object))
            return stated.pop() if len(stated) == 1 else "any"
        concepts = self.program.concepts
        if any(c.input for c in concepts) or len(concepts) == 1 or not self.free([SCENE]):
            return None
        self.notes[SCENE] = ONE_PICTURE
        return "any"

    def check_leftovers(self, marginals: Tensor, known: Tensor) -> None:
        """Refuse a column, such as `a` beside `a_pred`, that may be the truth or a prediction.

        One that only repeats the prediction is left out, so that no model is scored against itself.
        `known` says which concepts have their true values from elsewhere.
        """
        naming = self.naming
        for i, concept in enumerate(self.program.concepts):
            rivals = [] if naming.predicted else self.free(naming.single(concept))
            doubtful = [] if known[i] or naming.true else self.free(naming.doubtful(concept.name))
            for column in dict.fromkeys([*rivals, *doubtful]):
                if (values := self._values(column, concept)) is None:
                    continue
                pattern = naming.pattern_of(concept, column)
                chosen = marginals[:, i].gather(1, values.clamp_min(0)[:, None])[:, 0]
                if ((chosen >= marginals[:, i].amax(1) - ROUNDING) | (values == UNKNOWN)).all():
                    self.take(column, "not used", "not used: it repeats the prediction")
                    if column in doubtful:
                        note = (
                            f"If {column!r} and its like are true values, say --true {pattern!r}."
                        )
                        self.notes[pattern] = note
                elif naming.predicted is None:
                    truth = f" If it is the true value, say --true {pattern!r}." * (
                        column in doubtful
                    )
                    raise self.table.header_fault(
                        f"{column!r} disagrees with the other columns that predict {concept.name}."
                        f"{truth} If it is the prediction, say --predicted {pattern!r}."
                    )

    def _checked(self, parts: list[Tensor], what: str) -> Tensor:
        shares = torch.stack(parts if parts[1:] else [1 - parts[0], parts[0]], 1)
        if (row := first_unnormalised(shares)) is not None:
            message = f"the probabilities of {what} must each be from 0 to 1, and sum to 1"
            hint = f"{unnormalised_hint(shares)} If a concept has more values, set --values."
            raise self.table.fault(row, f"{message}. {hint}")
        return shares

    def _single(self, column: str, concept: Concept) -> Tensor:
        """One column as a distribution: predicted values or, for a bit, the probability of 1."""
        is_named = any(by_name(cell, concept) is not None for cell in self.table.sample(column))
        if concept.values == 2 and (not is_named or concept.numerals == (1, 0)):
            one = _index_of_one(concept)
            return self._checked([self.numbers(column)], concept.name)[:, [1 - one, one]]
        values = self.table.read(column, partial(as_value, concept=concept))
        return torch.eye(concept.values, dtype=torch.float64)[values]

    def _values(self, column: str, concept: Concept) -> Tensor | None:
        """The values that a column points to. None for one of something else, such as paths."""
        with suppress(NesyError):
            return self._single(column, concept).argmax(1)
        with suppress(NesyError):
            return torch.from_numpy(read_worlds(self.table, [column], [concept])[:, 0])
        return None

    def _concept(self, concept: Concept) -> Tensor:
        """A column for each value, numbered from 0 or from 1. Else one column."""
        name, size = concept

        def column_of(value: int, number: int | None = None) -> str | None:
            columns = self.free(self.naming.value(name, value, number))
            return agreeing(self.table, columns, f"the prediction of {name}", "--predicted")

        each = [column_of(value) for value in range(size + 1)]
        # Numbers in the names are the values' own, unless some can only be places.
        own = [column_of(value, number) for value, number in enumerate(concept.numerals)]
        each = [*own, None] if {*each} <= {*own, None} else each
        outcomes = [f"{name}={concept.spell(value)}" for value in range(size)]
        columns = [column for column in each if column is not None]
        one = _index_of_one(concept)
        if not columns:
            if not (singles := self.free(self.naming.single(concept))):
                raise self.table.lacks(
                    f"column {name!r} or {name + '_1'!r}, so no column is left for the prediction "
                    f"of {name}. Name one with --predicted"
                )
            shares = self._single(singles[0], concept)
            is_graded = ((shares > 0) & (shares < 1)).any()
            meaning = f"probability of {outcomes[one]}" if is_graded else f"value of {name}"
            self.take(singles[0], "predictions", f"predicted {meaning}")
            return shares
        if each[0] is not None and each[size] is not None:
            raise self.table.header_fault(
                f"the column {columns[-1]!r} is for a value that {name} does not have. "
                f"If it has more than {size}, set --values."
            )
        if size == 2 and columns == [each[one]]:
            return self.shares(columns, name, outcomes[one : one + 1])[:, [1 - one, one]]
        if len(columns) < size:
            lacking = self.naming.value(name, each.index(None, each[size] is not None))[0]
            raise NesyError(
                f"{self.table.name} has some probabilities of {name}, but no column {lacking!r}"
            )
        if each[size] is not None:
            self.notes["from 1"] = f"Columns count from 1, so {columns[0]!r} is {outcomes[0]}."
        return self.shares(columns, name, outcomes)


def _index_of_one(bit: Concept) -> int:
    """The value whose probability a lone column holds. A network may list 1 before 0."""
    return 0 if bit.numerals == (1, 0) else 1


def _family(cell: str) -> str:
    check_choice("family", cell.casefold(), FAMILIES)
    return cell.casefold()
