import sys

import pytest

from nesy.runs.fingerprints import Fingerprint


@pytest.mark.parametrize(
    "body", ["from helper import f; return f()", "import helper; return helper.f()"]
)
def test_a_helper_that_is_imported_inside_a_function_counts(body, tmp_path, monkeypatch):
    def digest(number):
        (tmp_path / "helper.py").write_text(f"def f(): return {number}")
        sys.modules.pop("helper", None)
        found = Fingerprint(scope["loss"]).digest
        del sys.modules["helper"]
        return found

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    exec(f"def loss(): {body}", scope := {"__name__": "__main__"})
    assert digest(1) == digest(1) != digest(2)
