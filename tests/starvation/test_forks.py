import shutil
from statistics import fmean

import pytest

import nesy
from nesy import NesyError
from nesy.datasets import data_folder
from nesy.starvation import fork, load_runs, recorded_forks, starve


@pytest.mark.slow
def test_the_first_branch_is_the_recipe_and_the_others_leave_it(tmp_path):
    found = fork("lego-constant", 200, steps=20, out=tmp_path, device="cpu")
    (run,) = starve("lego-constant", 200, steps=20, jobs=1, device="cpu", progress=False)
    checks = [(c.step, c.accuracy, c.shifted_accuracy) for c in found.along("both fall")]
    assert checks[1::2] == [(p.step, p.accuracy, p.shifted_accuracy) for p in run.curve]
    norms = {name: branch[-1].norm for name, branch in found.branches.items()}
    assert norms["decay held"] < norms["both fall"]
    assert norms["both held"] < norms["rate held"]
    assert recorded_forks(tmp_path) == [found]


def test_a_fork_takes_a_lego_task():
    with pytest.raises(NesyError, match="LEGO task"):
        fork("pvr", 200)


@pytest.mark.parametrize("read", [load_runs, nesy.load_runs])
def test_a_fork_is_not_taken_for_a_damaged_run(read):
    with pytest.raises(NesyError, match=r"holds forks, which nesy\.starvation\.recorded_forks"):
        read(data_folder() / "results" / "forks")


def test_a_fork_leaves_a_folder_of_runs_readable(tmp_path):
    out = shutil.copytree(data_folder() / "results" / "weight-decay", tmp_path / "runs")
    before = load_runs(out)
    with pytest.raises(NesyError, match="holds runs of the starvation paper"):
        fork("lego-constant", 200, steps=20, out=out, device="cpu")
    assert load_runs(out) == before


def test_a_fork_that_is_stopped_leaves_no_empty_folder(tmp_path, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("nesy.starvation.forks.examples", stop)
    with pytest.raises(KeyboardInterrupt):
        fork("lego-constant", 200, out=tmp_path / "forks", device="cpu")
    assert list(tmp_path.iterdir()) == []


def test_the_recorded_rule_comes_back_only_if_the_rate_falls():
    forks = recorded_forks()
    assert [found.config.seed for found in forks] == list(range(5))
    assert all(found.config.training == found.config.plan.recipe for found in forks)
    ends = {
        name: fmean(found.along(name)[-1].shifted_accuracy for found in forks)
        for name in forks[0].branches
    }
    assert ends["both fall"] < ends["both held"] < ends["rate held"]
