"""List the rows of a table whose concepts are worth labelling next."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nesy.cli.options import Answer, add_rows, given
from nesy.cli.saved import add_saved_model, saved_model


def configure(parser: ArgumentParser) -> None:
    add_saved_model(parser)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="FILE", help="the table that it trained on")
    add("--count", type=int, metavar="N", help="inputs to list (default: 10)")
    add_rows(parser)


def run(options: Namespace) -> Answer:
    from nesy.training import next_labels

    settings = given(options, "count", "split", "unit")
    found = next_labels(saved_model(options), options.data, progress=True, **settings)
    return found.to_dict() if options.json else repr(found)
