"""Writing results, so that a kill or a full disk never leaves half a file."""

import csv
import errno
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import psutil

from nesy.errors import NesyError

Folder = str | os.PathLike[str]

_DRAFT = re.compile(r"\..+\.(?:json|csv|zip|safetensors)\.([0-9]{1,9})\.tmp")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""With any quotes before it, so that a reader can always take exactly one off."""
_NEGATIVE = re.compile(r"-(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


def make_folder(folder: Path) -> None:
    """Make `folder` and try writing to it, so that a fault shows before any work is done."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def make_room(path: Path, *inputs: Path | Iterable[Path] | None) -> None:
    """Make sure that the file `path` can be written, and is none of a command's `inputs`.

    An iterable of inputs is gone through only if there is a file to lose.
    """
    with _writing(path):
        if path.is_dir():
            raise NesyError(f"{path} is a folder. Name a file in it.")
        if _is_stream(path):
            return
        groups = ([each] if isinstance(each, Path) else each for each in inputs if each)
        if path.exists() and any(_same(path, other) for other in chain.from_iterable(groups)):
            raise NesyError(f"{path} is an input of this command. Write to another file.")
        make_folder(_target(path).parent)


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows that share their columns. Text that looks like a formula is marked as text."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(map(_as_text, rows[0]))
    writer.writerows(map(_as_text, row.values()) for row in rows)
    write_atomically(path, table.getvalue())


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a reader finds the old file or the new, never a part.

    A link is followed, and a pipe or a device is written to as it is.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with _writing(path):
        if _is_stream(path):
            path.write_bytes(data)
            return
        target = _target(path)
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def clear_drafts(folder: Path) -> None:
    """Remove the drafts of `write_atomically` whose process was killed."""
    for draft in folder.glob(".*.tmp"):
        if (found := _DRAFT.fullmatch(draft.name)) and not psutil.pid_exists(int(found[1])):
            draft.unlink(missing_ok=True)


def _as_text(cell: object) -> object:
    risky = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if risky and not _NEGATIVE.fullmatch(str(cell)) else cell


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _target(path: Path) -> Path:
    """The file at the end of any links."""
    if (target := Path(os.path.realpath(path))).is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    return target


def _same(path: Path, other: Path) -> bool:
    # Path's own version raises on a long name, which an expression can be.
    return os.path.exists(other) and path.samefile(other)  # noqa: PTH110


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NesyError(f"cannot write to {path}: {error.strerror or error}") from None
