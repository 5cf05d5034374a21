"""Spending a budget of concept labels."""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from nesy import logic
from nesy.datasets import ImageTuples
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.logic.labels import UNKNOWN
from nesy.logic.layout import input_kinds
from nesy.training.concept_labels.active_learning import doubts, in_turn
from nesy.training.config import Config


def label(config: Config, examples: ImageTuples, unaided: Callable[[], Tensor]) -> ImageTuples:
    """The examples that get concept labels, with every other value `UNKNOWN`.

    `unaided` gives the marginals of a model that has none, for a choice by entropy or by doubt.
    """
    worlds, rng = examples.worlds.cpu(), random.Random(f"labels {config.seed}")
    given = torch.zeros_like(worlds, dtype=torch.bool)
    if config.concept_share:
        rows = (worlds >= 0).any(1).nonzero().flatten().tolist()
        wanted = max(1, round(config.concept_share * len(examples)))
        _check_supply(wanted, len(rows), "training examples have true concepts")
        given[rng.sample(rows, len(rows))[:wanted]] = True
    elif config.concept_labels:
        blocks = list(config.program.inputs.values())
        for row, place in _inputs(config, examples, rng, unaided):
            given[row, list(blocks[place])] = True
    values = worlds.masked_fill(~given, UNKNOWN).to(examples.worlds.device)
    return replace(examples, worlds=values).take((values >= 0).any(1))


def _inputs(
    config: Config, examples: ImageTuples, rng: random.Random, unaided: Callable[[], Tensor]
) -> list[tuple[int, int]]:
    """The example and the place of each input to label. That labels all the concepts it carries."""
    program, width = config.program, len(config.program.sizes)
    kinds, carriers = list(input_kinds(program, config.family).items()), program.carriers
    # A place is an entry of `examples.worlds`, counted row by row.
    values = examples.worlds.flatten().tolist()
    images = examples.indices.cpu()[:, carriers].flatten().tolist()
    places = [place for place in rng.sample(range(len(values)), len(values)) if values[place] >= 0]
    where = "inputs have a true concept in the training split, which follows from the seed"
    if config.labelling == "plan":
        plan = logic.analyse(program, config.matching_family).labels
        names = program.names
        if plan is None or not plan.values:
            raise NesyError(f"{program.name} has no shortcuts, so the plan labels nothing")
        places = in_turn(
            [p for p in places if values[p] == value and name in (None, names[p % width])]
            for name, value in plan.values
        )
        where = "training inputs are known to show a value of the plan"
    elif config.labelling == "each":
        piles = defaultdict(list)
        for place in places:
            block, kind = kinds[carriers[place % width]]
            piles[kind, *(values[place - place % width + i] for i in block)].append(place)
        places = in_turn(piles.values())
    _check_supply(config.concept_labels, len({images[place] for place in places}), where)
    if config.labelling in ("entropy", "doubt"):
        marginals = unaided()
    if config.labelling == "entropy":
        places.sort(key=marginals.xlogy(marginals).sum(2).flatten().tolist().__getitem__)
    elif config.labelling == "doubt":
        none_known = torch.zeros(examples.indices.shape, dtype=torch.bool)
        asked = doubts(config, examples, marginals, none_known)
        turns = {int(examples.indices[d.row, d.place]): turn for turn, d in enumerate(asked)}
        places.sort(key=lambda place: turns[images[place]])
    firsts: dict[int, tuple[int, int]] = {}
    for place in places:
        firsts.setdefault(images[place], (place // width, carriers[place % width]))
    return list(firsts.values())[: config.concept_labels]


def labelled_inputs(program: Program, labelled: ImageTuples) -> int:
    """How many different inputs have a concept label."""
    return len(labelled.indices.cpu()[:, program.carriers][labelled.worlds.cpu() >= 0].unique())


def _check_supply(wanted: int, supply: int, words: str) -> None:
    if wanted > supply:
        raise NesyError(f"cannot label {wanted:,}: only {supply:,} {words}")
