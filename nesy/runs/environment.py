"""What a record says about where it was made."""

from __future__ import annotations

import platform
from dataclasses import dataclass
from importlib.metadata import version

import torch


@dataclass(frozen=True)
class Environment:
    """The device and the versions behind a run."""

    device: str
    hardware: str
    versions: dict[str, str]

    @classmethod
    def of(cls, device: torch.device, *packages: str) -> Environment:
        """Describe this process, computing on `device` with `packages` beside the usual ones."""
        if device.type == "cuda":
            hardware = torch.cuda.get_device_name(device)
        else:
            hardware = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
        names = ("nesy-shortcuts", "torch", "numpy", *packages)
        versions = {name: version(name) for name in names}
        versions["python"] = platform.python_version()
        return cls(device.type, f"{hardware}, {platform.system()}", versions)
