"""Judge a model's concept predictions, from any framework, and write an HTML report."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import add_program, given, program_from


def configure(parser: ArgumentParser) -> None:
    add_program(parser)
    add = parser.add_argument
    add("predictions", type=Path, metavar="PREDICTIONS", help="a table, a .npy or a .npz")
    add("--truth", type=Path, metavar="FILE", help="a table of true concepts or labels, row by row")
    add("--family", help="shared (default), separate, permuted or any")
    add("--time-limit", type=float, metavar="S", help="seconds for the analysis (default: 30)")
    add("--out", type=Path, metavar="FILE", default="audit.html", help="(default: %(default)s)")


def run(options: Namespace) -> str:
    program = program_from(options)
    from nesy.auditing import audit
    from nesy.auditing.files import read_truth
    from nesy.runs.files import make_room

    inputs = (options.predictions, options.truth, options.support, Path(options.program))
    make_room(options.out, *inputs)
    truth = read_truth(program, options.truth) if options.truth else ()
    found = audit(program, options.predictions, *truth, **given(options, "family", "time_limit"))
    path = found.save(options.out)
    if options.json:
        return json.dumps({**found.to_dict(), "report": str(path)})
    return f"{found!r}\n\nThe report is in {path}."
