"""Rules that are not exact. Every kind becomes a diagram whose leaves are distributions p(y|c)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

from nesy.errors import LimitError, NesyError, check_share
from nesy.logic import limits
from nesy.logic.diagrams.diagram import Builder, Diagram
from nesy.logic.labels import Label, as_label, label_order

Belief = frozenset[tuple[int, Fraction]]
"""The probability of being at each node of a layer."""

Rows = tuple[tuple[float, ...], ...]


class Chances(tuple[tuple[Label, float], ...]):
    """p(y|c) in one world: each label that can occur, in order, with its probability."""

    @classmethod
    def of(cls, shares: Mapping[Any, Fraction] | Mapping[Any, float]) -> Chances:
        labels = sorted((label for label in shares if shares[label]), key=label_order)
        return cls((label, float(shares[label])) for label in labels)

    @classmethod
    def checked(cls, shares: Mapping[Any, Any]) -> Chances:
        """From a user's labels and probabilities."""
        return cls.of(dict(zip(map(as_label, shares), normalised(shares.values()), strict=True)))

    @classmethod
    def stored(cls, shares: Mapping[Label, float]) -> Chances:
        """`checked`, but with every digit kept."""
        normalised(shares.values())
        return cls.of(shares)

    @property
    def likeliest(self) -> Label:
        """Of labels that tie, the first."""
        return max(self, key=lambda pair: pair[1])[0]


def normalised(given: Iterable[Any]) -> list[Fraction]:
    """Probabilities as exact fractions. They must sum to 1, but for rounding to two decimals."""
    shares: list[Fraction] = []
    for share in given:
        share = share.item() if hasattr(share, "item") else share
        if not isinstance(share, Real) or not 0 <= float(share) <= 1:
            raise NesyError(f"a probability is a number from 0 to 1, not {share}")
        # So that 1 - 0.9 and 0.1 are one probability.
        shares.append(share if isinstance(share, Fraction) else Fraction(f"{share:.13g}"))
    if abs(float(total := sum(shares, Fraction())) - 1) > 1e-9 + min(0.02, 0.005 * len(shares)):
        raise NesyError(f"the probabilities sum to {float(total):.4g}, and must sum to 1")
    return [share / total for share in shares]


def marginalised(
    diagram: Diagram, chances: Mapping[int, Sequence[Fraction]], budget: int = limits.COMPILE_EDGES
) -> Diagram:
    """Sum out the layers of `chances`, each of which has a probability for each of its values."""
    kept = [depth for depth in range(len(diagram.layers)) if depth not in chances]
    builder = Builder([diagram.sizes[depth] for depth in kept], budget)

    def arrive(depth: int, arrivals: Iterable[tuple[int, Fraction]]) -> Belief:
        """The belief at the first layer from `depth` on that is no chance."""
        belief: dict[int, Fraction] = defaultdict(Fraction)
        for node, share in arrivals:
            builder.spend(4)
            belief[node] += share
        if depth not in chances:
            return frozenset(belief.items())
        layer, values = diagram.layers[depth], list(enumerate(chances[depth]))
        onward = ((layer[n][v], share * p) for n, share in belief.items() for v, p in values if p)
        return arrive(depth + 1, onward)

    def step(place: int, belief: Belief) -> Iterable[Belief]:
        layer, below = diagram.layers[kept[place]], kept[place] + 1
        for value in range(builder.sizes[place]):
            yield arrive(below, ((layer[node][value], share) for node, share in belief))

    def finish(belief: Belief) -> Chances:
        return Chances.of({diagram.leaves[leaf]: share for leaf, share in belief})

    return builder.unfold(arrive(0, [(0, Fraction(1))]), step, finish)


def is_noisy(beta: Diagram) -> bool:
    return any(isinstance(leaf, Chances) for leaf in beta.leaves)


def in_order(beta: Diagram) -> Diagram:
    """β with sorted leaves. They are all labels if each is certain, and otherwise all `Chances`."""
    if any(isinstance(leaf, Chances) and leaf[1:] for leaf in beta.leaves):
        beta = beta.map(lambda leaf: leaf if isinstance(leaf, Chances) else Chances.of({leaf: 1.0}))
    elif is_noisy(beta):
        beta = beta.map(lambda leaf: leaf.likeliest if isinstance(leaf, Chances) else leaf)
    return beta.with_leaves_sorted(label_order)


def likeliest(beta: Diagram) -> Diagram:
    """Each world's likeliest label. Every label is a leaf, even one that no world leads to."""
    if not is_noisy(beta):
        return beta
    labels = dict.fromkeys(label for leaf in beta.leaves for label, _ in leaf)
    check_table(len(beta.leaves), len(labels))
    modal = beta.map(lambda leaf: leaf.likeliest)
    every = Diagram(modal.layers, tuple(dict.fromkeys(modal.leaves) | labels))
    return every.with_leaves_sorted(label_order)


def as_rows(leaves: Sequence[Any], labels: Sequence[Label], noise: float) -> Rows:
    """Each leaf's probability of each label, once a share `noise` of labels has been replaced."""
    stray = noise / max(1, len(labels) - 1)
    rows = (dict(leaf) if isinstance(leaf, Chances) else {leaf: 1.0} for leaf in leaves)
    return tuple(tuple(stray + (1 - noise - stray) * r.get(y, 0) for y in labels) for r in rows)


def check_label_noise(noise: Any, labels: int) -> float:
    """Refuse so much noise that a world's own label is no likelier than another."""
    if (share := check_share("the label noise", noise)) and share >= (most := 1 - 1 / labels):
        raise NesyError(
            f"with {labels:,} labels, the label noise must be under {most:.3g}. From there on, a "
            "world's own label is no likelier than any other."
        )
    return share


def check_table(rows: int, labels: int) -> None:
    if rows * labels > limits.CHANCES:
        raise LimitError(
            f"the table of p(y|c) would have {rows:,} rows of {labels:,} labels, past the limit of "
            f"{limits.CHANCES:,} entries"
        )
