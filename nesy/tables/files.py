"""Opening a user's text file."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nesy.errors import LimitError, NesyError
from nesy.tables.formats.foreign import BINARY

THROUGH_PANDAS = (".parquet", ".xlsx", ".xlsm")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def suffix_of(path: Path) -> str:
    """In lower case, and apart from any for compression."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def read_text(path: Path, most: int | None = None) -> str:
    """A UTF-8 file of at `most` so many characters. `check_decoded` finds any stray bytes."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            text: str = file.read(most and most + 1)
    except FileNotFoundError:
        raise NesyError(f"no such file: {path}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise NesyError(f"cannot read {path}: {cause}") from None
    if most and len(text) > most:
        raise LimitError(f"{path} is past the limit of {most:,} characters")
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


def fault(path: Path | str, line: int, message: str) -> NesyError:
    """An error that points at a line of a file."""
    return NesyError(f"{path}, line {line}: {message}")
