"""A config keeps what it is given, and a run resolves it."""

from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
import torch

import nesy
from nesy import Config, NesyError
from nesy.models import Backbone, Independent
from nesy.training import sources
from nesy.training.resolving import resolve

QUIET = {"jobs": 1, "progress": False}


class Mine(Independent):
    pass


@pytest.fixture
def table(tmp_path):
    bits = torch.arange(80)[:, None] // torch.tensor([1, 2]) % 2
    a, b = (bits + 0.1 * torch.rand(80, 2, generator=torch.Generator().manual_seed(0))).T
    frame = pd.DataFrame({"a_x": a, "b_x": b, "label": bits.sum(1) % 2})
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_making_one_reads_no_data_loads_no_model_and_keeps_its_fields(tmp_path, monkeypatch):
    monkeypatch.delattr(Backbone, "named")
    given = {
        "model": Mine,
        "method": "single",
        "optimiser": partial(torch.optim.SGD, lr=0.5),
        "encoder": "resnet18",
        "finetune": True,
        "label_noise": 0.1,
    }
    for data in (None, tmp_path / "missing.csv"):
        config = replace(Config("xor", data=data, **given), seed=1)
        assert {name: getattr(config, name) for name in given} == given
        assert (config.data, config.parts, config.lr) == (data, (), Config.lr)
        assert config.program == nesy.Program("xor")
    with pytest.raises(NesyError, match=r"missing\.csv"):
        nesy.sweep([config], **QUIET)


@pytest.mark.parametrize(
    "settings",
    [
        {"model": Mine},
        {"model": Independent, "method": "ensemble"},
        {"optimiser": partial(torch.optim.SGD, lr=0.5)},
        {"label_noise": 0.1},
    ],
)
def test_it_equals_its_resolved_self(settings):
    config = Config("crossing", **settings)
    resolved = resolve(config)
    assert isinstance(resolved.model, str)
    assert len({config, resolved, resolve(resolved)}) == 1
    assert (config.title, config.version) == (resolved.title, resolved.version)


def test_a_part_that_is_replaced_no_longer_counts():
    resolved = resolve(Config("xor", Mine))
    assert replace(resolved, model="joint") == Config("xor", "joint")
    assert resolve(replace(resolved, model="joint")).parts == ()


def test_a_table_is_read_once_for_all_the_seeds_of_a_config(table, monkeypatch):
    reads = []
    read_table = sources.read_table
    monkeypatch.setattr(sources, "read_table", lambda *args: reads.append(1) or read_table(*args))
    config = Config("xor", Mine, data=table, features="{}_x", epochs=1)
    configs = [replace(config, seed=seed) for seed in range(3)]
    runs = nesy.sweep(configs, table.parent / "out", **QUIET)
    assert [(run.config.seed, run.config.data) for run in runs] == [
        (seed, "table.csv") for seed in range(3)
    ]
    reads.clear()
    assert nesy.sweep(configs, table.parent / "out", **QUIET) == runs
    assert len(reads) == 1
    reads.clear()
    nesy.train("xor", data=table, features="{}_x", epochs=1, progress=False)
    assert len(reads) == 1
