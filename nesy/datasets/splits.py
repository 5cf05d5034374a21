"""A training set and the sets that test it, with no image in both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch

from nesy.datasets.depth import Scales
from nesy.datasets.streamed import Pool
from nesy.datasets.ties import ties_of
from nesy.datasets.tuples import ImageTuples, digit_tuples, with_drawn_labels
from nesy.errors import NesyError
from nesy.logic import Program
from nesy.tables.sides import TEST, TRAIN, VALIDATION
from nesy.tables.splitting import HELD_OUT, LEFT_OUT, Split, divide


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
    """Examples that are in no split: for their label, or to keep a copy or a unit on one side."""
    validation: ImageTuples | None = None
    """The examples that the user set aside for choosing settings, if any."""
    rows: Split | None = None
    """For your own examples, the split that each went to, in their order."""

    def for_validation(self, *, reused: bool, most: int | None = None) -> Splits:
        """The validation split as the test set, and no other test.

        Where there is none, it is the last sixth of the training examples or, if inputs may be
        `reused` between examples, a fifth that shares none. `most` limits either.
        """
        train, held, notes = self.train, self.validation, self.notes
        if held is None and reused:
            ties = self.rows.ties[self.rows.sides == TRAIN] if self.rows else ties_of(train)
            share = min(HELD_OUT, (most or len(train)) / len(train))
            rows = divide(ties, np.full(len(train), TRAIN), 0, self.name, share=share)
            held = train.take(torch.from_numpy(rows.sides == TEST))
            train = train.take(torch.from_numpy(rows.sides == TRAIN))
            notes += rows.notes
        elif held is None:
            cut = len(train) * 5 // 6
            marked = torch.zeros(len(train), dtype=torch.bool)
            marked[cut:][:most] = True
            held = train.take(marked)
            train = train.take(~marked)
        if self.validation is None:
            notes += (f"{len(held):,} training examples are held out for validation.",)
        return replace(
            self, train=train, test=held, unseen=None, validation=None, notes=notes, rows=None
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


def own_examples(program: Program, examples: ImageTuples, name: str, rows: Split) -> Splits:
    """A user's examples, each in its split. One with a negative label is left out."""
    indices = examples.indices
    alike = indices.shape[1] > 1 and (indices == indices[:, :1]).all()
    # As few inputs as there are values may be codes of the values, which can well be equal.
    if alike and len(indices.unique()) > max(program.sizes):
        raise NesyError(
            f"in {name}, every example has the same picture for {', '.join(program.inputs)}, so "
            "the network could not tell them apart. Give the picture once: as a lone column "
            "named image, or as a tensor of shape (examples, 1, channels, height, width)."
        )
    notes = rows.notes
    if not program.relation:
        unusable = (examples.labels < 0).numpy() & (rows.sides != LEFT_OUT)
        rows = replace(rows, sides=np.where(unusable, LEFT_OUT, rows.sides))
        if count := int(unusable.sum()):
            notes = (
                f"{count:,} examples were left out, as they have no label that β can give.",
                *notes,
            )
    masks = (torch.from_numpy(rows.sides == side) for side in (TRAIN, TEST, VALIDATION))
    train, test, validation = map(examples.take, masks)
    if not (train and test):
        raise NesyError(f"in {name}, no {'test' if train else 'training'} example has a label")
    left_out = int((rows.sides == LEFT_OUT).sum())
    return Splits(
        train,
        test,
        name=name,
        notes=notes,
        left_out=left_out,
        validation=validation or None,
        rows=rows,
    )
