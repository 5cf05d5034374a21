"""The autoregressive model."""

import math
from itertools import accumulate, product
from typing import final

import torch
from torch import Tensor, nn

from nesy.logic import LimitError, limits
from nesy.logic.program import Program, check_listable
from nesy.models.base import ConceptModel, from_logits, logits_per_concept
from nesy.models.distributions import Table
from nesy.models.lenet import classifier


@final
class Autoregressive(ConceptModel):
    """p(c|x) = Π_i p(c_i|x_≤i, c_<i), with one classifier for every factor.

    Beside its own image's embedding the classifier gets a flag for the first concept, a one-hot
    code of each earlier value, and one learned number per earlier image. Inputs for concepts that
    are yet to come are zero. For two bits these are the paper's four extra inputs.
    """

    codes: Tensor

    @classmethod
    def check(cls, program: Program) -> None:
        instead = "The independent model lists none."
        check_listable(program.sizes, "the autoregressive model", instead)
        if (count := sum(_prefix_counts(program.sizes))) > limits.PREFIXES:
            raise LimitError(
                f"the autoregressive model reads every partial world, and {count:,} are past the "
                f"limit of {limits.PREFIXES:,}. {instead}"
            )

    def build(self) -> None:
        earlier = self.sizes[:-1]
        starts = list(accumulate(earlier, initial=1))
        prefixes = [p for n in range(len(self.sizes)) for p in product(*map(range, earlier[:n]))]
        codes = torch.zeros(len(prefixes), starts[-1])
        codes[0, 0] = 1
        for row, prefix in enumerate(prefixes[1:], 1):
            codes[row, [starts[concept] + value for concept, value in enumerate(prefix)]] = 1
        self.register_buffer("codes", codes, persistent=False)
        self.summary = nn.Linear(self.features, 1)
        inputs = self.features + starts[-1] + len(earlier)
        self.classifier = classifier(inputs, logits_per_concept(self.sizes))

    def distribution(self, embeddings: Tensor) -> Table:
        batch, counts = len(embeddings), _prefix_counts(self.sizes)
        summaries = self.summary(embeddings[:, :-1]).transpose(1, 2)
        inputs = []
        for concept, codes in enumerate(self.codes.split(counts)):
            known = nn.functional.pad(summaries[:, :, :concept], (0, len(counts) - 1 - concept))
            parts = (embeddings[:, concept, None], codes[None], known)
            inputs.append(torch.cat([part.expand(batch, len(codes), -1) for part in parts], 2))
        factors = self.classifier(torch.cat(inputs, 1)).split(counts, 1)
        table = embeddings.new_zeros(batch, 1)
        for logits, size in zip(factors, self.sizes, strict=True):
            given_prefix = from_logits(logits, [size] * logits.shape[1]).log_marginals
            table = (table[:, :, None] + given_prefix).flatten(1)
        return Table(table, self.sizes)


def _prefix_counts(sizes: tuple[int, ...]) -> list[int]:
    return [math.prod(sizes[:concept]) for concept in range(len(sizes))]
