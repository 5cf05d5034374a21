"""Estimate a noisy β, as a table of p(y|c), from rows that have true concepts."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import Answer, add_program, add_rows, keywords, program_files, program_from
from nesy.errors import NesyError

_USUAL = Path("beta.csv")


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="with labels, and each concept's true values")
    add("--label", metavar="NAME", help="the column of labels")
    add("--features", metavar="LIST", help="as for train, so that both find the same copies")
    add_rows(parser)
    add("--seed", type=int, metavar="N", help="chooses the rows that are held out (default: 0)")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"(default: {_USUAL}, unless that is there already)",
    )


def run(options: Namespace) -> Answer:
    program = program_from(options, needs_label=False)
    from nesy.runs.writing import make_room
    from nesy.training.estimation import estimate

    if options.out is None and _USUAL.exists():
        raise NesyError(
            f"{_USUAL} is there already. Name a file with --out, even to replace that one."
        )
    make_room(out := options.out or _USUAL, options.table, program_files(options))
    found = estimate(program, **keywords(options, "out"))
    path = found.save(out)
    if options.json:
        return found.to_dict() | {"table": str(path)}
    return f"{found!r}\n\nThe table is in {path}. Give it to any command in place of the rules."
