"""A program in a file of any format, or in a DataFrame."""

from pathlib import Path
from typing import Any

from nesy.errors import NesyError
from nesy.logic import limits
from nesy.logic.concepts import ConceptList, declare
from nesy.logic.language.rules import constraint_lines
from nesy.logic.sources import Compiled, from_rules
from nesy.logic.spelling import value_names
from nesy.tables.files import THROUGH_PANDAS, read_text, suffix_of
from nesy.tables.formats.dimacs import is_dimacs, read_dimacs
from nesy.tables.formats.foreign import check_readable
from nesy.tables.formats.prolog import is_prolog, read_prolog
from nesy.tables.formats.rsbench import is_task, read_task


def read_program(
    path: Path, listed: ConceptList | None, values: int | None, query: str | None
) -> Compiled:
    suffix = suffix_of(path)
    if suffix in THROUGH_PANDAS and query is None:
        return from_table(path, listed, values)
    text = read_text(path, limits.FILE_CHARACTERS)
    if is_prolog(path, text, query):
        return read_prolog(path, text, query, listed, values)
    check_readable(path, suffix, text)
    if query is not None:
        raise NesyError(f"a query is only for a ProbLog file, and {path} is not one")
    if suffix == ".nesy":
        return from_rules(text, listed, values)._replace(name=path.name)
    if is_dimacs(path, text):
        return read_dimacs(path, text, listed, values)
    if is_task(path, text):
        return read_task(path, text, listed, values)
    try:
        return from_table(path, listed, values, text)
    except NesyError:
        if not (lines := constraint_lines(text)):
            raise
        return _from_constraints(path, lines, listed, values)


def from_table(
    source: Any, listed: ConceptList | None, values: int | None, text: str | None = None
) -> Compiled:
    """A truth table. Only this format waits for pandas."""
    from nesy.tables.reading import read_table
    from nesy.tables.truth_tables import read_truth_table

    concepts = declare(listed) if listed else ()
    names = [concept.name for concept in concepts]
    words = [word for concept in concepts for word in value_names(concept)]
    table = read_table(source, names, words, text=text, as_text=True)
    return read_truth_table(table, listed, values)


def _from_constraints(
    path: Path, lines: list[str], listed: ConceptList | None, values: int | None
) -> Compiled:
    try:
        compiled = from_rules(" and ".join(f"({line})" for line in lines), listed, values)
    except NesyError as error:
        raise type(error)(f"{path} was read as a constraint on each line: {error}") from None
    note = f"Each of its {len(lines):,} lines is a constraint, and the label is 1 where all hold."
    return compiled._replace(name=path.name, notes=(note,), is_constraint=True)
