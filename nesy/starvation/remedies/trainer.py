"""What every remedy is given: the same network, recipe, seed and examples."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nesy.runs.devices import repeatable
from nesy.starvation.batches import Examples, predict, subset
from nesy.starvation.fitting import Fitting, Loss
from nesy.starvation.recipes import Recipe
from nesy.starvation.run import Point

CHECKS = 5
"""Times that each training looks at the validation split. It keeps the best of them."""


class Split(NamedTuple):
    examples: Examples
    labels: Tensor
    groups: Tensor
    clusters: Tensor | None = None
    """A number that the examples of one unit share, as do copies."""


class Candidate(NamedTuple):
    model: nn.Module
    curve: tuple[Point, ...]
    score: float
    """On the validation split."""
    tuned: str = ""
    """The remedy's own settings, in words."""
    worst_group: float = 0.0
    """Of validation, by which the remedies can be compared."""


@dataclass(frozen=True, eq=False)
class Trainer:
    network: Callable[[], nn.Module]
    recipe: Recipe
    seed: int
    device: torch.device
    training: Split
    validation: Split
    _early: dict[float, Tensor] = field(default_factory=dict)

    def fit(
        self,
        tuned: str = "",
        *,
        rows: Tensor | None = None,
        draws: Tensor | None = None,
        loss: Loss | None = None,
        by_group: bool = True,
    ) -> Candidate:
        """Train on `rows`, or on all. `draws` and `loss` are as in `Fitting`.

        The score is the worst group's accuracy. If not `by_group` it is the plain accuracy, which
        needs no cue.
        """
        examples = self.training.examples if rows is None else subset(self.training.examples, rows)
        measure = "shifted_accuracy" if by_group else "accuracy"
        with repeatable(self.seed, self.device):
            model = self.network()
            curve = Fitting(
                *(model, self.recipe, self.device, lambda: self.validate(model), True),
                best_by=measure,
                checks=CHECKS,
                draws=draws,
                loss=loss,
            ).run(examples)
        best = max(curve, key=lambda point: (getattr(point, measure), point.step))
        return Candidate(model, curve, getattr(best, measure), tuned, best.shifted_accuracy)

    @cached_property
    def erm(self) -> Candidate:
        """Empirical risk minimisation: plain training, with no remedy."""
        return self.fit(by_group=False)

    def early_logits(self, share: float) -> Tensor:
        """For each training example, after this `share` of plain training."""
        if share not in self._early:
            examples = self.training.examples
            until = max(1, round(share * self.recipe.steps_for(len(examples))))
            with repeatable(self.seed, self.device):
                model = self.network()
                Fitting(model, self.recipe, self.device).run(examples, until=until)
                self._early[share] = self.logits(model, examples)
        return self._early[share]

    def logits(self, model: nn.Module, examples: Examples) -> Tensor:
        recipe = self.recipe
        return predict(model, examples, self.device, recipe.batch_size, recipe.mixed_precision)[0]

    def validate(self, model: nn.Module) -> tuple[float, float]:
        """The accuracy on the validation split, and that of its worst group."""
        examples, labels, groups, _ = self.validation
        right = self.logits(model, examples).argmax(1) == labels
        return round(right.double().mean().item(), 6), round(worst_group(right, groups), 6)


def worst_group(right: Tensor, groups: Tensor) -> float:
    """The lowest accuracy among the groups that have an example."""
    sizes = groups.bincount()
    return (groups.bincount(right.double()) / sizes)[sizes > 0].min().item()
