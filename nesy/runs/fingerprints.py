"""A digest of a user's code or data, which is the same in every process until that changes.

It reads bytecode, since a class in a notebook has no source file. It follows what the code refers
to through the user's own modules, and stops at installed packages.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import torch
from torch import Tensor

from nesy.logic import Program

_FOUNDATIONS = frozenset({"nesy", "torch", *sys.stdlib_module_names})
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
_LOGGING = ("append", "extend", "add")


class Fingerprint:
    """The `digest` of `thing`, and the user's `modules` that it draws on."""

    def __init__(self, thing: Any) -> None:
        self.modules: set[ModuleType] = set()
        # Each thing is kept beside its digest, so that its id is not used again.
        self._seen: dict[int, tuple[Any, bytes]] = {}
        self.digest = self._of(thing).hex()[:16]

    def _of(self, thing: Any) -> bytes:
        if thing is None or isinstance(thing, int | float | complex | str | bytes):
            plain = thing if isinstance(thing, bytes) else ascii(thing).encode()
            return hashlib.sha256(plain).digest()
        if id(thing) not in self._seen:
            self._seen[id(thing)] = thing, b"itself"
            digests = [self._of(part) for part in self._parts(thing)]
            if isinstance(thing, set | frozenset):
                digests.sort()
            self._seen[id(thing)] = thing, hashlib.sha256(b"".join(digests)).digest()
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> Any:
        """What decides how `thing` behaves."""
        match thing:
            case Tensor() if torch.nn.parameter.is_lazy(thing) or thing.is_meta:
                return (str(thing.dtype),)
            case Tensor():
                dense = (thing.dequantize() if thing.is_quantized else thing).detach().to_dense()
                numbers = dense.cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
                return str(thing.dtype), (*thing.shape,), hashlib.sha256(numbers.data).digest()
            case Program():
                return (thing.to_dict(),)
            case dict():
                return thing.items()
            case list() | tuple() | set() | frozenset():
                return thing
            case CodeType():
                return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames
            case ModuleType():
                return (thing.__name__,)
            case type() | FunctionType():
                return self._definition(thing)
            case staticmethod() | classmethod():
                return (thing.__func__,)
            case property():
                return thing.fget, thing.fset
            case cached_property():
                return (thing.func,)
        if hasattr(type(thing), "cache_info"):
            return (thing.__wrapped__,)
        # An open file or a lock cannot be pickled, and goes by its type alone.
        with suppress(Exception):
            state = thing.__reduce_ex__(2)
            return type(thing), *(list(p) if isinstance(p, Iterator) else p for p in state)
        return (type(thing),)

    def _definition(self, thing: Any) -> Iterator[Any]:
        yield thing.__name__
        if isinstance(thing, FunctionType):
            yield getattr(thing, "__wrapped__", None)
        home = thing.__module__ if isinstance(thing, type) else thing.__globals__.get("__name__")
        if not self._is_users(home or ""):
            if home.partition(".")[0] not in _FOUNDATIONS:
                yield file_digest(Path(str(sys.modules[home].__file__)))
        elif isinstance(thing, type):
            yield thing.__bases__
            for name, member in sorted(vars(thing).items()):
                # Python keeps its own notes under these names, such as the line number.
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_")):
                    yield name, member
        else:
            yield thing.__code__, thing.__defaults__, thing.__kwdefaults__
            yield from self._referred(thing)

    def _referred(self, function: FunctionType) -> Iterator[Any]:
        """The globals and enclosed variables that it reads, without its own logs and counters."""
        scope, steps = dict(function.__globals__), list(_instructions(function.__code__))
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The variable has no value yet.
                scope[name] = cell.cell_contents
        read = [s.argval for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME")]
        attributes = [s.argval for s in steps if s.opname in _ATTRIBUTE_LOADS]
        written = [s.argval for s in steps if s.opname in ("STORE_GLOBAL", "STORE_DEREF")]
        written += [
            step.argval
            for step, after in pairwise(steps)
            if after.argval in _LOGGING and step.argval in read
            if isinstance(scope.get(step.argval), list | set)
        ]
        values = [
            scope[name] for name in dict.fromkeys(read) if name in scope and name not in written
        ]
        values += _imported(function, steps)
        opened = set()
        for value in values:
            yield value
            if isinstance(value, ModuleType) and value not in opened:
                opened.add(value)
                if self._is_users(value.__name__):
                    values += [vars(value)[name] for name in attributes if name in vars(value)]

    def _is_users(self, name: str) -> bool:
        module = sys.modules.get(name)
        if name != "__main__" and _is_installed(name, getattr(module, "__file__", None)):
            return False
        if module is not None:
            self.modules.add(module)
        return True


def _is_installed(name: str, file: str | None) -> bool:
    folders = {"site-packages", "dist-packages"}.intersection(Path(file or "").parts)
    return bool(folders) or name.partition(".")[0] in _FOUNDATIONS


def _imported(function: FunctionType, steps: list[dis.Instruction]) -> Iterator[ModuleType]:
    """The user's own modules that a function imports in its body. Each is imported here."""
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            # A module that fails to import will fail again in the run, and say why there.
            with suppress(Exception):
                top = step.argval.partition(".")[0]
                spec: Any = None if level.argval else find_spec(top)
                if level.argval or not _is_installed(top, spec.origin):
                    yield __import__(
                        step.argval, function.__globals__, {}, names.argval, level.argval
                    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def file_digest(path: Path) -> bytes | None:
    """Of a file's content, or None if it cannot be read. An unchanged file is read once."""
    try:
        status = path.stat()
        return _content_digest(path, status.st_size, status.st_mtime_ns) if path.is_file() else None
    except OSError:
        return None


@lru_cache(maxsize=2**18)
def _content_digest(path: Path, size: int, changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
