"""Models with known faults, planted on random programs. Everything follows from a seed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

import nesy

Worlds = NDArray[np.int64]
Shares = NDArray[np.float64]

BAD = 0.75
"""A concept counts as bad if one of its values is read right less often than this."""


@dataclass(frozen=True)
class Setting:
    """A random truth table, and how often each concept has each value."""

    table: Worlds
    prior: Shares
    rng: np.random.Generator

    @classmethod
    def draw(cls, rng: np.random.Generator, rare: bool, symmetric: bool) -> "Setting":
        """Two to four concepts of two or three values. Each may have one value of 5% to 15%."""
        width, values = int(rng.integers(2, 5)), int(rng.integers(2, 4))
        while True:
            table = rng.integers(rng.integers(2, 5), size=(values,) * width)
            if symmetric:  # Reversing every value then keeps the label.
                table = np.minimum(table, np.flip(table))
            if table.min() < table.max():
                break
        prior = np.full((width, values), 1 / values)
        if rare:
            share = rng.uniform(0.05, 0.15, width)
            prior[:] = (1 - share[:, None]) / (values - 1)
            prior[np.arange(width), rng.integers(values, size=width)] = share
        return cls(np.unique(table, return_inverse=True)[1].reshape(table.shape), prior, rng)

    def summed(self) -> "Setting":
        """With the sum of the values as the label, in which two slips can cancel."""
        return replace(self, table=np.indices(self.table.shape).sum(0))

    @property
    def program(self) -> nesy.Program:
        concepts = dict(zip("abcd", self.table.shape, strict=False))
        return nesy.Program(lambda *world: int(self.table[world]), concepts=concepts)

    @property
    def values(self) -> int:
        return len(self.table)

    def worlds(self, count: int) -> Worlds:
        return np.stack([self.rng.choice(self.values, count, p=row) for row in self.prior], 1)

    def labels(self, worlds: Worlds) -> Worlds:
        found: Worlds = self.table[tuple(worlds.T)]
        return found

    def posterior(self, worlds: Worlds, signal: float) -> Shares:
        """The exact belief of one who sees each value through Gaussian noise. It is calibrated."""
        seen = signal * np.eye(self.values)[worlds] + self.rng.normal(
            size=(*worlds.shape, self.values)
        )
        return _normalised(self.prior * np.exp(signal * seen))

    def sure(self, worlds: Worlds, confidence: float = 0.99) -> Shares:
        rest = (1 - confidence) / (self.values - 1)
        return np.eye(self.values)[worlds] * (confidence - rest) + rest

    def slips(self, worlds: Worlds, share: float) -> Worlds:
        """Each value is replaced by another with this chance."""
        shift = self.rng.integers(1, self.values, worlds.shape)
        return np.where(
            self.rng.random(worlds.shape) < share, (worlds + shift) % self.values, worlds
        )


def right(setting: Setting, worlds: Worlds) -> Shares:
    """About 99% right, and calibrated."""
    return setting.posterior(worlds, setting.rng.uniform(3.4, 4.5))


def shortcut(setting: Setting, worlds: Worlds) -> Shares:
    return right(setting, worlds)[..., ::-1]


def collapsed(setting: Setting, worlds: Worlds) -> Shares:
    """Each label is read as one of its worlds, with a slip now and then."""
    every = np.array(list(product(range(setting.values), repeat=worlds.shape[1])))
    labels = setting.labels(every)
    chosen = np.array([setting.rng.choice(every[labels == y]) for y in range(labels.max() + 1)])
    return setting.sure(setting.slips(chosen[setting.labels(worlds)], 0.01))


def constant(setting: Setting, worlds: Worlds) -> Shares:
    """The commonest value, which is the constant that scores best."""
    return setting.sure(np.broadcast_to(setting.prior.argmax(1), worlds.shape))


def random(setting: Setting, worlds: Worlds) -> Shares:
    """Guesses that are as often each value as the truth is."""
    return setting.sure(setting.worlds(len(worlds)))


def noisy(setting: Setting, worlds: Worlds) -> Shares:
    """Wrong 20% to 40% of the time, and as sure as it is right."""
    share = setting.rng.uniform(0.2, 0.4)
    return setting.sure(setting.slips(worlds, share), 1 - share)


def one_random(setting: Setting, worlds: Worlds) -> Shares:
    """Right, but for one concept that is guessed."""
    found, concept = right(setting, worlds), setting.rng.integers(worlds.shape[1])
    found[:, concept] = random(setting, worlds)[:, concept]
    return found


def miscalibrated(setting: Setting, worlds: Worlds) -> Shares:
    """Right, but one concept is 99% sure and 80% to 88% right, or only 60% to 80% sure."""
    found, concept = right(setting, worlds), setting.rng.integers(worlds.shape[1])
    over = setting.sure(setting.slips(worlds, setting.rng.uniform(0.12, 0.2)))
    under = setting.sure(worlds, setting.rng.uniform(0.6, 0.8))
    found[:, concept] = (over if setting.rng.random() < 0.5 else under)[:, concept]
    return found


def right_on_sums(setting: Setting, worlds: Worlds) -> Shares:
    return right(setting, worlds)


def all_together(setting: Setting, worlds: Worlds) -> Shares:
    """In 25% to 40% of the examples every value is reversed, or every value is wrong."""
    rows = setting.rng.random((len(worlds), 1)) < setting.rng.uniform(0.25, 0.4)
    wrong = setting.values - 1 - worlds if setting.rng.random() < 0.5 else setting.slips(worlds, 1)
    return setting.sure(np.where(rows, wrong, worlds))


def two_together(setting: Setting, worlds: Worlds) -> Shares:
    """In 25% to 40% of the examples one concept is read a value up, and another a value down."""
    shift = setting.rng.permutation([1, -1, *[0] * (worlds.shape[1] - 2)])
    rows = setting.rng.random((len(worlds), 1)) < setting.rng.uniform(0.25, 0.4)
    return setting.sure((worlds + rows * shift) % setting.values)


def few_rows(setting: Setting, worlds: Worlds) -> Shares:
    """`all_together`, on 20 examples."""
    return all_together(setting, worlds)


_ON_TABLES = (right, shortcut, collapsed, constant, random, noisy, one_random, miscalibrated)
_ON_SUMS = (right_on_sums, all_together, two_together, few_rows)
MODELS: dict[str, Callable[[Setting, Worlds], Shares]] = {
    model.__name__: model for model in (*_ON_TABLES, *_ON_SUMS)
}


@dataclass(frozen=True)
class Planted:
    program: nesy.Program
    predictions: Shares
    worlds: Worlds
    labels: Worlds
    bad: list[str]
    """The concepts that are in fact misread."""

    def with_label_noise(self, share: float, seed: int) -> "Planted":
        """This share of the labels is replaced by another, and the program says so."""
        rng, count = np.random.default_rng(seed), len(self.program.labels)
        others = (self.labels + rng.integers(1, count, self.labels.shape)) % count
        labels = np.where(rng.random(self.labels.shape) < share, others, self.labels)
        return replace(self, program=self.program.with_label_noise(share), labels=labels)


def plant(model: str, rare: bool, seed: int, examples: int = 1000) -> Planted:
    """Only a `shortcut` gets a program that has one, so that labels could vouch for the rest."""
    rng = np.random.default_rng([list(MODELS).index(model), rare, seed])
    while True:
        setting = Setting.draw(rng, rare, symmetric=model == "shortcut")
        setting = setting.summed() if MODELS[model] in _ON_SUMS else setting
        program, worlds = setting.program, setting.worlds(20 if model == "few_rows" else examples)
        if model != "shortcut" and nesy.analyse(program, count_only=True).shortcuts:
            continue
        predictions = MODELS[model](setting, worlds)
        hits = predictions.argmax(2) == worlds
        bad = [
            name
            for i, name in enumerate(program.names)
            if any(hits[worlds[:, i] == v, i].mean() < BAD for v in np.unique(worlds[:, i]))
        ]
        if bad or model in ("right", "right_on_sums", "noisy", "miscalibrated"):
            return Planted(program, predictions, worlds, setting.labels(worlds), bad)


def _normalised(weights: Shares) -> Shares:
    shares: Shares = weights / weights.sum(-1, keepdims=True)
    return shares
