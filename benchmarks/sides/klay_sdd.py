"""PySDD's circuits, evaluated by KLay in the log semiring.

Addition is a carry chain that takes the label's digits as inputs, so one small circuit serves every
label. The vtree is minimised, and the whole batch is one call.
"""

import math
import operator
import os
from functools import reduce
from itertools import product
from typing import Any

import klay
import torch
from pysdd.sdd import SddManager, Vtree
from torch import Tensor
from torch.nn import functional

from sides.cases import Case, Loss


def compile_loss(case: Case, labels: list[int]) -> Loss:
    count = 30 * case.digits + 10 if case.digits else case.concepts
    manager = SddManager.from_vtree(Vtree(count, vtree_type="balanced"))
    manager.auto_gc_and_minimize_on()
    roots = _addition(manager, case.digits) if case.digits else _formula(manager, case)
    manager.minimize()
    circuit = klay.Circuit()
    for root in roots:
        circuit.add_sdd(root)
    circuit.remove_unused_nodes()
    module = circuit.to_torch_module("log", compile="KLAY_COMPILE" in os.environ)

    def bits(logits: Tensor) -> Tensor:
        zeros, ones = logits.log_softmax(2).unbind(2)
        found: Tensor = -module(ones, zeros).gather(1, chosen)[:, 0]
        return found

    def sums(logits: Tensor) -> Tensor:
        first, second = logits.log_softmax(2).flip(1).chunk(2, 1)
        columns = torch.stack([first, second, given[:, :-1]], 2).flatten(1)
        weights = torch.cat([columns, given[:, -1]], 1)
        found: Tensor = -module(weights, torch.zeros_like(weights))[:, 0]
        return found

    chosen = torch.tensor(labels)[:, None]
    digits = chosen // 10 ** torch.arange(case.digits + 1) % 10
    # KLay's gradients are NaN where a whole sum is log 0, so a wrong digit is merely very unlikely.
    given = (1 - functional.one_hot(digits, 10).float()) * math.log(1e-30)
    return sums if case.digits else bits


def _addition(manager: Any, digits: int) -> list[Any]:
    """Ten variables for each digit. A column has two of the numbers' and one of the label's."""

    def value(slot: int, digit: int) -> Any:
        literals = ((10 * slot + v + 1) * (1 if v == digit else -1) for v in range(10))
        return reduce(operator.and_, map(manager.literal, literals))

    carries = [manager.true(), manager.false()]
    for column in range(digits):
        a, b, y = ([value(3 * column + k, v) for v in range(10)] for k in range(3))
        moves = [[manager.false()] * 2 for _ in range(2)]
        for carry, i, j in product(range(2), range(10), range(10)):
            moves[carry][(i + j + carry) // 10] |= a[i] & b[j] & y[(i + j + carry) % 10]
        carries = [carries[0] & moves[0][out] | carries[1] & moves[1][out] for out in range(2)]
    return [carries[0] & value(3 * digits, 0) | carries[1] & value(3 * digits, 1)]


def _formula(manager: Any, case: Case) -> list[Any]:
    if case.clauses:
        clauses = (reduce(operator.or_, map(manager.literal, c)) for c in case.clauses)
        holds = reduce(operator.and_, clauses)
    else:
        bits = map(manager.literal, range(1, case.concepts + 1))
        holds = reduce(lambda odd, bit: odd & ~bit | ~odd & bit, bits)
    return [~holds, holds]
