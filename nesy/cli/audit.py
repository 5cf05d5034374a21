"""Judge a model's concept predictions, from any framework, and write an HTML report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.advice import after_audit, with_advice
from nesy.cli.options import (
    Answer,
    add_program,
    add_rows,
    keywords,
    program_files,
    program_from,
)
from nesy.logic.analysis.remappings import FAMILIES


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    add = parser.add_argument
    add("predictions", type=Path, metavar="PREDICTIONS", help="a table, a .npy or a .npz")
    add("--truth", type=Path, metavar="FILE", help="a table of true concepts or labels, row by row")
    add("--predicted", metavar="PATTERN", help="the columns of predictions, as in '{}_pred'")
    add("--true", metavar="PATTERN", help="the columns of true concepts, as in '{}_gold' or '{}'")
    add(
        "--label",
        metavar="NAME",
        help="the column of true labels, or one for each part, with commas",
    )
    add(
        "--label-noise",
        type=float,
        metavar="X",
        help="the share of labels that are wrong at random",
    )
    add("--learned", action="store_true", help="the model has its own label layer")
    add(
        "--predicted-label",
        dest="predicted_labels",
        metavar="NAME",
        help="the column of the model's own labels",
    )
    add_rows(parser)
    add("--family", help=f"{', '.join(FAMILIES)} (default: as the predictions or the program say)")
    add("--time-limit", type=float, metavar="S", help="seconds for the analysis (default: 30)")
    add("--out", type=Path, metavar="FILE", default="audit.html", help="(default: %(default)s)")


def run(options: Namespace) -> Answer:
    program = program_from(options, needs_label=not options.learned)
    from nesy.auditing import audit
    from nesy.runs.writing import make_room

    make_room(options.out, options.predictions, options.truth, program_files(options))
    found = audit(program, options.predictions, **keywords(options, "predictions", "out"))
    path = found.save(options.out)
    advice = after_audit(options, found)
    if options.json:
        return with_advice({**found.to_dict(), "report": str(path)}, advice)
    return with_advice(f"{found!r}\n\nThe report is in {path}.", advice)
