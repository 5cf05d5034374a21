"""Train on more and more data with a spurious rule in it. Run it again to resume."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from nesy.cli.options import Answer, add_sweep, keywords, whole_numbers
from nesy.cli.tables import add_plot, add_table


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "task",
        metavar="TASK",
        help="lego-pair, lego-constant, pvr, digits, cars-and-trucks, celeba, cebab, multinli, or "
        "a table of your own",
    )
    add("--sizes", type=whole_numbers, metavar="N,N", help="training examples (default: by task)")
    add(
        "--share",
        type=_shares,
        metavar="X,X",
        help="how much of the data shows the spurious rule, from 0 to 1 (default: by task). "
        "For a reasoning task, 'none' draws uniformly",
    )
    add(
        "--selection",
        type=lambda text: [word.strip().lower() for word in text.split(",")],
        metavar="LIST",
        help="for vision and language: typical, random or atypical (default: all three)",
    )
    add("--start", type=int, metavar="N", help="the random set that selection adds to")
    add("--recipe", help="small (default) or paper")
    add("--data", type=Path, metavar="PATH", help="your copy of a named task's data")
    add("--steps", type=int, metavar="N", help="updates per run (default: the recipe's)")
    add("--weight-decay", type=float, metavar="X", help="(default: the recipe's)")
    add("--test-size", type=int, metavar="N", help="examples in each test set or group")
    add_sweep(parser, seeds=5, out="results/starvation", stack=False)
    add_plot(parser)
    add_table(parser, "passes at every size, in place of --steps (default: the recipe's)")


def run(options: Namespace) -> Answer:
    from nesy.starvation import Summary, starve

    csv = str(Path(options.out) / "runs.csv")
    if options.plot:
        from nesy.plots import saving, selection_curves, size_curves

        saving.check(options.plot, options.data, Path(options.task))
    runs = starve(**keywords(options, "plot"))
    summary = Summary.of(runs)
    if options.plot:
        saving.save((selection_curves if runs[0].groups else size_curves)(runs), options.plot)
    if options.json:
        rows = [run.summary() for run in runs]
        return {"runs": len(runs), "csv": csv, "cells": summary.to_rows(), "rows": rows}
    return f"{summary!r}\n\nEvery run is in {csv}."


def _shares(text: str) -> list[float | None]:
    try:
        return [None if x.strip().lower() == "none" else float(x) for x in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(
            f"expected numbers from 0 to 1, as in 0.9 or 0.6,0.9, not {text!r}"
        ) from None
