"""Released names that now live elsewhere, and are still offered where they were."""

from importlib import import_module
from typing import Any

EXPERIMENTS = (
    *("STUDIES", "Comparison", "Table1", "grid", "predicted_by_analysis", "recorded"),
    *("recorded_census", "reproduce", "size_grid", "study"),
)
"""`nesy.training` offers these names of `nesy.experiments`, which is built on it."""


def in_training(name: str) -> Any:
    if name not in EXPERIMENTS:
        raise AttributeError(f"module 'nesy.training' has no attribute {name!r}")
    return getattr(import_module("nesy.experiments"), name)
