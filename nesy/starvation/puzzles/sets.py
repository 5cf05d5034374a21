"""Training and test sets of puzzles, with a chosen share that follows the spurious rule."""

import zlib
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from nesy.errors import NesyError, check_choice, check_share, check_whole
from nesy.starvation.puzzles.base import Kind, Puzzle
from nesy.starvation.puzzles.lego import draw_constant, draw_pair
from nesy.starvation.puzzles.pvr import draw_hops

MOST_EXAMPLES = 1_000_000

DRAWS: dict[str, Callable[[Kind, Random], tuple[Puzzle, int | None]]] = {
    "lego-pair": draw_pair,
    "lego-constant": draw_constant,
    "pvr": draw_hops,
}

# Every possible example belongs to one split, by its checksum. So no training set of any size or
# seed holds a test example, even with its clauses in another order.
_SPLITS = {"test": range(1), "validation": range(1, 2), "train": range(2, 10)}


class Drawn(NamedTuple):
    """A puzzle, and which of its answers the spurious rule speaks of. None where it is silent."""

    puzzle: Puzzle
    ruled: int | None


def examples(
    task: str, size: int, share: float | None, *, split: str = "train", seed: int = 0
) -> list[Drawn]:
    """`size` examples, of which `share` follow the spurious rule. None draws them uniformly.

    A larger set starts with the smaller one of the same seed. Draws are independent, so a large
    set repeats some examples.
    """
    check_whole("the size", size, 1, MOST_EXAMPLES)
    if share is None:
        return _take(_stream(task, "uniform", split, seed), size)
    share = check_share("the share", share)
    following, other = (_stream(task, kind, split, seed) for kind in ("following", "other"))
    return [
        next(following if round((i + 1) * share) > round(i * share) else other) for i in range(size)
    ]


def held_out(
    task: str, share: float | None, size: int = 2000, *, split: str = "test"
) -> dict[str, list[Drawn]]:
    """Sets that no training set overlaps, the same for every seed.

    `training` is drawn like a training set with `share`, and `uniform` without regard to the
    spurious rule. Every example of `breaking` breaks that rule, and every one of `following`
    keeps it. All keep the true rule.
    """
    if split == "train":
        raise NesyError("a held-out split is 'test' or 'validation'")
    return {
        "training": examples(task, size, share, split=split),
        "uniform": examples(task, size, None, split=split),
        "breaking": _take(_stream(task, "breaking", split, 0), size),
        "following": examples(task, size, 1, split=split),
    }


def _take(stream: Iterator[Drawn], size: int) -> list[Drawn]:
    return [next(stream) for _ in range(size)]


def _stream(task: str, kind: Kind, split: str, seed: int) -> Iterator[Drawn]:
    check_choice("reasoning task", task, DRAWS)
    check_choice("split", split, _SPLITS)
    rng = Random(f"{task} {kind} {split} {check_whole('the seed', seed, 0)}")
    while True:
        drawn = Drawn(*DRAWS[task](kind, rng))
        if zlib.crc32(bytes(drawn.puzzle.identity)) % 10 in _SPLITS[split]:
            yield drawn
