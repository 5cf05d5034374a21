"""`starve`: a sweep over size, share and selection."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, Literal, Unpack

from nesy.errors import NesyError, check_choice, check_whole
from nesy.runs.sweeps import MOST_SEEDS, Workers
from nesy.runs.writing import Folder
from nesy.starvation.config import TEST_SIZE, Config
from nesy.starvation.run import Run
from nesy.starvation.selection import SELECTIONS
from nesy.starvation.spurious_cues.base import POOL
from nesy.starvation.spurious_cues.rows import TableOptions
from nesy.starvation.spurious_cues.sources import names_a_task, open_table
from nesy.starvation.sweeps import run_on_source, run_task
from nesy.starvation.tasks import TASKS


def starve(
    task: Any,
    sizes: int | Iterable[int] | None = None,
    share: float | Iterable[float | None] | Literal["default"] | None = "default",
    *,
    selection: str | Iterable[str] | None = None,
    seeds: int = 1,
    recipe: str = "small",
    start: int | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    lr: float | None = None,
    weight_decay: float | None = None,
    test_size: int = TEST_SIZE,
    data: Folder | None = None,
    label: str | None = None,
    cue: str | Sequence[str] | None = None,
    out: Folder | None = None,
    jobs: int | None = None,
    device: str = "auto",
    cluster: str | None = None,
    progress: bool = True,
    **options: Unpack[TableOptions],
) -> list[Run]:
    """Train on `task` at each size, share, selection and seed, and return the runs.

    `task` is a name or, with the columns `label` and `cue`, a table as for `groups`. Each group of
    a table keeps its own share, and the default sizes are an eighth, a quarter and a half of the
    training rows. `encoder` is a pretrained model's name or folder, for a named task too.

    In vision and language, every set holds one random set of `start` examples, and the selection
    adds the rest. The start is the smallest size, or half of a lone size.

    With `out`, finished runs are recorded there, and are not repeated by a later call. The paper
    recipe also keeps checkpoints there, except on a Dask `cluster`. `runs.csv` lists every run in
    the folder.
    """
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    shares = several("share", share)
    workers = Workers(jobs, device, cluster, progress)
    training = {"steps": steps, "epochs": epochs, "lr": lr, "weight_decay": weight_decay}
    source = None
    if names_a_task(task, label, cue, options):
        check_choice("recipe", recipe, TASKS[task].plans)
        if cluster and (task, recipe) == ("celeba", "paper"):
            raise NesyError(
                "this recipe reads CelebA from disk as it trains, so it takes no cluster"
            )
        sizes = _sizes(TASKS[task].plans[recipe].sizes if sizes is None else sizes)
        shares = [TASKS[task].share] if shares == ["default"] else shares
        named = options.get("encoder") and os.fspath(options["encoder"])
        make: Any = partial(Config, task, recipe=recipe, test_size=test_size, weights=named)
    else:
        for_tasks = {"share": shares != ["default"], "recipe": recipe != "small", "data": data}
        for_tasks["test_size"] = test_size != TEST_SIZE
        source = open_table(task, label, cue, progress, for_tasks, options, out)
        rows = len(source.split(0).indices(POOL))
        shares = [None]
        sizes = _sizes([max(1, rows // part) for part in (8, 4, 2)] if sizes is None else sizes)
        make = partial(source.config, longest=sizes[-1])
    reasoning = source is None and TASKS[task].reasoning
    selections = several("selection", selection or ("random" if reasoning else SELECTIONS))
    if start is None and not reasoning:
        start = sizes[0] if len(sizes) > 1 else max(1, sizes[0] // 2)
    # Seed by seed, so that a sweep cut short covers every cell.
    cells = product(range(seeds), shares, sizes, selections)
    listed = (
        make(n, share=x, selection=how, seed=seed, start=start, **training)
        for seed, x, n, how in cells
    )
    configs = list(dict.fromkeys(listed))

    if jobs is None and (recipe == "paper" or (source and source.classifier.is_users)):
        workers = replace(workers, jobs=1)
    if source is None:
        return run_task(configs, data, out, workers)
    return run_on_source(source, configs, out, workers)


def _sizes(sizes: Any) -> list[int]:
    return sorted({check_whole("a size", size, 1) for size in several("size", sizes)})


def several(name: str, values: Any) -> list[Any]:
    """One value or many, as a list."""
    many = isinstance(values, Iterable) and not isinstance(values, str)
    if not (listed := list(values) if many else [values]):
        raise NesyError(f"give at least one {name}")
    return listed
