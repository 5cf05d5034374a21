"""This project, given each program as a plain expression."""

import torch

import nesy
from nesy.losses import semantic
from nesy.models import Factorised
from sides.cases import Case, Loss


def compile_loss(case: Case, labels: list[int]) -> Loss:
    names = [f"x{i + 1}" for i in range(case.concepts)]
    if case.digits:
        places = [10**power for power in reversed(range(case.digits))] * 2
        text = " + ".join(f"{place}*{name}" for place, name in zip(places, names, strict=True))
    elif case.clauses:
        sides = (" or ".join(f"{'not ' * (n < 0)}x{abs(n)}" for n in c) for c in case.clauses)
        text = " and ".join(f"({side})" for side in sides)
    else:
        text = " xor ".join(names)
    program = nesy.Program(text, concepts=names, values=case.values)
    indices = torch.tensor([program.index(label) for label in labels])
    return lambda logits: semantic(Factorised(logits), program, indices)
