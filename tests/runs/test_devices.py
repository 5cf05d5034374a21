import pytest
import torch

import nesy


@pytest.mark.parametrize("before", [False, True])
def test_gradients_have_no_subnormals_and_the_callers_setting_comes_back(before):
    def flushes():
        return (torch.tensor(1e-37) / 1000).item() == 0

    def watched(concepts, program, labels):
        value = nesy.losses.semantic(concepts, program, labels)
        value.register_hook(lambda _: during.append(flushes()))
        return value

    during = []
    if not torch.set_flush_denormal(before):
        pytest.skip("this CPU cannot flush subnormal numbers")
    try:
        nesy.train("xor", loss=watched, epochs=1, size=64, device="cpu", progress=False)
        assert (during, flushes()) == ([True], before)
    finally:
        torch.set_flush_denormal(False)
