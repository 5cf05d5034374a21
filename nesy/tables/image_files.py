"""Finding image files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from nesy.errors import NesyError

_UNSUPPORTED = {".heic", ".heif", ".svg", ".dcm"}


def image_path(root: Path, cell: str) -> str:
    # A table made on Windows has backslashes.
    return str(root / os.path.expanduser(cell.replace("\\", "/")))  # noqa: PTH111


def image_endings() -> set[str]:
    """The suffixes of images' files, in lower case."""
    from PIL import Image

    return _UNSUPPORTED | {
        ending for ending, kind in Image.registered_extensions().items() if kind in Image.OPEN
    }


def image_files(folder: Path) -> Iterator[Path]:
    """Every image under `folder`, through links. Those that Pillow cannot read are listed too."""
    endings = image_endings()
    # A link back to a folder above would bring in the other classes, without end.
    visited = set(folder.resolve().parents)
    for at, folders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        if (real := Path(at).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _hidden(name))
        for path in (Path(at, name) for name in names if not _hidden(name)):
            if path.suffix.lower() in endings:
                yield path
            elif not path.exists():
                raise NesyError(f"{path} is a link to {path.readlink()}, which is not there")


def subfolders(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_dir() and not _hidden(path.name))
    except OSError as error:
        _unreadable(error)


def _unreadable(error: OSError) -> NoReturn:
    if isinstance(error, FileNotFoundError):
        raise NesyError(f"no such folder: {error.filename}") from None
    raise NesyError(f"cannot read the folder {error.filename}: {error.strerror}") from None


def _hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))
