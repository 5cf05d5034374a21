"""Which columns of a table are its inputs, label, true concepts, cues, split and unit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from nesy.errors import NesyError
from nesy.logic.concepts import Concept
from nesy.logic.program import Program
from nesy.logic.spelling import label_key
from nesy.settings import as_columns
from nesy.tables import names
from nesy.tables.inputs import Input, InputFinder, column_names_of
from nesy.tables.reading import TableSource, read_table
from nesy.tables.sides import LEFT_OUT, NONE, read_sides, split_columns, unit_column
from nesy.tables.table import Array, Table, listed
from nesy.tables.values import holds_values


@dataclass(frozen=True)
class Choices:
    """The columns that a user has named. Each field is a flag, and the rest go by usual names."""

    label: str | None = None
    cue: str | Sequence[str] | None = None
    true: str | None = None
    """A pattern, in which `{}` is a concept's name."""
    features: str | None = None
    input: str | None = None
    split: str | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        for name in ("label", "features"):
            if (columns := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_columns(name, columns))

    def expected(self, program: Program | None) -> list[str]:
        """The names by which a header is recognised."""
        given = (self.label, self.cue, self.features, self.input, self.split, self.unit)
        expected = [name for choice in given for name in _parts(choice)]
        expected += [*names.LABEL_NAMES, "y", *names.SPLIT_NAMES]
        expected += chain(*names.part_names(program), *column_names_of(program))
        if program is not None:
            expected += [*names.IMAGE_NAMES, *names.TEXT_NAMES]
            forms = [self.true or "{}", *names.TRUTH_FORMS, *names.LOOSE_FORMS]
            expected += [form.replace("{}", name) for form in forms for name in program.names]
        return expected

    def within(self, table: Table) -> Choices:
        """Of two tables, either may have the split or the unit. These are the choices for one."""
        return self._keeping(lambda column: bool(table.find(column)))

    def beyond(self, table: Table) -> Choices:
        """And these are the choices for the other."""
        return self._keeping(lambda column: not table.find(column))

    def _keeping(self, is_kept: Callable[[str], bool]) -> Choices:
        split, unit = (
            c if c and (c == NONE or is_kept(c)) else None for c in (self.split, self.unit)
        )
        return replace(self, split=split, unit=unit)


@dataclass(frozen=True, eq=False)
class Schema:
    """A table, and the role of each column that is read. Every command takes its word for it."""

    table: Table
    label: tuple[str, ...]
    """One column, one for each part of the label, or none."""
    truths: tuple[str | None, ...]
    """For each concept, its column of true values."""
    cues: tuple[str, ...]
    split: tuple[str, ...]
    sides: Array
    """Each row's split, as those columns give it."""
    unit: str | None
    inputs: tuple[Input, ...] = ()

    @classmethod
    def infer(
        cls,
        source: TableSource,
        program: Program | None,
        choices: Choices,
        *,
        beside_predictions: bool = False,
    ) -> Schema:
        """All but the inputs. Beside predictions, only a name that says so makes a column true."""
        table = read_table(source, choices.expected(program))
        label = _label(table, program, choices.label, beside_predictions)
        concepts = program.concepts if program else ()
        truths = true_columns(table, concepts, choices, beside_predictions)
        cues = _named(table, choices.cue)
        if set(cues) & set(label):
            raise NesyError(f"the label and the cue must be two columns, and both are {label[0]}")
        own = [*_parts(choices.features), *_parts(choices.input), *(c.name for c in concepts)]
        taken = [*label, *filter(None, truths), *cues, *table.find_all(own)]
        split = split_columns(table, choices.split, taken)
        sides = read_sides(table, split)
        unit = unit_column(table, choices.unit, taken, sides)
        return cls(table, label, truths, cues, tuple(split), sides, unit)

    @property
    def finder(self) -> InputFinder:
        """What finds the inputs among the other columns."""
        answers = [*self.label, *filter(None, self.truths)]
        return InputFinder(
            self.table, answers, [*self.cues, *self.split, *filter(None, [self.unit])]
        )

    def with_inputs(self, inputs: Sequence[Input]) -> Schema:
        return replace(self, inputs=tuple(inputs))

    def require_label(self, program: Program | None) -> None:
        if self.label:
            return
        parts = names.part_names(program)
        if any(self.table.find(*aliases) for aliases in parts):
            for aliases in parts:
                self.table.column(*aliases)
        raise self.table.lacks("column 'label'. Rename one, or name it with --label")

    def require_truths(self, program: Program) -> None:
        for name, column in zip(program.names, self.truths, strict=True):
            if column is None:
                raise self.table.lacks(
                    f"column {name!r} or '{name}_true', with the true values of {name}"
                )

    @property
    def roles(self) -> dict[str, list[str]]:
        """The columns that are read, by what they are read as."""
        roles: dict[str, list[str]] = {}
        for kind, columns in self.inputs:
            roles.setdefault(kind, []).extend(columns)
        roles["labels"] = list(self.label)
        roles["true values"] = list(filter(None, self.truths))
        roles["cues"] = list(self.cues)
        roles["splits"] = list(self.split)
        roles["units"] = list(filter(None, [self.unit]))
        return {role: columns for role, columns in roles.items() if columns}

    @property
    def unread(self) -> list[str]:
        read = set(chain(*self.roles.values()))
        return [column for column in self.table.columns if column not in read]

    @property
    def notes(self) -> list[str]:
        unread = [f"Columns not read: {listed(self.unread)}."] if self.unread else []
        return [*unread, *self.row_notes]

    @property
    def row_notes(self) -> list[str]:
        roles = (f"{role} from {listed(columns)}" for role, columns in self.roles.items())
        left_out = self.table.counted(self.sides == LEFT_OUT, "Rows of id_test, which are left out")
        return [*left_out, f"Columns read: {'; '.join(roles)}."]


def true_columns(
    table: Table, concepts: Sequence[Concept], choices: Choices, beside_predictions: bool = False
) -> tuple[str | None, ...]:
    """For each concept, its column of true values if it has one."""
    every = [concept.name for concept in concepts]
    outright = [choices.true] if choices.true else names.TRUTH_FORMS
    # With the features "{}", a column that has a concept's name is its input.
    loose = [form for form in names.LOOSE_FORMS if form not in _parts(choices.features)]
    truths = []
    for concept in concepts:
        columns = table.find_all(names.spelled(outright, concept.name, every))
        if not (columns or choices.true or beside_predictions):
            columns = table.find_all(names.spelled(loose, concept.name, every))
            columns = [c for c in columns if holds_values(table, c, concept)]
        truths.append(agreeing(table, columns, f"the true value of {concept.name}", "--true"))
    if choices.true and not any(truths):
        name = choices.true.replace("{}", every[0])
        raise table.header_fault(f"no column is named {name!r}, as --true says")
    return tuple(truths)


def agreeing(table: Table, columns: Sequence[str], what: str, flag: str) -> str | None:
    """The first of the columns that may be `what`. The others must say the same."""
    for other in columns[1:]:
        pairs = set(zip(table.cells(columns[0]), table.cells(other), strict=True))
        if any(label_key(first) != label_key(second) for first, second in pairs):
            raise table.header_fault(
                f"both {columns[0]!r} and {other!r} could be {what}, and they differ. "
                f"Rename one, or say which with {flag}."
            )
    return columns[0] if columns else None


def _label(
    table: Table, program: Program | None, named: str | None, beside_predictions: bool
) -> tuple[str, ...]:
    parts = names.part_names(program)
    if named is not None:
        columns = _named(table, named)
        if len(columns) not in (1, len(parts) or 1):
            raise NesyError(f"the label has {len(parts) or 'one'} part(s), and not {len(columns)}")
        return columns
    true = table.find_all(names.unclaimed(names.TRUE_LABEL_NAMES, program))
    outputs = table.find_all(names.unclaimed(names.OUTPUT_NAMES, program))
    # Beside a column named as the label, a y is more likely a coordinate than a rival.
    y = table.find_all(names.unclaimed(["y"], program))
    rivals = true + y if beside_predictions else true or outputs or y
    if column := agreeing(table, rivals, "the true label", "--label"):
        return (column,)
    if beside_predictions and outputs:
        raise table.header_fault(
            f"{outputs[0]!r} may be the true label or the model's own. If it is the true one, say "
            f"--label {outputs[0]!r}. Otherwise rename it."
        )
    # Beside predictions, a column for each part may be the model's own answer.
    columns = tuple(filter(None, (table.find(*aliases) for aliases in parts)))
    return columns if len(columns) == len(parts) and not beside_predictions else ()


def _named(table: Table, choice: str | Sequence[str] | None) -> tuple[str, ...]:
    """The columns of a list, or of names with commas between them."""
    columns: list[str] = []
    for entry in [choice] if isinstance(choice, str) else choice or ():
        columns += map(table.column, [entry] if table.find(entry) else _parts(entry))
    return tuple(dict.fromkeys(columns))


def _parts(choice: str | Sequence[str] | None) -> list[str]:
    joined = choice if isinstance(choice, str) else ",".join(choice or ())
    return [part.strip() for part in joined.split(",") if part.strip()]
