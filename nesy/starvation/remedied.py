"""Training by each remedy, on a named task or on a table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from nesy.datasets.table_inputs import image_files_in
from nesy.errors import NesyError, check_choice, check_whole
from nesy.runs.sweeps import MOST_SEEDS, Workers
from nesy.runs.writing import Folder, make_room
from nesy.starvation.config import Config
from nesy.starvation.experiments import several
from nesy.starvation.remedies import METHODS
from nesy.starvation.report import GroupReport
from nesy.starvation.spurious_cues.base import POOL
from nesy.starvation.spurious_cues.rows import TableOptions
from nesy.starvation.spurious_cues.sources import names_a_task, open_table
from nesy.starvation.sweeps import run_on_source, run_task
from nesy.starvation.tasks import TASKS

USUAL_METHODS = ("erm", "balance", "dfr")
USUAL_SEEDS = 3


def remedied(
    table: Any,
    label: str | None,
    cue: str | Sequence[str] | None,
    options: TableOptions,
    training: dict[str, Any],
    for_tasks: dict[str, Any],
    workers: Workers,
    method: str | Iterable[str] | None,
    seeds: int | None,
    out: Folder | None,
    save: Folder | None,
) -> GroupReport:
    """`groups`, where there is no column of predictions."""
    names = method.split(",") if isinstance(method, str) else method
    methods = [name.strip().lower() for name in several("method", names or USUAL_METHODS)]
    methods = list(dict.fromkeys(methods))
    for name in methods:
        check_choice("method", name, METHODS)
    seeds = USUAL_SEEDS if seeds is None else seeds
    check_whole("the number of seeds", seeds, 1, MOST_SEEDS)
    if names_a_task(table, label, cue, options):
        if (task := TASKS[table]).reasoning:
            raise NesyError(
                f"{table} has no groups. Give a task of vision or language, or a table."
            )
        if save is not None:
            raise NesyError(f"save is for a table of your own, and {table} is a named task")
        size, share, counterexamples, data = for_tasks.values()
        config = Config(
            table,
            task.plans["small"].sizes[-1] if size is None else size,
            task.share if share is None else share,
            weights=options.get("encoder"),
            counterexamples=counterexamples or 0,
            **training,
        )
        configs = [replace(config, seed=s, method=m) for s, m in product(range(seeds), methods)]
        return GroupReport.of(run_task(configs, data, out, workers))

    source = open_table(table, label, cue, workers.progress, for_tasks, options, out)
    if save is not None:
        read = source.schema.table
        make_room(Path(save).expanduser(), read.files, image_files_in(read, source.schema.inputs))
    if not source.cued_rows[source.indices(POOL)].any():
        methods = _without_training_cue(methods, source.cue, asked=bool(names))
    cells = product(range(seeds), methods)
    sizes = [len(source.split(seed).indices(POOL)) for seed in range(seeds)]
    configs = [source.config(sizes[s], sizes[0], seed=s, method=m, **training) for s, m in cells]
    if workers.jobs is None and source.classifier.is_users:
        workers = replace(workers, jobs=1)
    runs = run_on_source(source, configs, out, workers)
    report = GroupReport.of(runs)
    best = next(each for each in runs if each.config.method == report.preferred)
    if save is not None and best.model is None:
        runs += run_on_source(source, [best.config], None, workers)
    kept = (each for each in runs if each.model is not None)
    models = {str(each.config.method): source.predictor(each.model) for each in kept}
    report = replace(report, models=models)
    if save is not None:
        report.save(save)
    return report


def _without_training_cue(methods: list[str], cue: str, asked: bool) -> list[str]:
    """The methods that can run. One that cannot is refused if the user `asked` for it."""
    able = [name for name in methods if METHODS[name].needs_cue != "training"]
    if asked and (unable := [name for name in methods if name not in able]):
        raise NesyError(
            f"{unable[0]} needs the cue in training, and {cue} is blank in every training row. "
            "Try jtt or dfr, which need it only in validation."
        )
    return able
