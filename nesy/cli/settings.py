"""A flag for each setting of a run, and the user's own code given as `module:Name`."""

import re
import sys
from argparse import BooleanOptionalAction
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

from nesy.errors import NesyError
from nesy.settings import CODE, SETTINGS, Settings

_METAVARS: dict[Any, str] = {int: "N", float: "X", str: "NAME", Path: "FILE"}
_OF_RECIPE = ("epochs", "lr", "batch_size", "optimiser", "schedule", "labelling")


def add_settings(parser: Any, *names: str) -> None:
    """Add these settings' flags to a parser or a group. A flag that is left out gives None."""
    for field in (field for field in fields(Settings) if field.name in names):
        setting, kind = SETTINGS[field.name], (*get_args(field.type), field.type)[0]
        kind = Path if field.name == "data" else kind
        words = setting.help + (", or module:Name" if field.name in CODE else "")
        if field.name in _OF_RECIPE:
            words += f" (the paper's: {field.default})"
        elif field.default not in (None, 0) or field.name == "seed":
            words += f" (default: {field.default})"
        value: dict[str, Any] = {"type": kind, "metavar": _METAVARS.get(kind)}
        form = {"action": BooleanOptionalAction} if kind is bool else value
        parser.add_argument(f"--{field.name.replace('_', '-')}", help=words, **form)


def named_code(text: str) -> Any:
    """What `module:Name` or `folder/file.py:Name` names. Text with no colon stays a name.

    Encoders that are set one by one, as in `photo=module:Name`, give a dict.
    """
    if re.match(r"\w+=", text) and ":" in text:
        pairs = (part.partition("=") for part in text.split(","))
        return {name.strip(): named_code(code.strip()) for name, _, code in pairs}
    where, colon, name = text.rpartition(":")
    if not colon:
        return text
    file = Path(where).expanduser()
    folder, module = (file.parent, file.stem) if file.suffix == ".py" else (Path(), where)
    if not all(part.isidentifier() for part in (*module.split("."), name)):
        raise NesyError(f"{text!r} is not of the form module:Name, such as my_models:Wide")
    if (first := str(folder.absolute())) not in sys.path:
        sys.path.insert(0, first)
    try:
        found = import_module(module)
    except ModuleNotFoundError as error:
        raise NesyError(f"cannot import {where}, from {first}: {error}") from None
    if not hasattr(found, name):
        raise NesyError(f"{getattr(found, '__file__', where)} defines no {name}")
    return getattr(found, name)
