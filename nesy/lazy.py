"""Names that a package offers, and imports only when they are first used."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def exports(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The package's `__getattr__`, `__dir__` and `__all__`.

    It offers what its `__init__` imports as `X as X`. Such an import under `if TYPE_CHECKING` is
    made when the name is first used.
    """
    loader: Any = sys.modules[package].__loader__
    homes = {
        alias.name: str(node.module)
        for node in ast.walk(ast.parse(loader.get_source(package)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }

    def attribute(name: str) -> Any:
        if homes.get(name, package) != package:
            return getattr(import_module(homes[name]), name)
        if name.isidentifier() and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return attribute, lambda: sorted(homes), sorted(homes)
