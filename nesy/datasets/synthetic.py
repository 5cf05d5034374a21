"""The examples of a program that is given no data: MNIST digits, or scenes made from a seed."""

import math
import random
from functools import partial
from itertools import islice

import numpy as np
import torch

from nesy.datasets.mnist import mnist
from nesy.datasets.renderers import Painter, painter
from nesy.datasets.splits import Splits, digit_splits, generated
from nesy.datasets.tuples import (
    ImageTuples,
    balanced_worlds,
    check_digits,
    digit_tuples,
    labelled,
)
from nesy.errors import check_whole
from nesy.logic import Program
from nesy.logic.layout import blocks_and_kinds

EXAMPLES = {"train": 4000, "test": 1000}
"""Of drawn scenes. These are the sizes of rsbench's Kandinsky."""


def drawn_splits(program: Program, *, seed: int = 0, balance: bool = False) -> Splits:
    """What `nesy.train` uses where it is given no data.

    A concept with an input of its own is an MNIST digit. Inputs that carry several are drawn: as a
    traffic light, as objects with a shape and a colour, or else as digits side by side.
    """
    if not program.has_scenes:
        return digit_splits(program, seed=seed, balance=balance)
    name = "drawn scenes" if _painters(program) else "scenes of MNIST"
    return generated(partial(drawn_tuples, seed=seed), program, seed, name, balance=balance)


def drawn_tuples(
    program: Program,
    split: str = "train",
    *,
    seed: int = 0,
    balance: bool = False,
    count: int | None = None,
) -> ImageTuples:
    """One split of `drawn_splits`, or its first `count` examples."""
    if not (painters := _painters(program)):
        digits = digit_tuples(program, split, seed=seed, balance=balance).take(slice(count))
        return _side_by_side(program, split, digits) if program.has_scenes else digits
    check_whole("the seed", seed, 0)
    rng = random.Random(f"{split} {seed}")
    draws = balanced_worlds(program, rng) if balance else program.support.draws(rng)
    worlds = list(islice(draws, EXAMPLES[split]))[:count]
    rng = random.Random(f"{split} {seed} {program.support_size} pictures")
    inputs = list(zip(painters, program.inputs.values(), strict=True))
    pictures = [
        np.asarray(paint([world[i] for i in block], rng))
        for world in worlds
        for paint, block in inputs
    ]
    pool = torch.from_numpy(np.stack([picture.transpose(2, 0, 1) for picture in pictures]))
    indices = torch.arange(len(pool)).view(len(worlds), -1)
    return labelled(program, pool.contiguous(), indices, torch.tensor(worlds))


def drawn_count(program: Program) -> int:
    """About how many training examples `drawn_splits` gives. MNIST has 6,000 of each digit."""
    if _painters(program):
        return EXAMPLES["train"]
    return round(6000 / sum(1 / size for size in program.sizes))  # The zeros run out first.


def check_drawable(program: Program) -> None:
    """Refuse a program whose values no picture of ours can show."""
    if not _painters(program):
        check_digits(program)


def _painters(program: Program) -> list[Painter]:
    """One for each input, or none unless they can all be drawn at one size."""
    blocks = program.inputs.values()
    if not program.has_scenes or len(set(map(len, blocks))) > 1:
        return []
    found = [painter([program.concepts[i] for i in block]) for block in blocks]
    painters, world = [paint for paint in found if paint], [0] * len(program.sizes)
    sizes = {paint(world[: len(world) // len(found)], random.Random(0)).size for paint in painters}
    return painters if len(painters) == len(found) and len(sizes) == 1 else []


def _side_by_side(program: Program, split: str, examples: ImageTuples) -> ImageTuples:
    """Each input as a square that holds its concepts' digits, in reading order."""
    blocks, digits = list(blocks_and_kinds(program, "inputs")), mnist(split)[0]
    columns, side = math.ceil(math.sqrt(max(map(len, blocks)))), digits.shape[-1]
    cells = digits.new_zeros(len(examples), len(blocks), columns**2, side, side)
    for place, block in enumerate(blocks):
        cells[:, place, : len(block)] = digits[examples.indices[:, list(block)], 0]
    rows = cells.view(-1, columns, columns, side, side).transpose(2, 3)
    pool = rows.reshape(-1, 1, columns * side, columns * side)
    indices = torch.arange(len(pool)).view(len(examples), -1)
    return ImageTuples(pool, indices, examples.labels, examples.worlds)
