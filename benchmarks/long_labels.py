"""Column addition of 4, 15 and 40 digits: the semantic loss beside a whole step with LeNet."""

import time
from collections.abc import Callable
from statistics import median

import torch
from torch import Tensor

import nesy
from nesy.logic.tasks import addition
from nesy.models import Factorised, Independent


def milliseconds(loss: Callable[[], Tensor], update: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(30):
        started = time.perf_counter()
        loss().mean().backward()
        update()
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def measure(program: nesy.Program, batch: int) -> tuple[float, float]:
    """The time of the loss alone, and of a training step."""
    count = len(program.sizes)
    labels = torch.tensor([program(*world) for world in torch.randint(10, (batch, count)).tolist()])
    logits = torch.randn(batch, count, 10, requires_grad=True)
    images, model = torch.rand(batch, count, 1, 28, 28), Independent(program)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    return (
        milliseconds(lambda: nesy.losses.semantic(Factorised(logits), program, labels)),
        milliseconds(lambda: nesy.losses.semantic(model(images), program, labels), optimiser.step),
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for digits in (4, 15, 40):
        started = time.perf_counter()
        program = nesy.Program(addition(digits)).by_parts()
        program(*[0] * 2 * digits)
        print(f"{digits} digits compile in {time.perf_counter() - started:.1f} s")
        for batch in (4, 64):
            loss, step = measure(program, batch)
            print(
                f"  batch {batch:2}: loss {loss:6.1f} ms, {loss / digits:.2f} a digit; "
                f"step {step:6.1f} ms, of which the loss is {loss / step:.0%}"
            )
