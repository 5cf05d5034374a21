"""Many runs on one source, which is encoded once for all of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from torch.utils.data import TensorDataset

from nesy.runs import Store, choose_device
from nesy.runs.devices import sweep_device
from nesy.runs.sweeps import run_groups
from nesy.starvation.batches import Examples
from nesy.starvation.config import Config
from nesy.starvation.run import Run
from nesy.starvation.spurious_cues.base import Source
from nesy.starvation.spurious_cues.trial import Trial, check_size

Settings = tuple[Path | None, bool]
"""The folder for checkpoints, and whether a run shows its progress."""


def run_on_source(
    source: Source,
    configs: Sequence[Config],
    store: Store[Run] | None,
    settings: Settings,
    device: str,
    *,
    jobs: int,
    cluster: str | None,
    progress: bool,
) -> list[Run]:
    """A run for each config. Those in `store` are not repeated."""
    configs = [replace(config, data=source.checksum) for config in configs]
    for config in reversed(configs):
        check_size(source.split(config.seed), config)
    with nullcontext() if store is None else store.prepared():
        # Encoding can take minutes, and a finished sweep needs none.
        finished = store is not None and set(configs) <= {run.config for run in store.load()}
        examples = (
            TensorDataset(source.labels)
            if finished
            else source.encode(configs[0], sweep_device(device, cluster), progress)
        )
        execute = partial(_run, source, examples, settings, device)
        where: dict[str, Any] = {"jobs": jobs, "cluster": cluster, "progress": progress}
        return run_groups(configs, execute, store, group=_sharing_work, **where)


def _sharing_work(configs: list[Config]) -> Iterable[tuple[Config, ...]]:
    """A seed's remedies share a first training, and its selections a long scoring of the pool."""
    together = defaultdict(list)
    for config in configs:
        shares = config.method or (config.plan.scoring_epochs and config.selection != "random")
        together[config.seed if shares else config].append(config)
    return sorted(map(tuple, together.values()), key=len, reverse=True)


def _run(
    source: Source, examples: Examples, settings: Settings, device: str, configs: Sequence[Config]
) -> list[Run]:
    trial = Trial(source.split(configs[0].seed), examples, choose_device(device), *settings)
    return list(map(trial, configs))
