"""From a file and a query to β."""

import re
import sys
from collections.abc import Hashable
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from nesy.errors import NesyError
from nesy.logic.concepts import Concept, ConceptList, declare, describe
from nesy.logic.diagrams.chances import Chances, marginalised, normalised
from nesy.logic.diagrams.diagram import Diagram
from nesy.logic.diagrams.rounding import without_rounding
from nesy.logic.labels import NO_ANSWER
from nesy.logic.sources import Compiled, where_answered
from nesy.tables.files import check_decoded, suffix_of
from nesy.tables.formats.prolog.answers import compile_answers
from nesy.tables.formats.prolog.choices import Ground, as_concepts

_SUFFIXES = (".pl", ".plp", ".pro", ".prolog", ".problog")
_SIGN = re.compile(r"(?m)^[ \t]*(?:(?:nn\(|t\(|[0-9.]).{0,500}::|[a-z]\w*(?:\(.{0,500}\))? *:-)")


def is_prolog(path: Path, text: str, query: str | None) -> bool:
    """A file is run only where its name or a query says that it is Prolog."""
    if (suffix := suffix_of(path)) in _SUFFIXES:
        return True
    if (
        suffix not in ("", ".txt")
        or not _SIGN.search(text)
        or re.search(r"(?m)^(rel |#show)", text)
    ):
        return False
    if query is None:
        raise NesyError(f"{path} looks like ProbLog. To run it, name it .pl or give --query.")
    return True


def read_prolog(
    path: Path, text: str, query: str | None, listed: ConceptList | None, values: int | None
) -> Compiled:
    """The query's constants are the inputs, and its variables are the label."""
    check_decoded(path, re.sub(r"%.*", "", text))
    if find_spec("problog") is None:
        raise NesyError(f"to read {path}, install ProbLog: pip install 'nesy-shortcuts[problog]'")
    try:
        ground = _ground(path, text, query)
        concepts = as_concepts(ground)
        if values is not None and any(concept.values != values for concept in concepts.values()):
            raise NesyError("it fixes the values of its concepts, so give no number of values")
        if listed:
            by_name = {concept.name: key for key, concept in concepts.items()}
            order = [concept.name for concept in declare(listed)]
            if set(order) != by_name.keys():
                raise NesyError(f"a list can only reorder its concepts: {', '.join(by_name)}")
            concepts = {by_name[name]: concepts[by_name[name]] for name in order}
        ordered = tuple(concepts.values())
        beta, notes = _beta(ground, concepts)
    except NesyError as error:
        raise type(error)(f"{path}: {error}") from None
    text = f"{path.name}, with the query {ground.query}"
    compiled = Compiled(path.name, text, ordered, beta, notes=notes)
    return where_answered(compiled, beta, NO_ANSWER, "query")


def _beta(ground: Ground, concepts: dict[Hashable, Concept]) -> tuple[Diagram, tuple[str, ...]]:
    """A chance is read straight after the concept that has its arguments, or else last."""
    chances, places = ground.chances, {ground.choices[key].arguments: key for key in concepts}
    after = {key: {key: concept} for key, concept in concepts.items()}
    for key, choice in chances.items():
        follows = places.get(choice.arguments, next(reversed(concepts)))
        after[follows][key] = Concept(choice.predicate, len(choice.values))
    layers = {key: variable for some in after.values() for key, variable in some.items()}
    beta = _as_function(compile_answers(ground, layers), ground, tuple(layers.values()))
    if not chances:
        return beta, ()
    shares = {}
    for depth, key in enumerate(layers):
        if key not in chances:
            continue
        try:
            shares[depth] = normalised(chances[key].chances)
        except NesyError as error:
            raise NesyError(f"in {chances[key].predicate}, {error}") from None
    beta, rounded = without_rounding(beta)
    names = ", ".join(dict.fromkeys(choice.predicate for choice in chances.values()))
    note = f"No network reads {names}, so such facts are chances, and not concepts."
    silent = Chances.of({NO_ANSWER: 1.0})
    beta = marginalised(beta, shares).map(lambda leaf: NO_ANSWER if leaf == silent else leaf)
    return beta, (*rounded, note)


def _ground(path: Path, text: str, query: str | None) -> Ground:
    from nesy.tables.formats.prolog.grounding import ground

    try:
        # What the program writes must not spoil a command's JSON.
        with redirect_stdout(sys.stderr):
            return ground(path, text, query)
    except NesyError:
        raise
    except (Exception, SystemExit) as error:  # The file is code, and may raise anything.
        raise NesyError(f"ProbLog failed with {type(error).__name__}: {error}") from None


def _as_function(answers: Diagram, ground: Ground, concepts: tuple[Concept, ...]) -> Diagram:
    """β from each world's answers, of which there may be at most one."""
    if not ground.has_variables:
        return answers.map(len)
    if not any(answers.leaves):
        raise NesyError(f"{ground.query} has no answer in any world")
    if (world := next(answers.worlds(lambda found: len(found) > 1), None)) is not None:
        first, second = answers(world)
        raise NesyError(
            f"{ground.query} has both {first!r} and {second!r} as answers when "
            f"{describe(concepts, world)}. A program must give a world only one label."
        )
    return answers.map(lambda found: found[0] if found else NO_ANSWER)
