"""The `nesy` command. Each subcommand imports its library only when it runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from nesy import __version__
from nesy.cli import analyse, atlas, audit, census, predict, reproduce, sizes, starve, study, train
from nesy.logic import NesyError


def parser() -> argparse.ArgumentParser:
    """The parser of every subcommand."""
    top = argparse.ArgumentParser(
        prog="nesy", description="Reasoning shortcuts in neurosymbolic models."
    )
    top.add_argument("--version", action="version", version=f"nesy-shortcuts {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (analyse, train, predict, audit, reproduce, atlas, census, starve, sizes, study):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(run=module.run)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status: 2 for bad input."""
    options = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Reports have arrows, which some consoles cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(options.run(options), flush=True)
    except NesyError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\ninterrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
