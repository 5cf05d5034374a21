import csv
from collections import Counter

import pytest

from nesy.datasets import data_folder
from nesy.starvation import SELECTIONS, TASKS, recorded


@pytest.mark.parametrize("task", ["lego-pair", "lego-constant", "pvr"])
def test_a_reasoning_task_has_four_sizes_of_five_seeds(task):
    sizes = Counter(run.config.size for run in recorded(task, share=TASKS[task].share))
    assert list(sizes.values()) == [5] * 4


@pytest.mark.parametrize(("task", "seeds"), [("digits", 5), ("multinli", 10)])
def test_each_selection_has_every_seed(task, seeds):
    for selection in SELECTIONS:
        sizes = Counter(run.config.size for run in recorded(task, selection=selection))
        assert len(sizes) >= 3
        assert set(sizes.values()) == {seeds}


def test_the_recordings_use_todays_recipes():
    assert all(run.config.training == run.config.plan.recipe for run in recorded())


@pytest.mark.parametrize("name", ["starvation", "weight-decay"])
def test_the_csv_is_the_records(name):
    with (data_folder() / "results" / name / "runs.csv").open(encoding="utf-8") as file:
        rows = [list(row.values()) for row in csv.DictReader(file)]
    summaries = (run.summary().values() for run in recorded(name=name))
    assert rows == [["" if cell is None else str(cell) for cell in row] for row in summaries]
