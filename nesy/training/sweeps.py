"""Sweeps of runs, and reading them back."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from nesy.errors import check_whole
from nesy.runs import Store, choose_device
from nesy.runs.store import Record
from nesy.runs.sweeps import Workers
from nesy.runs.writing import Folder, write_csv
from nesy.settings import COLUMNS
from nesy.training.catalogue import NAMED
from nesy.training.config import Config
from nesy.training.fit import fit
from nesy.training.parts import Part, digest_of
from nesy.training.pickling import PickledParts
from nesy.training.resolving import resolve
from nesy.training.run import Run
from nesy.training.stacked import GPU_STACK, fit_stacked, stacks

if TYPE_CHECKING:
    from pandas import DataFrame

_DECIDE_PARTS = (*NAMED, *COLUMNS, "parts", "program", "family", "label_noise")
"""The fields from which a config's parts follow."""


def sweep(
    configs: Iterable[Config],
    out: Folder | None = None,
    *,
    jobs: int | None = None,
    device: str = "auto",
    stack: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> list[Run]:
    """Train every config, one per core or on the Dask `cluster`, and return the runs in order.

    Up to `stack` seeds of a config train as one batch: by default 20 on CUDA, and otherwise 1.

    With `out`, each run is recorded there as it ends, runs already there are not repeated, and
    `runs.csv` lists this sweep's runs once all have ended.
    """
    configs = _resolved(list(configs))
    workers = Workers(jobs, device, cluster, progress)
    store = None if out is None else Store(out, Run)
    if stack is None:
        stack = GPU_STACK if "cuda" in (device, workers.own_device.type) else 1
    most = check_whole("the stack", stack, 1)

    def group(missing: list[Config]) -> list[tuple[Config, ...]]:
        """The user's code and data travel once, with the worker's function."""
        groups = [tuple(config.holding({}) for config in some) for some in stacks(missing, most)]
        if cluster or min(workers.count, len(groups)) > 1:
            pickled.packed  # noqa: B018 (an error is clearer here than in a pool's thread)
        return groups

    pickled = PickledParts({part: part.thing for config in configs for part in config.parts})
    found = workers.run(configs, partial(_records, device, pickled), store, group)
    # An equal program may have been recorded under another spelling.
    runs = [replace(run, config=config) for run, config in zip(found, configs, strict=True)]
    if store is not None and runs:
        write_csv(store.folder / "runs.csv", [run.summary() for run in runs])
    return runs


def load_runs(folder: Folder, **where: object) -> list[Run]:
    """The runs recorded in `folder`. Keywords select by a column of runs.csv: `task="xor"`."""
    return sorted(Store(folder, Run).select(where), key=lambda run: run.config.seed)


def to_frame(runs: Iterable[Record]) -> DataFrame:
    """The runs as a pandas table, with the columns of runs.csv."""
    from pandas import DataFrame

    return DataFrame([run.summary() for run in runs])


def _resolved(configs: list[Config]) -> list[Config]:
    """Configs that were given the same code and data share one reading of them."""
    current: dict[Part, Part] = {}
    firsts: dict[tuple[Any, ...], Config] = {}
    resolved = []
    for config in configs:
        given = (getattr(config, name) for name in _DECIDE_PARTS)
        key = tuple(value if isinstance(value, str) else id(value) for value in given)
        if key not in firsts:
            firsts[key] = resolve(_up_to_date(config, current))
        shared = {name: getattr(firsts[key], name) for name in _DECIDE_PARTS}
        resolved.append(resolve(replace(config, **shared)))
    return resolved


def _up_to_date(config: Config, current: dict[Part, Part]) -> Config:
    """A notebook may have changed what the user's code refers to, since a config was resolved."""
    for part in filter(None, map(config.part, NAMED)):
        if part in current:
            continue
        thing = config.code(part.role)
        if part.role == "data":
            from nesy.training.sources import data_part

            digest = data_part(config.program, thing, vars(config)).digest
        else:
            digest = digest_of(thing)
        current[part] = replace(part, digest=digest)
    return replace(config, parts=tuple(current.get(part, part) for part in config.parts))


def _records(device: str, pickled: PickledParts, configs: tuple[Config, ...]) -> list[Run]:
    whole = [config.holding(pickled.things) for config in configs]
    target = choose_device(device)
    runs = fit_stacked(whole, target) if len(whole) > 1 else [fit(whole[0], target)]
    return [replace(run, config=run.config.holding({}), model=None, data=None) for run in runs]
