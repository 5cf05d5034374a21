"""A training set and the sets that test it, with no image in both."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from nesy.datasets.depth import Scales
from nesy.datasets.streamed import Pool
from nesy.datasets.tuples import ImageTuples, digit_tuples, with_drawn_labels
from nesy.logic import NesyError, Program
from nesy.logic.errors import check_whole
from nesy.logic.readers.splits import TEST, TRAIN, VALIDATION

TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Splits:
    """What `nesy.train` trains and tests on."""

    train: ImageTuples
    test: ImageTuples
    unseen: ImageTuples | None = None
    """Test examples of the worlds outside the support."""
    name: str = "your data"
    notes: tuple[str, ...] = ()
    """What a user should know about how the data was read."""
    scales: Scales = field(default_factory=dict)
    """Which values were black and white, in image files of more than 8 bits."""
    features: tuple[tuple[str, ...], ...] = ()
    """For each input, the columns of a table that its features came from."""
    left_out: int = 0
    """Examples that had no label, or one that β cannot give."""
    validation: ImageTuples | None = None
    """The examples that the user set aside for choosing settings, if any."""

    def for_validation(self, *, reused: bool) -> Splits:
        """The validation split as the test set, and no other test.

        Where there is none, it is the last sixth of the training examples or, if images may be
        `reused` between examples, as for `hold_out`.
        """
        if self.validation is not None:
            split = Splits(self.train, self.validation)
        elif reused:
            split = hold_out(self.train, self.name)
        else:
            cut = len(self.train) * 5 // 6
            split = Splits(self.train.head(cut), self.train.take(slice(cut, None)))
        notes = (*self.notes, *split.notes, "These figures are on the validation split.")
        return replace(
            self, train=split.train, test=split.test, unseen=None, validation=None, notes=notes
        )

    @property
    def parts(self) -> dict[str, ImageTuples]:
        """Each set of examples that it has, by its field's name."""
        found = {name: getattr(self, name) for name in ("train", "test", "unseen", "validation")}
        return {name: part for name, part in found.items() if part is not None}

    def to(self, device: torch.device, pools: dict[int, Pool] | None = None) -> Splits:
        """The same splits, held on `device`. A pool is moved once, and remembered in `pools`."""
        pools = {} if pools is None else pools

        def moved(part: ImageTuples) -> ImageTuples:
            if id(part.pool) not in pools:
                pools[id(part.pool)] = part.pool.to(device)
            return replace(part, pool=pools[id(part.pool)]).to(device)

        return self.map(moved)

    def map(self, change: Callable[[ImageTuples], ImageTuples]) -> Splits:
        """The same splits, with each set of examples changed."""
        changed: dict[str, Any] = {name: change(part) for name, part in self.parts.items()}
        return replace(self, **changed)


def digit_splits(program: Program, *, seed: int = 0, balance: bool = False) -> Splits:
    """MNIST's own two splits. A partial support also gets a test on the other worlds."""
    train, test = (
        digit_tuples(program, split, seed=seed, balance=balance) for split in ("train", "test")
    )
    partial = program.partial
    unseen = digit_tuples(program.on_unseen_worlds(), "test", seed=seed) if partial else None
    return Splits(with_drawn_labels(program, train, seed), test, unseen, "MNIST")


def own_examples(
    program: Program,
    examples: ImageTuples,
    name: str,
    seed: int,
    sides: Tensor | None = None,
) -> Splits:
    """Split a user's examples, at random or by each one's split. A negative label is left out."""
    indices = examples.indices
    usable = (
        torch.ones(len(indices), dtype=torch.bool) if program.relation else examples.labels >= 0
    )
    alike = indices.shape[1] > 1 and (indices == indices[:, :1]).all()
    # As few inputs as there are values may be codes of the values, which can well be equal.
    if alike and len(indices.unique()) > max(program.sizes):
        raise NesyError(
            f"in {name}, every example has the same picture for {', '.join(program.inputs)}, so "
            "the network could not tell them apart. Give the picture once: as a lone column "
            "named image, or as a tensor of shape (examples, 1, channels, height, width)."
        )
    if sides is None:
        splits = hold_out(examples.take(usable), name, seed=seed)
    else:
        splits = _as_given(examples.take(usable), sides[usable], name)
    if not (count := int((~usable).sum())):
        return splits
    note = f"{count:,} examples were left out, as they have no label that β can give."
    return replace(splits, notes=(*splits.notes, note), left_out=count)


def _as_given(examples: ImageTuples, sides: Tensor, name: str) -> Splits:
    """Where the user has no test rows, those for validation are tested on."""
    if not (sides == TEST).any():
        splits = apart(examples, sides == TRAIN, sides == VALIDATION, name)
        return replace(splits, notes=(*splits.notes, "The validation rows serve as the test set."))
    splits = apart(examples, sides == TRAIN, sides == TEST, name)
    shared = torch.isin(examples.indices, examples.indices[sides != VALIDATION]).any(1)
    if count := int((shared & (sides == VALIDATION)).sum()):
        note = f"{count:,} validation rows were left out, as another split has their inputs."
        splits = replace(splits, notes=(*splits.notes, note))
    return splits if shared.all() else replace(splits, validation=examples.take(~shared))


def hold_out(examples: ImageTuples, name: str, *, seed: int = 0) -> Splits:
    """Keep about a fifth of `examples` for testing. Equal images must have one index in the pool.

    Examples that share images stay together. Where that ties most of them into one group, its
    images are split instead, and the examples with an image on each side are left out.
    """
    from scipy.sparse import coo_array, csgraph

    rng = random.Random(f"hold out {check_whole('the seed', seed, 0)}")
    indices, count = examples.indices, len(examples)
    ends = (indices[:, :1].expand_as(indices).flatten().numpy(), indices.flatten().numpy())
    links = coo_array((torch.ones(indices.numel()).numpy(), ends), (len(examples.pool),) * 2)
    groups = torch.from_numpy(csgraph.connected_components(links, directed=False)[1]).long()
    sizes = groups[indices[:, 0]].bincount(minlength=int(groups.max()) + 1)
    wanted, taken = max(1, round(TEST_SHARE * count)), 0
    chosen = torch.zeros(len(sizes), dtype=torch.bool)
    for group, size in rng.sample(list(enumerate(sizes.tolist())), len(sizes)):
        if size and taken < wanted and taken + size <= 1.5 * wanted:
            chosen[group], taken = True, taken + size
    held = chosen[groups]
    if taken < wanted / 2:
        held = _cut(indices, len(examples.pool), rng)
    test = held[indices].all(1)
    return apart(examples, ~test, test, name)


def apart(examples: ImageTuples, train: Tensor, test: Tensor, name: str) -> Splits:
    """Split by two masks, leaving out the training examples that have a test image."""
    clean = train & ~torch.isin(examples.indices, examples.indices[test]).any(1)
    if not (test.any() and clean.any()):
        raise NesyError(
            f"cannot hold out a test set from {name} that shares no image with training: there "
            f"are only {len(examples.indices.unique()):,} different images. Add examples of others."
        )
    dropped = int(train.sum() - clean.sum())
    note = f"{dropped:,} examples were left out, so that no test input is also in training."
    return Splits(examples.take(clean), examples.take(test), None, name, (note,) * bool(dropped))


def _cut(indices: Tensor, images: int, rng: random.Random) -> Tensor:
    """The images of the first examples of a random order, until they make a fifth of those kept."""
    order = torch.tensor(rng.sample(range(len(indices)), len(indices)))
    turns = order[:, None].expand_as(indices).flatten()
    first = torch.full((images,), len(order)).scatter_reduce(0, indices.flatten(), turns, "amin")
    # After each turn: the examples with every image held, and those with none.
    test, touched = (
        ends.bincount(minlength=len(order)).cumsum(0)
        for ends in first[indices].aminmax(dim=1)[::-1]
    )
    train = len(order) - touched
    return first <= ((test / (test + train) - TEST_SHARE).abs() + (train == 0)).argmin()
