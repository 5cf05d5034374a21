"""A run's state on disk, so that it goes on after a disconnect."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from nesy.logic import NesyError
from nesy.runs.files import make_folder, write_atomically

SECONDS = 300.0
"""The time between two checkpoints."""

Parts = dict[str, dict[str, Tensor]]


class Checkpoint:
    """One safetensors file in `folder`, named after `key`: groups of tensors, and some JSON."""

    def __init__(self, folder: Path, key: object) -> None:
        self.path = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.safetensors"

    def save(self, parts: Parts, notes: Any = None) -> None:
        flat = {
            f"{part}/{name}": tensor.detach().to("cpu", copy=True).contiguous()
            for part, tensors in parts.items()
            for name, tensor in tensors.items()
        }
        make_folder(self.path.parent)
        write_atomically(self.path, save(flat, {"notes": json.dumps(notes)}))

    def load(self) -> tuple[Parts, Any] | None:
        """What was saved, or None if nothing was."""
        if not self.path.exists():
            return None
        parts: Parts = defaultdict(dict)
        try:
            with safe_open(self.path, "pt") as file:
                for key in file.keys():  # noqa: SIM118 (it is no mapping)
                    part, _, name = key.partition("/")
                    parts[part][name] = file.get_tensor(key).clone()
                return parts, json.loads(file.metadata()["notes"])
        except (SafetensorError, OSError) as error:
            raise NesyError(
                f"the checkpoint {self.path} is damaged ({error}). Delete it to redo that run."
            ) from None

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
