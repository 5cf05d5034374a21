"""DeepProbLog's exact engine, with its cache of compiled queries on.

Addition is written column by column with a carry, since the program in its examples lists every
pair of numbers. The encoder runs once on the whole batch, outside the engine.
"""

import torch
from deepproblog.engines import ExactEngine
from deepproblog.model import Model
from deepproblog.network import Network
from deepproblog.query import Query
from problog.logic import Constant, Term
from torch import Tensor

from sides.cases import Case, Loss


class _Outputs:
    """The source of each image's probabilities, by its place in the batch."""

    def __getitem__(self, key: tuple[Constant]) -> Tensor:
        return self.rows[int(key[0])]

    def hold(self, logits: Tensor) -> None:
        self.rows = logits.softmax(2).flatten(0, 1).unbind()


def compile_loss(case: Case, labels: list[int]) -> Loss:
    model = Model(_program(case), [Network(torch.nn.Identity(), "net", batching=True)], load=False)
    model.set_engine(ExactEngine(model), cache=True)
    model.add_tensor_source("batch", outputs := _Outputs())
    queries = [
        Query(
            Term("label", Constant(label)),
            {
                Term(f"x{i + 1}"): Term("tensor", Term("batch", Constant(row * case.concepts + i)))
                for i in range(case.concepts)
            },
        )
        for row, label in enumerate(labels)
    ]
    for query in queries:
        model.solver.cache.get(query)

    def loss(logits: Tensor) -> Tensor:
        outputs.hold(logits)
        found = [next(iter(answer.result.values())) for answer in model.solve(queries)]
        return -torch.stack(found).log()

    return loss


def _program(case: Case) -> str:
    lines = [f"nn(net,[X],V,{list(range(case.values))}) :: value(X,V)."]
    if case.digits:
        lines.append("column(0,_,0).")
        for k in range(case.digits):
            a, b = case.digits - k, 2 * case.digits - k
            lines.append(
                f"column({k + 1},Y,Out) :- column({k},Y,In), value(x{a},A), value(x{b},B), "
                f"S is A+B+In, S mod 10 =:= Y // {10**k} mod 10, Out is S // 10."
            )
        lines.append(f"label(Y) :- Top is Y // {10**case.digits}, column({case.digits},Y,Top).")
    elif case.clauses:
        for k, clause in enumerate(case.clauses):
            lines += [f"holds({k}) :- value(x{abs(n)},{int(n > 0)})." for n in clause]
        lines.append(f"all :- {', '.join(f'holds({k})' for k in range(len(case.clauses)))}.")
        lines += ["label(1) :- all.", "label(0) :- \\+all."]
    else:
        lines.append("odd(0,0).")
        for k in range(case.concepts):
            lines.append(f"odd({k + 1},Y) :- odd({k},P), value(x{k + 1},V), Y is (P+V) mod 2.")
        lines.append(f"label(Y) :- odd({case.concepts},Y).")
    return "\n".join(lines)
