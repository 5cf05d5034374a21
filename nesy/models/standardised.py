"""An independent model that cannot be undecided about every input."""

from typing import final

import torch
from torch import Tensor, nn

from nesy.distributions import Factorised
from nesy.logic import Program
from nesy.logic.errors import check_positive
from nesy.logic.layout import input_kinds
from nesy.models.base import ConceptModel, from_logits, logits_per_concept


@final
class Standardised(ConceptModel):
    """Independent concepts, whose logits have a mean of 0 and a deviation of `scale` over a batch.

    Under some rules, such as Kandinsky's, a network that is unsure of everything gets no gradient.
    This one starts with definite readings, and cannot give them up. It suits values that are
    about equally common.
    """

    remappings = None
    default_lr = 1e-3

    def __init__(self, program: Program, *arguments: object, **options: object) -> None:
        super().__init__(program, *arguments, **options)  # type: ignore[arg-type]
        # Concepts that one output of one network reads share their layer and its statistics.
        outputs: dict[object, list[int]] = {}
        for block, kind in input_kinds(program, self.family).items():
            for place, concept in enumerate(block):
                outputs.setdefault((kind, place), []).append(concept)
        self.groups, width = list(outputs.values()), logits_per_concept(self.sizes)
        self.classifiers = nn.ModuleList(
            nn.Sequential(
                nn.Linear(self.features, width, False), nn.BatchNorm1d(width, affine=False)
            )
            for _ in self.groups
        )

    def build(self, scale: float = 3.0) -> None:
        self.scale = check_positive("the scale", scale)

    def distribution(self, embeddings: Tensor) -> Factorised:
        columns, found = embeddings.unbind(1), dict[int, Tensor]()
        for group, classifier in zip(self.groups, self.classifiers, strict=True):
            inputs = torch.cat([columns[concept] for concept in group])
            # A last batch of one input has no deviation of its own.
            logits = classifier.train(self.training and len(inputs) > 1)(inputs)
            found |= dict(zip(group, logits.chunk(len(group)), strict=True))
        return from_logits(
            self.scale * torch.stack([found[c] for c in sorted(found)], 1), self.sizes
        )
