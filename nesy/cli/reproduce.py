"""Record Table 1 of the independence paper. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import Answer, add_recipe, add_sweep, keywords
from nesy.cli.settings import named_code


def configure(parser: ArgumentParser) -> None:
    add_sweep(parser, seeds=20, out="results/table1")
    add_recipe(parser)
    for role in ("model", "loss"):
        words = f"a {role} to add to the paper's: a name, or module:Name. It may be repeated."
        parser.add_argument(f"--{role}", action="append", default=[], metavar="NAME", help=words)
    parser.add_argument("--latex", action="store_true", help="print the table as LaTeX")


def run(options: Namespace) -> Answer:
    from nesy.experiments import Table1, reproduce
    from nesy.experiments.grids import PAPER_LOSSES, PAPER_MODELS

    models = [*dict.fromkeys([*PAPER_MODELS, *map(named_code, options.model)])]
    losses = [*dict.fromkeys([*PAPER_LOSSES, *map(named_code, options.loss)])]
    recipe = keywords(options, "model", "loss", "latex")
    runs = reproduce(models=models, losses=losses, **recipe)
    table, csv = Table1.of(runs), str(Path(options.out) / "runs.csv")
    if options.json:
        return {"runs": len(runs), "csv": csv, "cells": table.to_rows()}
    if options.latex:
        return table.to_latex()
    return f"{table!r}\n\nEvery run is in {csv}."
