import csv
from collections import Counter

import pytest

from nesy.datasets import data_folder
from nesy.starvation import METHODS, SELECTIONS, TASKS, recorded
from nesy.starvation.sweeps import RECORDINGS


@pytest.mark.parametrize("task", ["lego-pair", "lego-constant", "pvr"])
def test_a_reasoning_task_has_four_sizes_of_five_seeds(task):
    sizes = Counter(run.config.size for run in recorded(task, share=TASKS[task].share))
    assert list(sizes.values()) == [5] * 4


@pytest.mark.parametrize(
    ("task", "seeds"), [("digits", 5), ("multinli", 10), ("cars-and-trucks", 5), ("cebab", 5)]
)
def test_each_selection_has_every_seed(task, seeds):
    for selection in SELECTIONS:
        runs = recorded(task, share=TASKS[task].share)
        grown = [
            r for r in runs if r.config.selection == selection or r.config.size == r.config.start
        ]
        sizes = Counter(run.config.size for run in grown)
        assert len(sizes) >= 3
        assert set(sizes.values()) == {seeds}


@pytest.mark.parametrize("counterexamples", [0, 0.05])
def test_each_remedy_has_five_seeds_in_both_settings(counterexamples):
    runs = recorded(name="remedies", counterexamples=counterexamples)
    assert Counter(run.config.method for run in runs) == dict.fromkeys(METHODS, 5)


def test_the_recordings_use_todays_recipes():
    assert all(run.config.training == run.config.plan.recipe for run in recorded())


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_csv_is_the_records(name):
    with (data_folder() / "results" / name / "runs.csv").open(encoding="utf-8") as file:
        rows = [list(row.values()) for row in csv.DictReader(file)]
    summaries = (run.summary().values() for run in recorded(name=name))
    assert rows == [["" if cell is None else str(cell) for cell in row] for row in summaries]
