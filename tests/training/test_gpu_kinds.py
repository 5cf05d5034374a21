"""Own data, texts, the remedies and retraining, where the library finds CUDA or MPS."""

import multiprocessing

import numpy as np
import pandas as pd
import pytest
import torch
from joblib import Parallel, delayed

import nesy
from nesy.datasets.streamed import Streamed
from nesy.starvation import METHODS, batches
from tests.stand_in import Posing, stand_in

KINDS = pytest.mark.parametrize("kind", ["cuda", "mps"])
BRIEF = {"epochs": 1, "progress": False}


def table(rows=160):
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, rows))
    columns = {"a_true": a, "b_true": b, "label": a + b, "cue": rng.integers(2, size=rows)}
    for name, values in (("a", a), ("b", b)):
        columns |= {f"{name}_f{i}": values + rng.normal(size=rows) for i in range(3)}
    return pd.DataFrame(columns)


@KINDS
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"concept_labels": 24},
        {"learned": True},
        {"label_noise": 0.1, "keep_best": True},
        {"clusters": True, "model": "remapping-mixture", "seen_worlds": False},
    ],
    ids=str,
)
def test_own_data_is_trained_on_predicted_and_audited(kind, settings):
    with stand_in(kind):
        run = nesy.train("a + b", data=table(), **BRIEF, **settings)
        readings = run.predictor.predict(table(), calibration=table(200))
        audit = nesy.audit(run)
    on_cpu = nesy.train("a + b", data=table(), device="cpu", **BRIEF, **settings)
    assert run.environment.device == kind
    assert run.metrics.concept_nll == pytest.approx(on_cpu.metrics.concept_nll, abs=1e-3)
    assert (readings.sets.is_cpu, audit.examples) == (True, len(run.data.test))


@KINDS
def test_every_remedy_runs(kind):
    frame = table(400).assign(label=lambda rows: rows.a_true)
    settings = {"features": "a_f*", "method": list(METHODS), "seeds": 1, **BRIEF}
    with stand_in(kind):
        report = nesy.groups(frame, "label", "cue", **settings)
    on_cpu = nesy.groups(frame, "label", "cue", device="cpu", jobs=1, **settings)
    for there, here in zip(report.methods, on_cpu.methods, strict=True):
        assert there.accuracy.mean == pytest.approx(here.accuracy.mean, abs=0.03)


class OnDisk(batches.Held):
    def __init__(self):
        rows = torch.zeros(4, 2)
        super().__init__(Streamed(rows.__getitem__, rows.shape, rows), torch.arange(4))


def labels_loaded_for_a_gpu():
    with stand_in("cuda"):
        loaded = batches.load(OnDisk(), torch.arange(4).split(2), Posing("cuda"))
        return [labels.tolist() for _, labels in loaded]


@pytest.mark.slow
def test_a_sweeps_worker_can_load_images_in_processes_of_its_own():
    assert Parallel(2)([delayed(labels_loaded_for_a_gpu)()]) == [[[0, 1], [2, 3]]]


@pytest.mark.slow
def test_a_process_that_may_start_no_others_loads_its_own_images():
    # A pool's workers are daemons, as Dask's are.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(labels_loaded_for_a_gpu) == [[0, 1], [2, 3]]
