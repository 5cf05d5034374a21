"""A folder of records, one JSON file each, that survives a kill at any moment."""

import csv
import hashlib
import io
import json
import os
import re
import tempfile
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from nesy.logic import NesyError

FORMAT = 1


class Record(Protocol):
    """A dataclass that holds the outcome of one config."""

    @property
    def config(self) -> Hashable: ...

    @property
    def title(self) -> str: ...


R = TypeVar("R", bound=Record)


class Store(Generic[R]):
    """The records of type `kind` in `folder`/records."""

    def __init__(self, folder: str | os.PathLike[str], kind: type[R]) -> None:
        self.folder = Path(folder)
        self._records = self.folder / "records"
        self._adapter = TypeAdapter(kind)

    def prepare(self) -> None:
        """Make the folder and try writing to it, so that a fault shows before any training."""
        for folder in (self.folder, self._records):
            with _writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()

    def load(self) -> list[R]:
        """Every record. A damaged one is an error, and is left as it is."""
        return [self._read(path) for path in sorted(self._records.glob("[!.]*.json"))]

    def save(self, record: R) -> Path:
        """Write `record` under a name that only its config has."""
        data = {"format": FORMAT, **self._adapter.dump_python(record, mode="json")}
        digest = hashlib.sha256(json.dumps(data["config"]).encode()).hexdigest()[:12]
        title = re.sub(r"[^a-z0-9]+", "-", record.title.lower())[-80:].strip("-")
        path = self._records / f"{title}-{digest}.json"
        write_atomically(path, json.dumps(data, separators=(",", ":")) + "\n")
        return path

    def _read(self, path: Path) -> R:
        try:
            content = path.read_bytes()
            data = json.loads(content)
            found = data.get("format") if isinstance(data, dict) else None
            if found == FORMAT:
                return self._adapter.validate_json(content)
            cause = "it has no format version"
        except ValidationError as error:
            first = error.errors()[0]
            found, cause = None, f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except (OSError, ValueError) as error:
            found, cause = None, str(error)
        if isinstance(found, int) and found > FORMAT:
            raise NesyError(f"{path} has format {found}: upgrade nesy-shortcuts to read it")
        raise NesyError(
            f"the record {path} is damaged ({cause}). "
            "Move or delete that file, and a sweep will redo only its run."
        )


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


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader finds the old text or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with _writing(path):
        try:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.write(text)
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
