import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def saved_frame(tmp_path):
    def save(frame, name="table.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture
def coin_flips(rng):
    """Each of `count` examples comes `times` times, with `jitter`. Only memory can beat chance."""

    def make(count=150, times=5, jitter=0.0):
        features = rng.normal(size=(count, 12)).repeat(times, 0)
        features += jitter * rng.normal(size=features.shape)
        frame = pd.DataFrame(features.round(2)).add_prefix("f")
        label, place = rng.integers(2, size=(2, count)).repeat(times, 1)
        return frame.assign(label=label, place=place)

    return make


@pytest.fixture
def saved(tmp_path):
    def save(text, name="input.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save
