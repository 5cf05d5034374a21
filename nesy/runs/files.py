"""Writing results, so that a kill or a full disk never leaves half a file."""

import csv
import io
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from nesy.logic import NesyError

Folder = str | os.PathLike[str]


def make_folder(folder: Path) -> None:
    """Make `folder` and try writing to it, so that a fault shows before any work is done."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def make_room(path: Path, *inputs: Path | None) -> None:
    """Make sure that the file `path` can be written, and is none of a command's `inputs`."""
    with _writing(path):
        if path.is_dir():
            raise NesyError(f"{path} is a folder. Name a file in it.")
        if any(other and path.resolve() == other.resolve() for other in inputs):
            raise NesyError(f"{path} is an input of this command. Write to another file.")
    make_folder(path.parent)


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows that share their columns. Text that looks like a formula is marked as text."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
            for cell in row.values()
        )
    write_atomically(path, table.getvalue())


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a reader finds the old file or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with _writing(path):
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NesyError(f"cannot write to {path}: {error.strerror or error}") from None
