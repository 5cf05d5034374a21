"""Finding and opening a user's file."""

import bz2
import gzip
import io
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
from nesy.logic.readers import converted
from nesy.logic.readers.foreign import BINARY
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


def suffix_of(path: Path) -> str:
    """In lower case, and apart from any for compression."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a UTF-8 file, which may be compressed, or a table that is `converted`.

    `check_decoded` finds any stray bytes.
    """
    try:
        if (text := converted.as_text(path)) is not None:
            yield io.StringIO(text)
            return
        opener = _OPENERS.get(path.suffix.lower(), open)
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file
    except FileNotFoundError:
        raise NesyError(f"no such file: {path}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise NesyError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from None


def read_text(path: Path) -> str:
    """The whole text of a small file."""
    with open_text(path) as file:
        text = file.read(limits.FILE_CHARACTERS + 1)
    if len(text) > limits.FILE_CHARACTERS:
        raise LimitError(f"{path} is past the limit of {limits.FILE_CHARACTERS:,} characters")
    if "\0" in text:
        raise not_text(path)
    return text


def check_decoded(path: Path, text: str) -> None:
    """Refuse stray bytes in a part of a file that is used. In a title they do no harm."""
    if not text.isascii() and re.search("[\udc80-\udcff]", text):
        raise not_text(path)


def not_text(path: Path) -> NesyError:
    if kind := BINARY.get(suffix_of(path)):
        return NesyError(f"{path} is {kind}, and not UTF-8 text. Save a table as CSV UTF-8.")
    return NesyError(f"{path} is not UTF-8 text. From a spreadsheet, save it as CSV UTF-8.")


def fault(path: Path, line: int, message: str) -> NesyError:
    """An error that points at a line of a file."""
    return NesyError(f"{path}, line {line}: {message}")
