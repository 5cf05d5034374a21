"""Every aware model on five tasks, each with the same budget for choosing its settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from nesy.logic import Program
from nesy.training import Config

SIZES = {"mnist-half": 2940, "mnist-even-odd": 6720}
"""rsbench's numbers of training pairs."""

# The settings of BEARS's authors for DeepProbLog on these two tasks.
_AUTHORS = {"lr": 5e-4, "lr_decay": 0.95, "overlap": 10, "entropy": 0, "patience": 5}
_BEARS: dict[str, dict[str, Any]] = {
    "mnist-half": {**_AUTHORS, "epochs": 30},
    "mnist-even-odd": {**_AUTHORS, "epochs": 50},
}
# They give none for two bits, where an overlap of 10 keeps members from fitting Traffic Lights.
_BEARS_ON_BITS: dict[str, Any] = {"lr": 1e-3, "lr_decay": 0.99, "epochs": 50}

_EPOCHS = {"xor": 20, "traffic-lights": 20, "mnist-half": 15, "mnist-even-odd": 10, "kandinsky": 4}
_PAIRS = {"xor": 1000, "traffic-lights": 1000, **SIZES}
_SLOW, _FAST = 1e-3, 3e-3

# Where `search` had a higher label accuracy at the fast rate. No true concept had a say.
_FAST_TASKS = ("mnist-half", "mnist-even-odd")
_FAST_ROWS = {("traffic-lights", model) for model in ("joint", "learned-mixture", "diffusion")}


def search() -> Iterator[Config]:
    for task in _EPOCHS:
        for config in _tuned(task).values():
            yield from (replace(config, lr=lr, validation=True) for lr in (_SLOW, _FAST))


def rivals() -> Iterator[Config]:
    for task in _EPOCHS:
        rows = {}
        for name, config in _tuned(task).items():
            is_fast = task in _FAST_TASKS or (task, name) in _FAST_ROWS
            rows[name] = replace(config, lr=_FAST if is_fast else _SLOW)
        yield from rows.values()
        yield replace(rows["independent"], model="ensemble")
        if task != "kandinsky":
            yield replace(rows["independent"], model="bears", **_BEARS.get(task, _BEARS_ON_BITS))


def _tuned(task: str) -> dict[str, Config]:
    """The joint model and BEARS list every world, and Kandinsky has too many."""
    base = Config(Program(task), epochs=_EPOCHS[task], size=_PAIRS.get(task), lr_decay=0.9)
    rows = {"independent": base}
    for model in ("autoregressive",) if task == "kandinsky" else ("joint", "autoregressive"):
        rows[model] = replace(base, model=model, loss="uniform-kl")
    for model in ("learned-mixture", "diffusion", "remapping-mixture"):
        rows[model] = replace(base, model=model)
    if base.program.partial:
        rows["untold"] = replace(base, model="remapping-mixture", seen_worlds=False)
        for model in ("joint", "diffusion"):
            rows[f"{model}, told"] = replace(rows[model], within_support=True)
    return rows
