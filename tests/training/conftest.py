import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Frozen features are kept for this test only."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
