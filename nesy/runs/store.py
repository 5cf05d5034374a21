"""A folder of records, one JSON file each, that survives a kill at any moment."""

import hashlib
import json
import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from nesy.logic import NesyError
from nesy.runs.files import make_folder, write_atomically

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
        """Make sure that records can be written."""
        make_folder(self.folder)
        make_folder(self._records)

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
