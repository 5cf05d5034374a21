"""Which remapping has a model learned?"""

from dataclasses import dataclass
from typing import Literal

from nesy.logic import Program, World
from nesy.logic.concepts import spell
from nesy.metrics.predictions import TABLE_WORLDS, Predictions

FIT = 0.9
"""The label accuracy from which a model counts as fitting its labels."""

COMMITTED = 2 / 3
"""The mean probability that a model must give every reading to count as committed to them."""

_READ = 0.95
_EXAMPLES_PER_WORLD = 20


@dataclass(frozen=True)
class Learned:
    """How a model reads the true concepts, by the largest mean probability on test examples."""

    kind: Literal["truth", "shortcut", "hedged", "unfit", "unknown"]
    """`hedged` fits the labels without committing to one remapping. `unfit` does not fit them.
    `unknown` is for data with no true concepts."""
    values: tuple[tuple[int, ...], ...]
    """`values[i][v]` is what concept i is read as when it is v."""
    worlds: tuple[tuple[World, World], ...]
    """Each true world and what it is read as. Empty where examples are too few for each world."""
    confidence: float
    """The lowest mean probability of any of those readings."""
    description: str


UNKNOWN = Learned("unknown", (), (), 0.0, "concepts that cannot be checked without true values")


def learned_remapping(predictions: Predictions, program: Program) -> Learned:
    """Name the remapping behind `predictions`, world by world if possible, else value by value."""
    means = predictions.by_value()
    shown = means.sum(2) > 0
    values = tuple(
        tuple(int(means[i, v].argmax()) if shown[i, v] else v for v in range(size))
        for i, size in enumerate(program.sizes)
    )
    enough = len(predictions.worlds) >= _EXAMPLES_PER_WORLD * program.support_size
    by_world = enough and program.world_count <= TABLE_WORLDS
    if by_world:
        worlds, rows = list(program.worlds()), predictions.by_world()
        readings = {world: worlds[int(row.argmax())] for world, row in rows.items()}
        confidence = min(float(row.max()) for row in rows.values())
        moves = [f"{spell(a)}→{spell(b)}" for a, b in readings.items() if a != b]
    else:
        seen = set(map(tuple, predictions.worlds.tolist()))
        readings = {world: tuple(values[i][v] for i, v in enumerate(world)) for world in seen}
        confidence = float(means.amax(2)[shown].min())
        named = zip(program.names, values, strict=True)
        moves = [f"{name}: {v}→{w}" for name, row in named for v, w in enumerate(row) if v != w]

    def verdict(kind: Literal["truth", "shortcut", "hedged", "unfit"], words: str) -> Learned:
        pairs = tuple(readings.items()) if by_world else ()
        return Learned(kind, values, pairs, confidence, words)

    right, fit = predictions.label_correct.double().mean(), FIT
    if len(program.sizes) > 2 and predictions.concept_reliability.accuracy >= _READ:
        # Many concepts that are each read well still get a long label wrong now and then.
        fit *= predictions.world_reliability.accuracy
    if right < fit:
        return verdict("unfit", "no remapping: it does not fit the labels")
    if confidence < COMMITTED:
        return verdict("hedged", "no single remapping: it spreads its belief over several worlds")
    if any(program(*world) != program(*reading) for world, reading in readings.items()):
        return verdict("unfit", "no remapping: its reading of some world changes the label")
    if not moves:
        return verdict("truth", "the true concepts")
    listed = ", ".join(moves[:8]) + (", …" if len(moves) > 8 else "")
    return verdict("shortcut", f"the shortcut {listed}")
