"""What a record says about where it was made."""

from __future__ import annotations

import json
import platform
import subprocess
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from subprocess import DEVNULL

import torch


@dataclass(frozen=True)
class Environment:
    """The device and the versions behind a run."""

    device: str
    hardware: str
    versions: dict[str, str]
    commit: str | None = None
    """Of nesy-shortcuts, where it is known. It ends in `-dirty` after changes to that commit."""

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
        return cls(device.type, f"{hardware}, {platform.system()}", versions, _commit())


@cache
def _commit() -> str | None:
    """From a clone's git, or from what pip noted as it installed from a repository."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        origin = json.loads(distribution("nesy-shortcuts").read_text("direct_url.json") or "{}")
        commit: str | None = origin.get("vcs_info", {}).get("commit_id")
        return commit
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(describe, cwd=root, text=True, stderr=DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
