"""A folder with a subfolder of images for each concept value. β makes the labels."""

import os
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import torch

from nesy.datasets.images import SIDE, load_images
from nesy.datasets.splits import Splits, generated
from nesy.datasets.streamed import first_copies
from nesy.datasets.tuples import ImageTuples, labelled
from nesy.errors import NesyError, check_whole
from nesy.logic import Program
from nesy.logic.spelling import as_integer, value_names
from nesy.tables.image_files import image_files, subfolders
from nesy.tables.splitting import HELD_OUT

LEAST_EXAMPLES = {"train": 6400, "test": 1000}
"""A small folder's images are reused in other tuples, so that an epoch is as long as MNIST's."""


def image_folder(
    program: Program,
    folder: str | os.PathLike[str],
    *,
    size: int = SIDE,
    interpolation: str = "bilinear",
    seed: int = 0,
    progress: bool = False,
) -> Splits:
    """Tuples drawn uniformly from the support. A fifth of each value's images are for testing.

    Subfolders are named by their values, or else are numbered in alphabetical order. Concepts with
    different kinds of image each have a folder of their own, with such subfolders in it.
    """
    if program.has_scenes:
        raise NesyError(
            f"a subfolder holds one value, and an input of {program.name} carries several "
            "concepts. Give a table as the data, with a column of paths for each input."
        )
    root, rng = Path(folder).expanduser(), random.Random(check_whole("the seed", seed, 0))
    present = {path.name.casefold(): path for path in subfolders(root)}
    own = all(name.casefold() in present for name in program.names)
    # Concepts whose values have other names may share a folder, but not its subfolders.
    homes = [
        (present[c.name.casefold()] if own else root, value_names(c)) for c in program.concepts
    ]
    values, notes = {}, []
    for home in dict.fromkeys(homes):
        count = max(n for n, at in zip(program.sizes, homes, strict=True) if at == home)
        values[home], note = (_by_name(*home), []) if home[1] else _by_value(home[0], count)
        notes += note
    used = dict.fromkeys(pile for piles in values.values() for pile in piles)
    files = [(pile, path) for pile in used for path in _images(pile)]
    paths = [path for _, path in files]
    pool, scales, scaling = load_images(paths, size, interpolation=interpolation, progress=progress)

    piles: dict[Path, dict[int, Path]] = defaultdict(dict)
    for (pile, path), index in zip(files, first_copies(pool).tolist(), strict=True):
        piles[pile].setdefault(index, path)
    notes += scaling
    for classes in values.values():
        notes += _in_two_classes([piles[pile] for pile in classes])
    held: dict[int, bool] = {}
    for pile, indices in piles.items():
        wanted = max(1, round(HELD_OUT * len(indices))) - sum(held.get(i, 0) for i in indices)
        free = [index for index in indices if index not in held]
        held |= {index: turn < wanted for turn, index in enumerate(rng.sample(free, len(free)))}
        if len({held[index] for index in indices}) < 2:
            raise NesyError(f"{pile} needs at least two different images, to test on one")

    def draw(seen: Program, split: str) -> ImageTuples:
        kept = {p: [i for i in piles[p] if held[i] == (split == "test")] for p in piles}
        decks = {pile: _shuffled(indices, rng) for pile, indices in kept.items()}
        count = max(LEAST_EXAMPLES[split], sum(map(len, kept.values())) // len(homes))
        worlds = list(islice(seen.support.draws(rng), count))
        indices = [
            [next(decks[values[h][v]]) for h, v in zip(homes, w, strict=True)] for w in worlds
        ]
        return labelled(program, pool, torch.tensor(indices), torch.tensor(worlds))

    name = f"{root.resolve().name}, {len(held):,} images"
    return replace(generated(draw, program, seed, name), notes=tuple(notes), scales=scales)


def _in_two_classes(classes: list[dict[int, Path]]) -> list[str]:
    """A note on the images that are under more than one value."""
    places = defaultdict(list)
    for images in classes:
        for index, path in images.items():
            places[index].append(path)
    if not (copies := [paths for paths in places.values() if len(paths) > 1]):
        return []
    return [
        f"The same image is under two classes, as {copies[0][0]} and {copies[0][1]}. Such images "
        f"({len(copies):,} in all) are used as both."
    ]


def _by_name(home: Path, names: Sequence[str]) -> list[Path]:
    """The subfolder of each named value. It has that name, or else all have their numbers."""
    folders = {folder.name.casefold(): folder for folder in subfolders(home)}
    for wanted in ([name.casefold() for name in names], [*map(str, range(len(names)))]):
        if set(wanted) <= folders.keys():
            return [folders[name] for name in wanted]
    raise NesyError(
        f"{home} needs one subfolder for each of the values {', '.join(names)}. "
        f"Its subfolders are: {', '.join(islice(folders, 30)) or 'none'}."
    )


def _by_value(home: Path, count: int) -> tuple[list[Path], list[str]]:
    """The subfolder of each value, and a note on any choice that was made."""
    folders = subfolders(home)
    numbered = {v: [f for f in folders if as_integer(f.name) == v] for v in range(count)}
    if all(len(found) == 1 for found in numbered.values()):
        chosen = [found[0] for found in numbered.values()]
        spare = ", ".join(folder.name for folder in folders if folder not in chosen)
        note = f"No value has these subfolders, so they were skipped: {spare}."
        return chosen, [note] if spare else []
    words = not any(folder.name.isdecimal() for folder in folders)
    splits = {"train", "test"} <= {folder.name.casefold() for folder in folders}
    if len(folders) == count and words and not splits:
        folders.sort(key=lambda folder: folder.name.casefold())
        listed = ", ".join(f"{folder.name} is {value}" for value, folder in enumerate(folders))
        return folders, [f"Subfolders are values in alphabetical order: {listed}."]
    names = ", ".join(folder.name for folder in folders[:30]) or "none"
    raise NesyError(
        f"{home} needs one subfolder for each of the values 0 to {count - 1}, named by its value. "
        f"Its subfolders are: {names}. If the program has another number of values, set --values."
    )


def _images(folder: Path) -> list[Path]:
    if not (found := sorted(image_files(folder), key=str)):
        raise NesyError(f"{folder} has no images")
    return found


def _shuffled(indices: list[int], rng: random.Random) -> Iterator[int]:
    """Each image once, in a new order each time round."""
    for deck in cycle([indices]):
        yield from rng.sample(deck, len(deck))
