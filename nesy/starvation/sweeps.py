"""Many runs on one task or table, which is encoded once for all of them, and their folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nesy.datasets import data_folder
from nesy.errors import NesyError, check_choice
from nesy.runs import Store, choose_device
from nesy.runs.sweeps import Workers
from nesy.runs.writing import Folder, write_csv
from nesy.starvation.config import Config
from nesy.starvation.puzzles.trial import run_puzzles
from nesy.starvation.remedies import METHODS
from nesy.starvation.run import Run
from nesy.starvation.selection import SELECTIONS
from nesy.starvation.spurious_cues.base import Source
from nesy.starvation.spurious_cues.sources import open_source
from nesy.starvation.spurious_cues.trial import Trial, check_size
from nesy.starvation.tasks import TASKS

RECORDINGS = ("starvation", "weight-decay", "fixed-steps", "remedies")


def run_task(
    configs: Sequence[Config], data: Folder | None, out: Folder | None, workers: Workers
) -> list[Run]:
    """A run for each config of one named task. Those in `out` are not repeated."""
    first = configs[0]
    if not TASKS[first.task].reasoning:
        source = open_source(first.task, data, bool(first.counterexamples)).usable(first)
        return run_on_source(source, configs, out, workers)
    if data is not None:
        raise NesyError(f"{first.task} generates its examples, and reads no data")
    return _run(_puzzles, configs, out, workers)


def run_on_source(
    source: Source, configs: Sequence[Config], out: Folder | None, workers: Workers
) -> list[Run]:
    """The same, for examples that have been read."""
    configs = [replace(config, data=source.checksum) for config in configs]
    for config in reversed(configs):
        check_size(source.split(config.seed), config)
    store = None if out is None else Store(out, Run)
    with store.prepared() if store else nullcontext():
        stored = {run.config: run for run in (store.load() if store else ())}
        _check_comparable(stored[config] for config in configs if config in stored)
        examples = None
        # Encoding can take minutes, and a finished sweep needs none.
        if not stored.keys() >= set(configs):
            examples = source.encode(configs[0], workers.own_device, workers.progress)
        return _run(partial(_trials, source, examples), configs, out, workers)


def load_runs(folder: Folder, **where: object) -> list[Run]:
    """The runs recorded in `folder`. Keywords select by a column of runs.csv: `task="pvr"`."""
    return sorted(Store(folder, Run).select(where), key=_place)


def recorded(task: str | None = None, name: str = "starvation", **where: object) -> list[Run]:
    """The runs that ship with the project, selected as in `load_runs`."""
    check_choice("recording", name, RECORDINGS)
    where = where if task is None else {"task": task, **where}
    return load_runs(data_folder() / "results" / name, **where)


def _check_comparable(resumed: Iterable[Run]) -> None:
    """A config does not name JTT's grid. Records of its smaller one have no `validation`."""
    if any(run.config.method == "jtt" and run.validation is None for run in resumed):
        raise NesyError(
            "this folder's runs of jtt never tried its authors' weights of 50 and 100, so they "
            "cannot stand for new ones. Use another folder."
        )


def _run(
    train: Callable[..., list[Run]], configs: Sequence[Config], out: Folder | None, workers: Workers
) -> list[Run]:
    is_local = workers.cluster is None
    checkpoints = None
    if out is not None and is_local and configs[0].recipe == "paper":
        checkpoints = Path(out, "checkpoints")
    shows_steps = workers.progress and is_local and workers.count == 1
    execute = partial(train, workers.device, checkpoints, shows_steps)
    runs = workers.run(configs, execute, None if out is None else Store(out, Run), _sharing_work)
    if out is not None:
        write_csv(Path(out, "runs.csv"), [run.summary() for run in load_runs(out)])
    return runs


def _sharing_work(configs: list[Config]) -> Iterable[tuple[Config, ...]]:
    """A seed's remedies share a first training, and its selections a long scoring of the pool."""
    together = defaultdict(list)
    for config in configs:
        shares = config.method or (config.plan.scoring_epochs and config.selection != "random")
        together[config.seed if shares else config].append(config)
    return sorted(map(tuple, together.values()), key=len, reverse=True)


def _puzzles(
    device: str, checkpoints: Path | None, progress: bool, configs: Sequence[Config]
) -> list[Run]:
    return [run_puzzles(choose_device(device), checkpoints, progress, each) for each in configs]


def _trials(
    source: Source,
    examples: Any,
    device: str,
    checkpoints: Path | None,
    progress: bool,
    configs: Sequence[Config],
) -> list[Run]:
    source = source.split(configs[0].seed)
    return list(map(Trial(source, examples, choose_device(device), checkpoints, progress), configs))


def _place(run: Run) -> tuple[Any, ...]:
    config = run.config
    share = -1 if config.share is None else config.share
    task, selection = [*TASKS, "table"].index(config.task), SELECTIONS.index(config.selection)
    remedy = config.counterexamples, [None, *METHODS].index(config.method)
    return task, config.recipe, share, config.size, selection, *remedy, config.seed
