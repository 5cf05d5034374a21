"""Count the Boolean programs on a few bits that have shortcuts, and that allow awareness."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from nesy.cli.options import Answer
from nesy.logic import census

# Bits have one type and an input each, so `typed` and `inputs` would only repeat `shared`.
_FAMILIES = ("shared", "separate", "permuted", "any")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--bits", type=int, default=3, metavar="N", help="2 to 4 (default: 3)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="also write DIR/census-N.csv")


def run(options: Namespace) -> Answer:
    rows = [asdict(tally) for family in _FAMILIES for tally in census(options.bits, family)]
    if options.out:
        from nesy import __version__
        from nesy.runs.writing import make_folder, write_csv

        make_folder(options.out)
        recorded = [{**row, "version": __version__} for row in rows]
        write_csv(options.out / f"census-{options.bits}.csv", recorded)
    if options.json:
        return {"tallies": rows}
    lines = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)
