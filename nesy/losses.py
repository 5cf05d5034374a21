"""Losses that train concepts from labels alone.

Each takes `labels` of shape (batch,), as indices into `program.labels`, and returns shape (batch,).
"""

from collections.abc import Callable

from torch import Tensor

from nesy.logic import Program
from nesy.models import ConceptDistribution
from nesy.models.circuit import circuit


def semantic(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """Equation 1, -log Σ_{c∈C_y} p(c|x): any world that explains the label will do."""
    return -concepts.label_log_prob(program, labels)


def uniform_kl(concepts: ConceptDistribution, program: Program, labels: Tensor) -> Tensor:
    """Equation 7, -1/|C_y| Σ_{c∈C_y} log(|C_y| p(c|x)): spread evenly over all such worlds."""
    mean = concepts.mean_log_prob(program, labels)
    return -mean - circuit(program, mean).log_counts[labels.long()]


LOSSES: dict[str, Callable[[ConceptDistribution, Program, Tensor], Tensor]] = {
    "semantic": semantic,
    "uniform-kl": uniform_kl,
}
