"""A folder of records, one JSON file each, that survives a kill at any moment."""

import hashlib
import json
import re
from collections.abc import Container, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from nesy.errors import NesyError, check_choice
from nesy.runs import archive
from nesy.runs.writing import Folder, clear_drafts, make_folder, write_atomically

FORMAT = 1

_LISTING = re.compile(rb"task,(model,loss|size,share),")
_READERS = {
    "runs of the starvation paper": "nesy.starvation.load_runs",
    "forks": "nesy.starvation.recorded_forks",
}


class Record(Protocol):
    """A dataclass that holds the outcome of one config."""

    paper: ClassVar[str]
    """Which paper's experiments the record is from."""

    def summary(self) -> dict[str, Any]: ...

    @property
    def config(self) -> Hashable: ...

    @property
    def title(self) -> str: ...


R = TypeVar("R", bound=Record)


class Store(Generic[R]):
    """The records of type `kind` in `folder`/records, and in its records.zip if it has one."""

    def __init__(self, folder: Folder, kind: type[R]) -> None:
        self.folder = Path(folder)
        self._records, self._archive = self.folder / "records", self.folder / archive.NAME
        self._adapter, self._paper = TypeAdapter(kind), kind.paper
        self._kind = _kind_of(kind.paper, kind.__annotations__)

    def prepare(self) -> None:
        """Make sure that records can be written, and clear what a killed sweep left half done."""
        listing = self.folder / "runs.csv"
        if listing.is_file() and not _LISTING.match(listing.read_bytes()):
            raise NesyError(
                f"{listing} is not a list of runs, and would be lost. Use another folder."
            )
        for folder in (self.folder, self._records):
            make_folder(folder)
            clear_drafts(folder)

    @contextmanager
    def prepared(self) -> Iterator[None]:
        """`prepare`. If the work then fails, the new folders that it left empty are removed."""
        new = [folder for folder in (self._records, *self._records.parents) if not folder.exists()]
        try:
            self.prepare()
            yield
        except BaseException:
            with suppress(OSError):
                for folder in new:
                    folder.rmdir()
            raise

    def load(self) -> list[R]:
        """Every record. A damaged one is an error, and is left as it is."""
        loose = {}
        for path in self._records.glob("[!.]*.json"):
            # One that is gone has just been packed, so the archive is read last.
            with suppress(FileNotFoundError):
                loose[f"records/{path.name}"] = self._read(path)
        packed = dict(archive.members(self._archive, "records/"))
        return [
            loose[name] if name in loose else self._unpack(name, packed[name])
            for name in sorted({*loose, *packed})
        ]

    def save(self, record: R) -> Path:
        """Write `record` under a name that only its config has."""
        fields = self._adapter.dump_python(record, mode="json")
        data = {"format": FORMAT, "paper": self._paper, **fields}
        digest = hashlib.sha256(json.dumps(data["config"]).encode()).hexdigest()[:12]
        title = re.sub(r"[^a-z0-9]+", "-", record.title.lower())[-80:].strip("-")
        path = self._records / f"{title}-{digest}.json"
        write_atomically(path, json.dumps(data, separators=(",", ":")) + "\n")
        return path

    def select(self, where: Mapping[str, object]) -> list[R]:
        """The records with these values in their `summary`. To find none is an error."""
        records = self.load()
        if not records:
            raise NesyError(f"there are no records in {self.folder}")
        rows = [(record, record.summary()) for record in records]
        for column, wanted in where.items():
            check_choice("column", column, rows[0][1])
            values = {str(row[column]): None for _, row in rows}
            rows = [(record, row) for record, row in rows if row[column] == wanted]
            if not rows:
                raise NesyError(f"no run has {column}={wanted!r}. There are: {', '.join(values)}.")
        return [record for record, _ in rows]

    def _check_kind(self, kind: str) -> None:
        if kind != self._kind:
            reader = _READERS.get(kind, "nesy.load_runs")
            raise NesyError(
                f"{self.folder} holds {kind}, which {reader} reads. "
                f"Use another folder for {self._kind}."
            )

    def _unpack(self, name: str, content: bytes) -> R:
        later = archive.Later(self._archive.absolute(), f"{archive.DEFERRED}/{Path(name).name}")
        return self._read(self._archive / name, content, {archive.DEFERRED: later})

    def _read(self, path: Path, content: bytes | None = None, apart: Any = ()) -> R:
        try:
            content = path.read_bytes() if content is None else content
            data = json.loads(content)
            found = data.get("format") if isinstance(data, dict) else None
            if found == FORMAT:
                self._check_kind(_kind_of(data.get("paper", "independence"), data))
                return self._adapter.validate_python(dict(apart) | data)
            cause = "it has no format version"
        except (NesyError, FileNotFoundError):
            raise
        except ValidationError as error:
            found, cause = None, first_fault(error)
        except (OSError, ValueError) as error:
            found, cause = None, str(error)
        if isinstance(found, int) and found > FORMAT:
            raise NesyError(f"{path} has format {found}: upgrade nesy-shortcuts to read it")
        raise NesyError(
            f"the record {path} is damaged ({cause}). "
            "Move or delete that file, and a sweep will redo only its run."
        )


def _kind_of(paper: object, fields: Container[str]) -> str:
    """What a record with these fields is one of. A folder holds one kind."""
    return "forks" if "branches" in fields else f"runs of the {paper} paper"


def first_fault(error: ValidationError) -> str:
    """The first key that is missing or wrong, and how."""
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
