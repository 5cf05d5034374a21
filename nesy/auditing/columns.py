"""Which columns of a table are predictions, truths and labels? Where it cannot be told, it asks."""

from contextlib import suppress

import torch
from torch import Tensor

from nesy.auditing.evidence import ROUNDING
from nesy.auditing.naming import ANSWER, Naming
from nesy.auditing.reader import Reader, place_of_one
from nesy.datasets import cells
from nesy.datasets.layouts import declares_inputs
from nesy.datasets.tuples import UNKNOWN
from nesy.distributions.factorised import padded
from nesy.logic import FAMILIES, Concept, NesyError
from nesy.logic.errors import check_choice
from nesy.logic.program import SCENE
from nesy.metrics.model_outputs import FAMILY, LAYER

ONE_PICTURE = (
    f"The column {SCENE} suggests that one network sees every concept at once, so the family "
    "is any, unless --family names another."
)


def true_columns(reader: Reader, naming: Naming) -> list[int | None]:
    """For each concept, the column that is named outright as its true value."""
    found = [
        reader.only(naming.truth(name), f"the true value of {name}", "--true")
        for name in naming.program.names
    ]
    if naming.true is not None and set(found) == {None}:
        raise reader.sheet.header_fault(
            f"no column is named {naming.truth(naming.program.names[0])[0]!r}, as --true says"
        )
    return found


def true_labels(reader: Reader, naming: Naming, *, alone: bool) -> Tensor | None:
    """The labels. `alone` is for a table of truths, in which no column is the model's."""
    if naming.label is not None:
        return reader.labels([reader.sheet.place(name) for name in naming.labels()])
    column = reader.only(naming.labels(), "the true label", "--label")
    if column is None and (doubtful := reader.free(naming.doubtful_labels())):
        if not alone:
            name = reader.sheet.name(column := doubtful[0])
            raise reader.sheet.header_fault(
                f"{name!r} may be the true label or the model's own. If it is the true one, say "
                f"--label {name!r}. Otherwise rename it."
            )
        column = reader.only(naming.doubtful_labels(), "the true label", "--label")
    if column is not None:
        return reader.labels([column])
    # Beside predictions, a column for each part may be the model's own answer.
    parts = cells.part_columns(reader.sheet, naming.program) if alone else []
    return reader.labels(parts) if parts else None


def is_learned(reader: Reader) -> bool:
    """Whether `nesy predict` wrote that the label layer was learned."""
    if not (found := reader.free([LAYER])):
        return False
    reader.take(found[0], "predictions", "kind of label layer")
    return "learned" in reader.sheet.read(found[0], str.casefold)


def answers(reader: Reader, naming: Naming, learned: bool) -> tuple[Tensor, Tensor] | None:
    """The model's own labels, and their probabilities. Under a given β, it takes both columns."""
    sheet, sure = reader.sheet, reader.free(ANSWER[1:])
    if naming.answer is not None:
        column: int | None = sheet.place(naming.answer)
    elif learned:
        column = reader.only(naming.answers(), "the predicted label", "--predicted-label")
    else:
        column = next(iter(reader.free(ANSWER[:1])), None) if sure else None
    if column is None:
        return None
    reader.take(column, "predictions", "predicted label")
    labels = cells.read_labels(sheet, column, naming.program)
    if not sure:
        return labels, torch.ones(len(labels))
    return labels, reader.shares(sure, "the label", ["that label"])[:, 1].clamp_max(1)


def stated_family(reader: Reader) -> str | None:
    """The family that `nesy predict` wrote, or `any` for a table with one picture in each row."""
    program, sheet = reader.program, reader.sheet
    if found := reader.free([FAMILY]):
        reader.take(found[0], "predictions", "family of the model's remappings")
        stated = set(sheet.read(found[0], _family))
        return stated.pop() if len(stated) == 1 else "any"
    if declares_inputs(program) or len(program.sizes) == 1 or not reader.free([SCENE]):
        return None
    reader.notes[SCENE] = ONE_PICTURE
    return "any"


def _family(cell: str) -> str:
    check_choice("family", cell.casefold(), FAMILIES)
    return cell.casefold()


def predictions(reader: Reader, naming: Naming) -> Tensor:
    """The richest prediction in the table: of worlds, or else of each concept's values."""
    program = naming.program
    for worlds in sorted(naming.worlds(), key=lambda names: -len(reader.free(names))):
        if reader.free(worlds[:1]):
            columns = [reader.sheet.place(name) for name in worlds]
            outcomes = [f"the world {program.spell(world)}" for world in program.worlds()]
            return reader.shares(columns, "the worlds", outcomes)
    return padded([_concept(reader, naming, concept) for concept in naming.program.concepts])


def check_leftovers(reader: Reader, naming: Naming, marginals: Tensor, known: Tensor) -> None:
    """Refuse a column, such as `a` beside `a_pred`, that may be the truth or another prediction.

    One that only repeats the prediction is left out, so that no model is scored against itself.
    `known` says which concepts have their true values from elsewhere.
    """
    for i, concept in enumerate(naming.program.concepts):
        rivals = [] if naming.predicted else reader.free(naming.single(concept))
        doubtful = [] if known[i] or naming.true else reader.free(naming.doubtful(concept.name))
        for column in dict.fromkeys([*rivals, *doubtful]):
            if (values := _values(reader, column, concept)) is None:
                continue
            name, own = reader.sheet.name(column), marginals[:, i]
            pattern = _pattern(naming, concept, name)
            chosen = own.gather(1, values.clamp_min(0)[:, None])[:, 0]
            if ((chosen >= own.amax(1) - ROUNDING) | (values == UNKNOWN)).all():
                reader.take(column, "not used", "not used: it repeats the prediction")
                if column in doubtful:
                    reader.notes[pattern] = (
                        f"If {name!r} and its like are true values, say --true {pattern!r}."
                    )
            elif naming.predicted is None:
                truth = f" If it is the true value, say --true {pattern!r}." * (column in doubtful)
                raise reader.sheet.header_fault(
                    f"{name!r} disagrees with the other columns that predict {concept.name}."
                    f"{truth} If it is the prediction, say --predicted {pattern!r}."
                )


def _pattern(naming: Naming, concept: Concept, column: str) -> str:
    """The pattern that would pick this column."""
    for alias in (*naming.single(concept), *naming.doubtful(concept.name)):
        if alias.casefold() == column.casefold():
            if alias.startswith(("p_", "pred_")) and alias.endswith(f"_{concept.name}"):
                return alias.removesuffix(concept.name) + "{}"
            return "{}" + alias.removeprefix(concept.name)
    return "{}"


def _values(reader: Reader, column: int, concept: Concept) -> Tensor | None:
    """The values that a column points to. None for one of something else, such as paths."""
    with suppress(NesyError):
        return reader.single(column, concept).argmax(1)
    with suppress(NesyError):
        return cells.read_values(reader.sheet, column, concept)
    return None


def _concept(reader: Reader, naming: Naming, concept: Concept) -> Tensor:
    """A column for each value, numbered from 0 or from 1. Else one column."""
    name, size = concept
    what = f"the prediction of {name}"
    each = [reader.only(naming.value(name, v), what, "--predicted") for v in range(size + 1)]
    # Numbers in the names are the values' own, unless some can only be places.
    own = [
        reader.only(naming.value(name, v, n), what, "--predicted")
        for v, n in enumerate(concept.numerals)
    ]
    each = [*own, None] if {*each} <= {*own, None} else each
    outcomes = [f"{name}={concept.spell(value)}" for value in range(size)]
    found = [column for column in each if column is not None]
    if not found:
        column = next(iter(reader.free(naming.single(concept))), None)
        if column is None:
            raise reader.sheet.header_fault(
                f"no column is left for {what}. Name one with --predicted."
            )
        shares = reader.single(column, concept)
        graded = ((shares > 0) & (shares < 1)).any()
        meaning = (
            f"probability of {outcomes[place_of_one(concept)]}" if graded else f"value of {name}"
        )
        reader.take(column, "predictions", f"predicted {meaning}")
        return shares
    if each[0] is not None and each[size] is not None:
        raise reader.sheet.header_fault(
            f"the column {reader.sheet.name(found[-1])!r} is for a value that {name} does not "
            f"have. If it has more than {size}, set --values."
        )
    if size == 2 and found == [each[one := place_of_one(concept)]]:
        return reader.shares(found, name, outcomes[one : one + 1])[:, [1 - one, one]]
    if len(found) < size:
        lacking = naming.value(name, each.index(None, each[size] is not None))[0]
        raise NesyError(
            f"{reader.sheet.path} has some probabilities of {name}, but no column {lacking!r}"
        )
    if each[size] is not None:
        reader.notes["from 1"] = (
            f"Columns count from 1, so {reader.sheet.name(found[0])!r} is {outcomes[0]}."
        )
    return reader.shares(found, name, outcomes)
