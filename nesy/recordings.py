"""The book's recorded runs, read as they ship or trained again."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nesy import experiments, starvation
from nesy.datasets import data_folder
from nesy.errors import check_choice, check_whole, counted
from nesy.experiments import cebab
from nesy.runs import Store
from nesy.runs.sweeps import Workers
from nesy.runs.writing import Folder
from nesy.starvation import sweeps as starving
from nesy.training import Config, Run, sweep

_FORK_SECONDS = 125
"""A fork's record has no time. It costs two and a half runs."""


class Recordings:
    """Call it with a recording's name, and select by the columns of its runs.csv.

    With `retrain=True`, it trains the selected runs again, and gives those in their place. It says
    how long that may take, and then how they differ from the shipped ones. A number in place of
    True trains only so many of each selection, the quickest, as a spot check.

    Finished runs are kept under `folder`, so a second call resumes. On Colab, put it on Drive.
    `data` has your copies of `cebab`, `cars-and-trucks` and `multinli`, by name. The first two are
    otherwise downloaded, and the runs of the last stay as they ship.

    >>> recordings = nesy.Recordings(retrain=True)
    >>> runs = recordings("table1", task="xor", model="joint")
    """

    def __init__(
        self,
        retrain: bool | int = False,
        folder: Folder = "results",
        data: Mapping[str, Folder] | None = None,
        device: str = "auto",
    ) -> None:
        if not isinstance(retrain, bool):
            check_whole("the number of runs to retrain", retrain, 0)
        self.retrain = retrain
        self.folder = Path(folder).expanduser()
        self.data = dict(data or {})
        for name in self.data:
            check_choice("data set", name, ("cebab", "cars-and-trucks", "multinli"))
        self.device = device
        self._trained: dict[tuple[str, Hashable], Any] = {}

    def __call__(self, name: str, **where: object) -> list[Any]:
        check_choice("recording", name, (*experiments.RECORDINGS, *starving.RECORDINGS, "forks"))
        shipped: list[Any]
        if name == "forks":
            shipped = starvation.recorded_forks()
        elif name in starving.RECORDINGS:
            shipped = starvation.load_runs(data_folder() / "results" / name, **where)
        else:
            shipped = experiments.recorded(name, **where)
        wanted: list[Any] = sorted(filter(self._has_data, shipped), key=_seconds)
        wanted = wanted if self.retrain is True else wanted[: self.retrain]
        if self.retrain and not wanted:
            print(f"{name}: these runs stay as they ship, as their data was not given.")
        if missing := [run for run in wanted if (name, run.config) not in self._trained]:
            self._train(name, missing)
        return [self._trained.get((name, run.config), run) for run in shipped]

    def _has_data(self, run: Any) -> bool:
        return getattr(run.config, "task", None) != "multinli" or "multinli" in self.data

    def _train(self, name: str, shipped: Sequence[Any]) -> None:
        jobs = min(len(shipped), Workers(device=self.device).count)
        minutes = sum(map(_seconds, shipped)) / jobs / 60
        print(
            f"{name}: training {counted(len(shipped), 'run')} into {self.folder / name}, less any "
            f"that are there. On {counted(jobs, 'CPU core')}, all take about {minutes:,.1f} min.",
            flush=True,
        )
        runs = self._runs(name, [run.config for run in shipped], jobs)
        # Another copy of the data has another checksum, and the rows must stay comparable.
        runs = [replace(run, config=old.config) for run, old in zip(runs, shipped, strict=True)]
        self._trained |= {(name, run.config): run for run in runs}
        print(f"{name}: {_differences(shipped, runs)}")

    def _runs(self, name: str, configs: list[Any], jobs: int) -> list[Any]:
        out = self.folder / name
        workers = Workers(jobs, self.device)
        if name == "forks":
            device = self.device

            def execute(some: Sequence[starvation.Config]) -> list[starvation.Fork]:
                return [starvation.fork(c.task, c.size, seed=c.seed, device=device) for c in some]

            return workers.run(configs, execute, Store(out, starvation.Fork))
        if name in starving.RECORDINGS:
            return self._starved(configs, out, workers)
        if name == "wild":  # A record names its table and its encoder, and holds neither.
            whole = {_recipe(config): config for config in cebab.wild(self.data.get("cebab"))}
            configs = [replace(whole[_recipe(config)], seed=config.seed) for config in configs]
        return sweep(configs, out, jobs=jobs, device=self.device)

    def _starved(self, configs: list[Any], out: Path, workers: Workers) -> list[starvation.Run]:
        by_source = defaultdict(list)
        for config in configs:
            by_source[config.task, bool(config.counterexamples)].append(config)
        runs: dict[starvation.Config, starvation.Run] = {}
        for (task, _), some in by_source.items():
            data = self.data.get(task) or (cebab.downloaded() if task == "cebab" else None)
            runs |= zip(some, starving.run_task(some, data, out, workers), strict=True)
        return [runs[config] for config in configs]


def _seconds(run: Any) -> float:
    return float(getattr(run, "seconds", _FORK_SECONDS))


def _recipe(config: Config) -> Hashable:
    return config.program.noisy, *(config.in_effect | {"seed": 0}).values()


def _figures(run: Any) -> dict[str, float]:
    if isinstance(run, Run):
        concepts = run.metrics.concept_accuracy or 0
        return {"label accuracy": run.metrics.label_accuracy, "concept accuracy": concepts}
    end = run.along("both fall")[-1] if isinstance(run, starvation.Fork) else run
    return {"accuracy": end.accuracy, "accuracy where the rule breaks": end.shifted_accuracy}


def _differences(shipped: Sequence[Any], runs: Sequence[Any]) -> str:
    pairs = [(_figures(old), _figures(new)) for old, new in zip(shipped, runs, strict=True)]
    same = sum(old == new for old, new in pairs)
    sentences = [f"{same} of {counted(len(pairs), 'run')} gave the shipped accuracies exactly."]
    for figure in pairs[0][0] if same < len(pairs) else ():
        changes = [100 * (new[figure] - old[figure]) for old, new in pairs]
        sentences.append(
            f"The {figure} moved by {sum(changes) / len(changes):+.2f} points in the mean, and by "
            f"{max(map(abs, changes)):.2f} at most."
        )
    return " ".join(sentences)
