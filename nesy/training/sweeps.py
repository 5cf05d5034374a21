"""Sweeps of runs, and reading them back."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from nesy.errors import check_whole
from nesy.runs import Store, choose_device
from nesy.runs.devices import sweep_device
from nesy.runs.fingerprints import Fingerprint
from nesy.runs.store import Record
from nesy.runs.sweeps import default_jobs, run_groups
from nesy.runs.writing import Folder, write_csv
from nesy.training.config import Config
from nesy.training.fit import fit
from nesy.training.parts import Part, PickledParts
from nesy.training.run import Run
from nesy.training.sources import data_part
from nesy.training.stacked import GPU_STACK, fit_stacked, stacks

if TYPE_CHECKING:
    from pandas import DataFrame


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
    configs, target = _up_to_date(configs), sweep_device(device, cluster)
    jobs = default_jobs(target) if jobs is None else jobs
    store = None if out is None else Store(out, Run)
    if stack is None:
        stack = GPU_STACK if "cuda" in (device, target.type) else 1
    most = check_whole("the stack", stack, 1)

    def group(missing: list[Config]) -> list[tuple[Config, ...]]:
        """The user's code and data travel once, with the worker's function."""
        groups = [tuple(config.holding({}) for config in some) for some in stacks(missing, most)]
        if cluster or min(jobs, len(groups)) > 1:
            pickled.packed  # noqa: B018 (an error is clearer here than in a pool's thread)
        return groups

    pickled = PickledParts({part: part.thing for config in configs for part in config.parts})
    where: dict[str, Any] = {"jobs": jobs, "cluster": cluster, "progress": progress}
    execute = partial(_records, device, pickled)
    found = run_groups(configs, execute, store, group=group, **where)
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


def _up_to_date(configs: Iterable[Config]) -> list[Config]:
    """A notebook may have changed what the user's code refers to, since a config was made."""
    configs, current = list(configs), dict[Part, Part]()
    for config in configs:
        for part in (part for part in config.parts if part not in current):
            thing = config.code(part.role)
            is_data = part.role == "data"
            digest = (
                data_part(config.program, thing, vars(config)) if is_data else Fingerprint(thing)
            ).digest
            current[part] = replace(part, digest=digest)
    return [replace(c, parts=tuple(map(current.__getitem__, c.parts))) for c in configs]


def _records(device: str, pickled: PickledParts, configs: tuple[Config, ...]) -> list[Run]:
    whole, target = [config.holding(pickled.things) for config in configs], choose_device(device)
    runs = fit_stacked(whole, target) if len(whole) > 1 else [fit(whole[0], target)]
    return [replace(run, config=run.config.holding({}), model=None, data=None) for run in runs]
