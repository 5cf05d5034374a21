"""Does a model fail on a group, and which remedy mends it?"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any, Unpack

import torch

from nesy.datasets.categories import MISSING
from nesy.logic.errors import NesyError, check_choice, check_whole
from nesy.logic.readers.cells import shown
from nesy.runs import Store
from nesy.runs.devices import sweep_device
from nesy.runs.sweeps import MOST_SEEDS, default_jobs
from nesy.runs.writing import Folder
from nesy.starvation.config import Config
from nesy.starvation.experiments import list_runs, several
from nesy.starvation.gaps import group_notes
from nesy.starvation.remedies import METHODS
from nesy.starvation.report import GroupReport, MethodResult
from nesy.starvation.run import Run
from nesy.starvation.spurious_cues.base import POOL, TEST, Source
from nesy.starvation.spurious_cues.sources import names_a_task, open_source, open_table
from nesy.starvation.spurious_cues.sweeps import run_on_source
from nesy.starvation.spurious_cues.table import GroupedTable, TableOptions
from nesy.starvation.tasks import TASKS

USUAL_METHODS = ("erm", "balance", "dfr")


def groups(
    table: Any,
    label: str | None = None,
    cue: str | None = None,
    *,
    method: str | Iterable[str] | None = None,
    seeds: int = 3,
    predicted: str | None = None,
    epochs: int | None = None,
    lr: float | None = None,
    size: int | None = None,
    share: float | None = None,
    counterexamples: float | None = None,
    data: Folder | None = None,
    out: Folder | None = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: bool = True,
    **options: Unpack[TableOptions],
) -> GroupReport:
    """Train by each `method` and seed, and report the test accuracy of each group.

    `table` is a file, an image folder or a DataFrame, and a group is a pair of values of its
    columns `label` and `cue`. With `predicted`, nothing is trained: that column has some model's
    answers. With `out`, each run is recorded there, and is not repeated by a later call.

    `table` may also name a task of vision or language. Its training set then has `size` examples,
    with the cue on a `share` of one class and on a share `counterexamples` of the other.
    """
    for_tasks = {"size": size, "share": share, "counterexamples": counterexamples, "data": data}
    training: dict[str, Any] = {"epochs": epochs, "lr": lr}
    if predicted is not None:
        unused = {"method": method, "out": out, **training, **for_tasks, **options}
        if name := next((name for name, value in unused.items() if value), None):
            raise NesyError(f"with a column of predictions nothing is trained, so give no {name}")
        return _predicted(table, label, cue, predicted)
    names = method.split(",") if isinstance(method, str) else method
    methods = [name.strip().lower() for name in several("method", names or USUAL_METHODS)]
    for name in methods:
        check_choice("method", name, METHODS)
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    source: Source
    if names_a_task(table, label, cue, options):
        if (task := TASKS[table]).reasoning:
            raise NesyError(
                f"{table} has no groups. Give a task of vision or language, or a table."
            )
        config = Config(
            table,
            task.plans["small"].sizes[-1] if size is None else size,
            task.share if share is None else share,
            weights=options.get("encoder"),
            counterexamples=counterexamples or 0,
            **training,
        )
        source = open_source(table, data, bool(counterexamples)).usable(config)
        configs = [replace(config, seed=s, method=m) for s, m in product(range(seeds), methods)]
    else:
        source = own = open_table(table, label, cue, progress, for_tasks, options)
        if not own.cued_rows[own.indices(POOL)].any():
            methods = _without_training_cue(methods, own.cue, asked=bool(names))
        cells = product(range(seeds), methods)
        sizes = [len(own.split(seed).indices(POOL)) for seed in range(seeds)]
        configs = [own.config(sizes[s], sizes[0], seed=s, method=m, **training) for s, m in cells]
        jobs = jobs or (1 if own.classifier.is_users else None)
    store = None if out is None else Store(out, Run)
    jobs = default_jobs(sweep_device(device, None)) if jobs is None else jobs
    runs = run_on_source(
        *(source, list(dict.fromkeys(configs)), store, (None, False), device),
        jobs=jobs,
        cluster=None,
        progress=progress,
    )
    list_runs(store)
    return GroupReport.of(runs)


def _without_training_cue(methods: list[str], cue: str, asked: bool) -> list[str]:
    """The methods that can run. One that cannot is refused if the user `asked` for it."""
    able = [name for name in methods if METHODS[name].needs_cue != "training"]
    if asked and (unable := [name for name in methods if name not in able]):
        raise NesyError(
            f"{unable[0]} needs the cue in training, and {cue} is blank in every training row. "
            "Try jtt or dfr, which need it only in validation."
        )
    return able


def _predicted(table: Any, label: str | None, cue: str | None, column: str) -> GroupReport:
    """The test split's rows are scored, or every row where there is no test split."""
    if label is None or cue is None:
        raise NesyError("predictions need --label and --cue, or label= and cue=")
    source = GroupedTable.rows(table, label, cue, column, whole=False)
    if (sheet := source.metadata.sheet).column(column) == sheet.column(label):
        raise NesyError(f"the predictions and the labels must be two columns, not both {label}")
    which = "The test split is scored."
    if TEST in source.wanted:
        held = source.splits != POOL
        scored = held if held.any() else source.cued_rows
        source = replace(source, splits=torch.where(scored, TEST, POOL))
        which = "There is no test split, so " + (
            "validation is scored." if held.any() else "every row is scored, trained on or not."
        )
    tested = sheet.only_rows(source.indices(TEST).tolist())
    answers = torch.tensor(tested.read(tested.place(column), source.label.place))
    strange = (answers == MISSING).nonzero().flatten().tolist()
    if strange:
        first = shown(tested.columns[tested.place(column)][strange[0]])
        words = f"{first} is not a value of {label}, which has {', '.join(source.classes[:12])}"
        # A model may answer with a class that no row has, but seldom on most rows.
        if 2 * len(strange) > len(answers):
            raise tested.fault(strange[0], f"{words}. Write predictions as the labels are written.")
        which += f" {words}. Such predictions count as wrong: {len(strange):,}."
    result = MethodResult.of("predicted", [source.tally(source.indices(POOL), answers)], ())
    notes = (which, *source.notes, *group_notes(result.groups))
    return GroupReport((result,), f"The column {column} of {source.description}.", 1, notes)
