"""How typical is an example? Its EL2N score says, which is its error early in training.

The score is from Paul et al. (2021).
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from nesy.errors import check_whole
from nesy.runs import choose_device
from nesy.runs.devices import repeatable
from nesy.starvation.batches import Collated, predict
from nesy.starvation.fitting import Fitting
from nesy.starvation.recipes import Recipe


def error_norms(logits: Tensor, labels: Tensor) -> Tensor:
    """EL2N: ‖softmax(logits) − one-hot(labels)‖₂, from 0 to √2: (n, classes) and (n,) to (n,).

    An example with several answers, (n, answers, classes), gets their mean.
    """
    wrong = logits.double().softmax(-1).scatter(-1, labels[..., None], 0)
    # 1 − p_y is summed from the other classes, or errors under 1e-16 would round to nothing.
    norms: Tensor = (wrong.square().sum(-1) + wrong.sum(-1).square()).sqrt()
    return norms.reshape(len(labels), -1).mean(1)


def score(
    model: nn.Module,
    dataset: Any,
    recipe: Recipe | None = None,
    *,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> Tensor:
    """The error of each example of `dataset`, shape (examples,). Typical ones have the lowest.

    `dataset` holds (input, class index) pairs, and `model` gives one logit per class. A copy of
    the model is first trained on all of them by `recipe`, which should be short. With no recipe
    the model is scored as it is. Inputs may be mappings and outputs may have `.logits`, as with
    Hugging Face models.
    """
    examples, target = Collated(dataset), choose_device(device)
    model = copy.deepcopy(model).to(target)
    if recipe is not None:
        with repeatable(check_whole("the seed", seed, 0), target, torch.get_num_threads()):
            Fitting(model, recipe, target).run(examples, progress=progress)
    chunk = Recipe.batch_size if recipe is None else min(recipe.batch_size, recipe.chunk)
    return error_norms(*predict(model, examples, target, chunk))
