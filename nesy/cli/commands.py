"""The subcommands, and how their answers and errors are shown."""

import argparse
import io
import json
import os
import re
import sys
import textwrap
from collections.abc import Sequence
from contextlib import redirect_stderr
from importlib import import_module

from nesy import __version__
from nesy.cli.progress import Log
from nesy.errors import NesyError

_COMMANDS = (
    "analyse",
    "repair",
    "train",
    "predict",
    "audit",
    "label",
    "estimate",
    "groups",
    "select",
)
"""Each is a module here, with its help as its docstring, `configure(parser)` and `run(options)`."""
_BOOK_COMMANDS = ("reproduce", "atlas", "census", "sizes", "study", "starve")

_NO_MEMORY = re.compile("can't allocate memory|out of memory")


def parser() -> argparse.ArgumentParser:
    """The parser of every subcommand."""
    top = argparse.ArgumentParser(
        prog="nesy",
        description="Reasoning shortcuts in neurosymbolic models.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"nesy-shortcuts {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    top.epilog = "commands that regenerate the book:"
    for name in (*_COMMANDS, *_BOOK_COMMANDS):
        module = import_module(f"nesy.cli.{name}")
        if name in _COMMANDS:
            command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        else:
            # argparse has one list of commands, and leaves out those that have no help.
            command = commands.add_parser(name, description=module.__doc__)
            entry = f"    {name:10}{module.__doc__}"
            top.epilog += "\n" + textwrap.fill(entry, 78, subsequent_indent=" " * 14)
        module.configure(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(run=module.run)
    return top


def execute(arguments: Sequence[str] | None) -> int:
    """Print a command's answer, or its error, and return the exit status."""
    options = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Reports have arrows, which some consoles cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        is_logged = sys.stderr and not sys.stderr.isatty()
        with redirect_stderr(Log(sys.stderr) if is_logged else sys.stderr):
            answer = options.run(options)
        print(_as_json(answer) if options.json else answer, flush=True)
    except NesyError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except (MemoryError, RuntimeError) as error:
        # Estimates cannot foresee a limit on the process, or another program's needs.
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        print(f"error: out of memory. Use less data, or smaller batches. {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _as_json(answer: object) -> str:
    """JSON has no NaN or Infinity, so they become null."""
    text = json.dumps(answer)
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text
