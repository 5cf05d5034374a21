"""The arguments of the commands that open a saved model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from nesy.cli.options import add_device, given
from nesy.cli.settings import named_code

if TYPE_CHECKING:
    from nesy.training import ClassPredictor, Predictor

_OWN = ("model", "encoder", "method")


def add_saved_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file from --save")
    for role in _OWN:
        words = f"the {role}, if it was trained with your own"
        parser.add_argument(f"--{role}", dest=f"own_{role}", metavar="MODULE:NAME", help=words)
    add_device(parser)


def saved_model(options: Namespace) -> "Predictor | ClassPredictor":
    from nesy.training import load_model

    names = {role: getattr(options, f"own_{role}") for role in _OWN}
    code = {role: named_code(name) for role, name in names.items() if name}
    return load_model(options.model, **code, **given(options, "device"))
