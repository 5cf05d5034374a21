"""A run's state on disk, so that it goes on after a disconnect."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from nesy.errors import NesyError
from nesy.runs.writing import make_folder, write_atomically

SECONDS = 300.0
"""The time between two checkpoints."""

# Checkpoints may hold tensors under the names on the left.
_RENAMED = {
    "dice/": "rng_state/",
    "/ask.": "/qkv.",
    "/tell.": "/projection.",
    "/think.": "/feed_forward.",
}

Parts = dict[str, dict[str, Tensor]]


class Checkpoint:
    """One safetensors file in `folder`, named after `key`: groups of tensors, and some JSON."""

    def __init__(self, folder: Path, key: object) -> None:
        self.path = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.safetensors"
        self._previous = self.path.with_suffix(".previous")

    def save(self, parts: Parts, notes: Any = None) -> None:
        flat = {
            f"{part}/{name}": tensor.detach().to("cpu", copy=True).contiguous()
            for part, tensors in parts.items()
            for name, tensor in tensors.items()
        }
        make_folder(self.path.parent)
        content = save(flat, {"notes": json.dumps(notes)})
        # To write over the last one would delete it at its full size.
        if self.path.exists():
            _discard(self._previous)
            self.path.replace(self._previous)
        write_atomically(self.path, content)
        _discard(self._previous)

    def load(self) -> tuple[Parts, Any] | None:
        """What was saved, or None if nothing was."""
        path = self.path if self.path.exists() else self._previous
        if not path.exists():
            return None
        parts: Parts = defaultdict(dict)
        try:
            with safe_open(path, "pt") as file:
                for key in file.keys():  # noqa: SIM118 (it is no mapping)
                    part, _, name = _current(key).partition("/")
                    parts[part][name] = file.get_tensor(key).clone()
                return parts, json.loads(file.metadata()["notes"])
        except (SafetensorError, OSError) as error:
            raise NesyError(
                f"the checkpoint {path} is damaged ({error}). Delete it to redo that run."
            ) from None

    def remove(self) -> None:
        _discard(self._previous)
        _discard(self.path)


def _current(key: str) -> str:
    for old, new in _RENAMED.items():
        key = key.replace(old, new)
    return key


def _discard(path: Path) -> None:
    """Empty it first: Google Drive keeps a deleted file in its bin, where it fills the quota."""
    if path.exists():
        emptied = path.replace(path.with_suffix(".empty"))
        emptied.write_bytes(b"")
        emptied.unlink()
