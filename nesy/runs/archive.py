"""A folder's records as one zip file, with each trajectory apart so that it is read on demand."""

import io
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from filelock import FileLock

from nesy.errors import NesyError
from nesy.runs.writing import Folder, write_atomically

NAME = "records.zip"
DEFERRED = "trajectory"


class Later(NamedTuple):
    """A file of an archive that has not been read yet."""

    archive: Path
    name: str

    def read(self) -> bytes:
        for _, content in members(self.archive, self.name):
            return content
        raise NesyError(f"{self.archive} has been moved or changed, and lacks {self.name}")


def pack(folder: Folder) -> Path:
    """Move the records of a sweep's folder into its records.zip, which is read in their place."""
    if not Path(folder).is_dir():
        raise NesyError(f"there are no records in {folder}")
    # Otherwise two packers could each write an archive that lacks the other's records.
    with FileLock(Path(folder, ".pack.lock")):
        return _pack(Path(folder))


def _pack(folder: Path) -> Path:
    path, loose = folder / NAME, sorted(folder.glob("records/[!.]*.json"))
    files = dict(members(path))
    for file in loose:
        try:
            record = json.loads(file.read_bytes())
        except ValueError as error:
            raise NesyError(f"the record {file} is damaged ({error})") from None
        if DEFERRED in record:
            files[f"{DEFERRED}/{file.name}"] = _compact(record.pop(DEFERRED))
        files[f"records/{file.name}"] = _compact(record)
    if not files:
        raise NesyError(f"there are no records in {folder}")
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in sorted(files.items()):
            # A ZipInfo has a fixed date, so the same records give the same file.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    write_atomically(path, packed.getvalue())
    for file in loose:
        file.unlink()
    return path


def members(path: Path, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    """The name and content of each file whose name starts so. A missing archive has none."""
    if not path.exists():
        return
    try:
        with ZipFile(path) as archive:
            yield from ((n, archive.read(n)) for n in archive.namelist() if n.startswith(prefix))
    except (BadZipFile, OSError, zlib.error) as error:
        raise NesyError(f"{path} is damaged ({error})") from None


def _compact(data: Any) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()
