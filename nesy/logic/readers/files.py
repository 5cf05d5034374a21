"""Finding and opening a user's file."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from nesy.logic import limits
from nesy.logic.errors import LimitError, NesyError
from nesy.logic.tasks import TASKS

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def as_path(source: object) -> Path | None:
    """The file that `source` names, whether or not it exists. None if it is no file name."""
    if isinstance(source, os.PathLike):
        return Path(source)
    if not isinstance(source, str) or "\n" in source or "\0" in source:
        return None
    # No expression ends in a dot and letters, or has a lone slash. But a/b is a slip for a // b.
    if re.search(r"\.[A-Za-z]\w*$|^(\.{0,2}|~)/\w|^[\w.-]{3,}(/[\w.-]+)+$", source):
        return Path(os.path.expanduser(source))  # noqa: PTH111 (Path's version can raise)
    plain = len(source) < 3 or source.lower() in TASKS
    return Path(source) if not plain and os.path.isfile(source) else None  # noqa: PTH113


@contextmanager
def open_text(path: Path, errors: str = "replace") -> Iterator[TextIO]:
    """Open a UTF-8 file, which may be compressed."""
    try:
        opener = _OPENERS.get(path.suffix.lower(), open)
        with opener(path, "rt", encoding="utf-8-sig", errors=errors) as file:
            yield file
    except FileNotFoundError:
        raise NesyError(f"no such file: {path}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise NesyError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from None


def read_text(path: Path) -> str:
    """The whole text of a small file. Stray bytes show as U+FFFD."""
    with open_text(path) as file:
        text = file.read(limits.FILE_CHARACTERS + 1)
    if len(text) > limits.FILE_CHARACTERS:
        raise LimitError(f"{path} is past the limit of {limits.FILE_CHARACTERS:,} characters")
    if "\0" in text:
        raise NesyError(f"{path} is not UTF-8 text. Save it as UTF-8; from a spreadsheet, as CSV.")
    return text


def fault(path: Path, line: int, message: str) -> NesyError:
    """An error that points at a line of a file."""
    return NesyError(f"{path}, line {line}: {message}")
