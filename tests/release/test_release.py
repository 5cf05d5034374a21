"""Programs written against the release keep working, and what they stored still opens."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import nesy
from nesy.runs import Store
from tests.release import surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "released.json").read_text())


def accepts(new, old):
    """Does every call that fitted the `old` parameters mean the same under the `new`?

    A default may become None, and follow from the program. The next test pins what it then is.
    """
    defaults = {p.partition("=")[0]: p for p in old if "=" in p}
    new = [defaults.get(p[:-5], p) if p.endswith("=None") else p for p in new]
    positional = [p for p in old if p[0] != "*"]
    added = [p for p in new if p not in old]
    takes_any = any(p.startswith("**") for p in new)
    kept = all(p in new or p[1:] in new or takes_any for p in old if p[0] == "*")
    optional = all("=" in p or p.startswith(("**", "*...")) for p in added)
    return new[: len(positional)] == positional and kept and optional


def test_defaults_that_follow_from_the_program_are_as_released():
    assert nesy.analyse("a + b").family == "shared"
    assert nesy.audit("a and b", [[0, 1], [1, 1]]).assumed_family == "shared"
    config = nesy.train("xor", size=8, progress=False).config
    assert (config.epochs, config.lr, config.family) == (5, 1e-4, "shared")


@pytest.mark.parametrize(
    "new", [["b", "a"], ["a"], ["a", "b=2", "*c=1"], ["a", "b=1"], ["a", "b=1", "d", "*c=1"]]
)
def test_a_broken_signature_would_be_noticed(new):
    assert not accepts(new, ["a", "b=1", "*c=1"])


def test_every_name_keeps_its_import_path_and_its_parameters():
    now = surface.names()
    assert [name for name in RELEASED["names"] if name not in now] == []
    assert {n: now[n] for n, old in RELEASED["names"].items() if not accepts(now[n], old)} == {}


def test_every_flag_is_kept():
    now = surface.flags()
    assert [(c, f) for c, old in RELEASED["flags"].items() for f in old if f not in now[c]] == []


@pytest.mark.parametrize("index", range(len(surface.RECIPES)))
def test_a_seed_gives_the_released_result_with_the_released_keys(index):
    old, new = RELEASED["runs"][str(index)], surface.outcome(*surface.RECIPES[index])
    # Processors differ in their last digits. Another batch order moves the NLL by far more.
    assert new["metrics"]["concept_nll"] == pytest.approx(old["metrics"]["concept_nll"], abs=2e-4)
    assert new["weights"] == old["weights"]
    assert {*old["row"], *old["about"]} <= {*new["row"], *new["about"]}


def test_the_released_rows_of_the_study_of_rivals_are_still_found():
    table = nesy.experiments.Comparison.of(
        nesy.recorded("rivals"), unnamed=["epochs", "lr", "lr_decay"]
    )
    assert table["kandinsky", "ensemble"].runs[0].config.epochs == 4
    assert table["mnist-half", "bears"].runs[0].config.overlap == 10
    assert not table["mnist-half", "diffusion"].runs[0].config.within_support
    with pytest.raises(nesy.NesyError, match="row"):
        table["mnist-half", "joint"]  # Two rows start that way.


def test_a_finished_sweep_stays_finished_and_its_records_keep_their_keys(tmp_path):
    folder = Path(shutil.copytree(HERE / "sweep", tmp_path / "sweep"))
    before = {path: path.read_bytes() for path in folder.glob("records/*")}
    runs = nesy.sweep(surface.configs(), folder, jobs=1, progress=False)
    assert {path: path.read_bytes() for path in folder.glob("records/*")} == before
    assert {run.config for run in nesy.load_runs(folder)} == set(surface.configs())

    (store := Store(tmp_path / "again", nesy.Run)).prepare()
    written = {key for run in runs for key in surface.keys(json.loads(store.save(run).read_text()))}
    assert {key for text in before.values() for key in surface.keys(json.loads(text))} <= written
    assert replace(runs[0].config, epochs=3) not in surface.configs()
