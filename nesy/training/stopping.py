"""Choosing a network's epoch on the validation split, and stopping once it no longer improves."""

import copy
import math
from typing import Any

import torch
from torch import nn

from nesy import losses
from nesy.datasets import ImageTuples
from nesy.distributions.labels import same_labels
from nesy.settings import Settings
from nesy.training.trajectory import in_batches, predicted_labels

_LEAST_GAIN = 0.001
"""The fall in the validation loss that counts as an improvement, as in BEARS's code."""


class BestEpoch:
    """It goes by the semantic loss under `patience`, and otherwise by label accuracy."""

    def __init__(self, settings: Settings, model: nn.Module, examples: ImageTuples | None) -> None:
        self.settings, self.model, self.examples = settings, model, examples
        self._cost, self._waited = math.inf, 0
        self._weights: dict[str, Any] | None = None

    @torch.no_grad()
    def should_stop(self) -> bool:
        """Call this after each epoch."""
        settings, program, examples = self.settings, self.settings.program, self.examples
        if not examples or not (settings.patience or settings.keep_best):
            return False
        if settings.patience:
            costs = [
                losses.semantic(self.model.eval()(x), program, y)
                for x, y, _ in in_batches(examples)
            ]
            cost = float(torch.cat(costs).mean())
        else:
            answers = predicted_labels(self.model, program, examples)
            cost = -int(same_labels(answers, examples.labels.cpu()).sum())
        self._waited += 1
        if cost <= self._cost - _LEAST_GAIN * bool(settings.patience):
            self._cost = cost
            self._waited = 0
            self._weights = copy.deepcopy(self.model.state_dict())
        return self._waited == settings.patience

    def restore(self) -> None:
        if self._weights:
            self.model.load_state_dict(self._weights)
