"""Spending a budget of concept labels."""

import random
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, zip_longest

import torch
from torch import Tensor, nn

from nesy.datasets import ImageTuples
from nesy.datasets.tuples import UNKNOWN
from nesy.logic import NesyError, analyse
from nesy.training.config import Config
from nesy.training.trajectory import PROBE


def label(config: Config, examples: ImageTuples, unaided: Callable[[], nn.Module]) -> ImageTuples:
    """The examples that get concept labels, with every other value `UNKNOWN`.

    `unaided` trains the model with none, for a choice by entropy.
    """
    worlds, rng = examples.worlds.cpu(), random.Random(f"labels {config.seed}")
    given = torch.zeros_like(worlds, dtype=torch.bool)
    if config.concept_share:
        rows = (worlds >= 0).any(1).nonzero().flatten().tolist()
        wanted = max(1, round(config.concept_share * len(examples)))
        _check_supply(wanted, len(rows), "training examples have true concepts")
        given[rng.sample(rows, len(rows))[:wanted]] = True
    elif config.concept_labels:
        given.view(-1)[_places(config, examples, rng, unaided)] = True
    values = worlds.masked_fill(~given, UNKNOWN).to(examples.worlds.device)
    return replace(examples, worlds=values).take((values >= 0).any(1))


def _places(
    config: Config, examples: ImageTuples, rng: random.Random, unaided: Callable[[], nn.Module]
) -> list[int]:
    """One place in `examples.worlds`, counted row by row, for each image to label."""
    values, images = examples.worlds.flatten().tolist(), examples.indices.flatten().tolist()
    places = [place for place in rng.sample(range(len(values)), len(values)) if values[place] >= 0]
    where = "training images have a true concept"
    if config.labelling == "plan":
        plan, names = analyse(config.program, config.matching_family).labels, config.program.names
        if plan is None or not plan.values:
            raise NesyError(f"{config.program.name} has no shortcuts, so the plan labels nothing")
        piles = [
            [p for p in places if values[p] == value and name in (None, names[p % len(names)])]
            for name, value in plan.values
        ]
        places = [place for place in chain(*zip_longest(*piles)) if place is not None]
        where = "training images are known to show a value of the plan"
    _check_supply(config.concept_labels, len({images[place] for place in places}), where)
    if config.labelling == "entropy":
        places.sort(key=_entropies(unaided(), examples).tolist().__getitem__, reverse=True)
    firsts: dict[int, int] = {}
    for place in places:
        firsts.setdefault(images[place], place)
    return list(firsts.values())[: config.concept_labels]


@torch.no_grad()
def _entropies(model: nn.Module, examples: ImageTuples) -> Tensor:
    model.eval()
    batches = (examples[start : start + PROBE].images for start in range(0, len(examples), PROBE))
    marginals = torch.cat([model(images).log_marginals.cpu() for images in batches]).double().exp()
    return -marginals.xlogy(marginals).sum(2).flatten()


def _check_supply(wanted: int, supply: int, words: str) -> None:
    if wanted > supply:
        raise NesyError(f"cannot label {wanted:,}: only {supply:,} {words}")
