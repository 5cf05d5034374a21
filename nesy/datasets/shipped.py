"""Where the shipped data is."""

from pathlib import Path

import torch


def data_folder() -> Path:
    """The project's `data/`: inside the package in a wheel, and beside it in a clone."""
    package = Path(__file__).resolve().parents[1]
    return package / "data" if (package / "data").is_dir() else package.parent / "data"


def cache_folder() -> Path:
    """Where downloads and encodings are kept: beside PyTorch's own, which TORCH_HOME moves."""
    return Path(torch.hub.get_dir()).parent / "nesy-shortcuts"
