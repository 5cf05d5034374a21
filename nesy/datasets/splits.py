"""A training set and the sets that test it, with no image in both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import torch

from nesy.datasets.streamed import Pool
from nesy.datasets.tuples import ImageTuples, digit_tuples, with_drawn_labels
from nesy.logic import Program

if TYPE_CHECKING:
    from nesy.datasets.depth import Scales
    from nesy.tables.splitting import Split


HeldOut = tuple[str, tuple[int, ...]]
"""For a table with no split of its own: a digest of its inputs, and the rows that were tested."""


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
    held_out: HeldOut | None = None

    def for_validation(self, *, reused: bool, most: int | None = None) -> Splits:
        """The validation split as the test set, and no other test.

        Where there is none, it is the last sixth of the training examples or, if inputs may be
        `reused` between examples, a fifth that shares none. `most` limits either.
        """
        train = self.train
        held = self.validation
        notes = self.notes
        if held is None and reused:
            from nesy.datasets.holding_out import held_out

            train, held, more = held_out(self, most)
            notes += more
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
    return generated(partial(digit_tuples, seed=seed), program, seed, "MNIST", balance=balance)


def generated(
    draw: Callable[..., ImageTuples], program: Program, seed: int, name: str, **of_seen: Any
) -> Splits:
    """From `draw(program, split)`. `of_seen` are its keywords for all but the unseen worlds."""
    train, test = (draw(program, split, **of_seen) for split in ("train", "test"))
    unseen = draw(program.on_unseen_worlds(), "test") if program.partial else None
    return Splits(with_drawn_labels(program, train, seed), test, unseen, name)
