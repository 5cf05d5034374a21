"""Options that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from nesy.cli.settings import add_settings, named_code
from nesy.logic import FAMILIES, TASKS, Program, limits
from nesy.logic.paths import as_path
from nesy.settings import CODE, SPLIT_HELP, UNIT_HELP

Answer = str | dict[str, Any]
"""What a command prints: text or, with --json, plain data."""

PROGRAM_FLAGS = ("values", "concepts", "support", "query", "scene")


def add_program(parser: ArgumentParser) -> None:
    parser.add_argument(
        "program",
        metavar="PROGRAM",
        help="an expression, rules, a file (.nesy, DIMACS, truth table, rsbench YAML or ProbLog), "
        f"or a task: {', '.join(TASKS)}",
    )
    parser.add_argument("--values", type=int, metavar="N", help="values per concept (default: 2)")
    parser.add_argument("--support", type=Path, metavar="FILE", help="the worlds seen in training")
    add = parser.add_argument_group("more about the program").add_argument
    add("--concepts", metavar="LIST", help="the concepts in order, as in a,b:10,c")
    add("--query", metavar="GOAL", help='for a ProbLog file, as in "plus(a, b, Z)"')
    add("--scene", action="store_true", default=None, help="one input carries every concept")


def add_analysis(parser: ArgumentParser) -> None:
    """The flags of the commands that count shortcuts."""
    add_program(parser)
    add = parser.add_argument
    add("--split", metavar="COLUMN", help="the support's column of splits, or none")
    add("--family", help=f"{', '.join(FAMILIES)} (default: as declared, or shared)")
    add("--time-limit", type=float, metavar="S", help=f"in seconds (default: {limits.SECONDS})")
    add("--label-noise", type=float, metavar="X", help="share of labels replaced")


def program_from(options: Namespace, needs_label: bool = True) -> Program:
    settings = given(options, "concepts", "values", "support", "query")
    # Where the support is the command's only table, or its data too, --split is for it.
    tables = list(filter(None, map(vars(options).get, ("data", "table", "predictions"))))
    if options.support and tables in ([], [options.support]):
        settings |= given(options, "split")
    program = Program(options.program, needs_label=needs_label, **settings)
    return program.as_scene() if options.scene else program


def program_files(options: Namespace) -> list[Path]:
    """The files that the program may have been read from."""
    return [path for path in (as_path(options.program), options.support) if path]


def add_rows(parser: Any) -> None:
    """The flags of every command that reads examples."""
    parser.add_argument("--split", metavar="COLUMN", help=SPLIT_HELP)
    parser.add_argument("--unit", metavar="COLUMN", help=UNIT_HELP)


def add_recipe(parser: ArgumentParser) -> None:
    add_settings(parser, "epochs", "lr")
    add_device(parser)


def add_device(parser: Any) -> None:
    parser.add_argument("--device", help="auto (default), cpu, cuda or mps")


WHERE = ("jobs", "device", "cluster", "stack")
"""The options that say where a sweep runs, and that change none of its configs."""


def add_workers(parser: ArgumentParser, stack: bool = True) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: one per core)")
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to run on")
    if stack:
        words = "seeds to train as one batch (default: 20 on CUDA, and otherwise 1)"
        parser.add_argument("--stack", type=int, metavar="N", help=words)


def add_sweep(parser: ArgumentParser, seeds: int, out: str, stack: bool = True) -> None:
    parser.add_argument(
        "--seeds", type=int, metavar="N", default=seeds, help=f"seeds per cell (default: {seeds})"
    )
    add_workers(parser, stack)
    parser.add_argument("--out", metavar="DIR", default=out, help=f"for records (default: {out})")


def whole_numbers(text: str) -> list[int]:
    """Read a list such as `500,8000`."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    # "1,000" would otherwise be a set of 1 and a set of 0.
    if not parts or not all(re.fullmatch(r"[1-9][0-9_]*(?<!_)", part) for part in parts):
        raise ArgumentTypeError(
            f"expected whole numbers above 0 with commas only between them, as in 500,8000, "
            f"not {text!r}"
        )
    return [int(part) for part in parts]


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def keywords(options: Namespace, *apart_from: str) -> dict[str, Any]:
    """The options that are set, as keywords of the library. `module:Name` becomes that code."""
    own = ("json", "run", "program", *PROGRAM_FLAGS, *apart_from)
    settings = given(options, *(name for name in vars(options) if name not in own))
    code = (name for name in CODE if isinstance(settings.get(name), str))
    return settings | {name: named_code(settings[name]) for name in code}
