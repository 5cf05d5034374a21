"""Record Table 1 of the independence paper. Run it again to resume."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import WHERE, add_recipe, add_sweep, given


def configure(parser: ArgumentParser) -> None:
    add_sweep(parser, seeds=20, out="results/table1")
    add_recipe(parser)


def run(options: Namespace) -> str:
    from nesy.training import Table1, reproduce

    runs = reproduce(options.out, **given(options, "seeds", "epochs", "lr", *WHERE))
    table, csv = Table1.of(runs), str(Path(options.out) / "runs.csv")
    if options.json:
        return json.dumps({"runs": len(runs), "csv": csv, "cells": table.to_rows()})
    return f"{table!r}\n\nEvery run is in {csv}."
