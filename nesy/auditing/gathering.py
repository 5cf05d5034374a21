"""The arguments of an audit, whether files, frames or arrays, as one body of evidence."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nesy.auditing import loading
from nesy.auditing.evidence import Evidence, from_arrays, with_answers, with_truth
from nesy.auditing.naming import Naming
from nesy.logic import NesyError, Program
from nesy.metrics import Readings
from nesy.runs.writing import Folder


def gather(
    naming: Naming, predictions: Any, truth: Folder | None, worlds: Any, labels: Any, answers: Any
) -> tuple[Program, Evidence]:
    """The program, which has the data's labels if it gives none itself, and the evidence."""
    program = naming.program
    if isinstance(answers, str):
        naming, answers = replace(naming, answer=answers), None
    with _as_file(predictions) as source:
        if not program.has_rule:
            program = _with_labels(naming, source, truth, labels, answers)
        evidence = _evidence(replace(naming, program=program), source, truth, worlds)
    evidence = with_truth(evidence, program, worlds, labels)
    return program, evidence if answers is None else with_answers(evidence, program, answers)


@contextmanager
def _as_file(predictions: Any) -> Iterator[Any]:
    """A path as a `Path`, and a data frame as a file that is read like any other table."""
    if isinstance(predictions, str | os.PathLike):
        yield Path(predictions).expanduser()
    elif not hasattr(predictions, "to_csv"):
        yield predictions
    else:
        with tempfile.TemporaryDirectory() as folder:
            predictions.to_csv(path := Path(folder, "frame.csv"), index=False)
            try:
                yield path
            except NesyError as error:
                raise NesyError(str(error).replace(str(path), "the data frame")) from None


def _with_labels(naming: Naming, predictions: Any, truth: Folder | None, *arrays: Any) -> Program:
    """Where the rules give no label, the labels are those that the evidence shows."""
    if isinstance(predictions, Readings):
        return naming.program.with_labels(predictions.program.labels)
    paths = [
        Path(path).expanduser()
        for path in (predictions, truth)
        if isinstance(path, str | os.PathLike)
    ]
    found = loading.labels_shown(naming, paths) or loading.indices_in(*arrays)
    return naming.program.with_labels([*dict.fromkeys(found)]) if found else naming.program


def _evidence(naming: Naming, predictions: Any, truth: Folder | None, worlds: Any) -> Evidence:
    path = predictions if isinstance(predictions, Path) else None
    apart = None if truth is None else Path(truth).expanduser()
    if apart and path and apart.resolve() == path.resolve():
        apart = None  # Read alone, its predictions would be taken for true values.
    given = apart and loading.read_truth(naming, apart)
    if given:
        naming = replace(naming, true=None, label=None)
    has_worlds = worlds is not None or bool(given and (given.worlds >= 0).any())
    if path:
        evidence = loading.read_evidence(naming, path, has_worlds)
    elif naming != Naming(naming.program, learned=naming.learned):
        raise NesyError("only a table has columns to name")
    else:
        evidence = from_arrays(naming.program, predictions)
    return loading.joined(evidence, given, apart) if given and apart else evidence
