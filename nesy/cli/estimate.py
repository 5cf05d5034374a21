"""Estimate a noisy β, as a table of p(y|c), from rows that have true concepts."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import add_program, program_files, program_from


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="with labels, and each concept's true values")
    add("--label", metavar="NAME", help="the column of labels")
    add("--out", type=Path, metavar="FILE", default="beta.csv", help="(default: %(default)s)")


def run(options: Namespace) -> str:
    program = program_from(options, needs_label=False)
    from nesy.runs.writing import make_room
    from nesy.training.estimation import estimate

    make_room(options.out, options.table, program_files(options))
    found = estimate(program, options.table, label=options.label)
    path = found.save(options.out)
    if options.json:
        return json.dumps(found.to_dict() | {"table": str(path)})
    return f"{found!r}\n\nThe table is in {path}. Give it to any command in place of the rules."
