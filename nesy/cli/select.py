"""Choose typical rows of your table to train on, and write them with their errors."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import Answer, keywords
from nesy.cli.tables import add_table


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", help="a table, or an image folder")
    add("--count", type=int, required=True, metavar="N", help="rows to choose")
    add("--selection", type=str.lower, help="typical (default), random or atypical")
    add("--out", type=Path, required=True, metavar="FILE", help="the CSV file to write")
    add("--seed", type=int, metavar="N", help="(default: 0)")
    add_table(parser, "passes before the errors are taken (default: 2, and 60 steps)")


def run(options: Namespace) -> Answer:
    from nesy.starvation import select_rows

    chosen = select_rows(**keywords(options))
    if options.json:
        return {**chosen.to_dict(), "csv": str(options.out)}
    return f"{chosen!r}\n\nThe rows are in {options.out}."
