"""Which remapping has a model learned?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from nesy.distributions.circuit import circuit
from nesy.distributions.labels import same_labels
from nesy.errors import first_few
from nesy.logic import Program
from nesy.logic.diagrams.diagram import World
from nesy.metrics.binomial_tests import FEW, GOOD, misread, pooled, value_scores
from nesy.metrics.classification import confusion, distinct
from nesy.metrics.fit import LabelFit, reads_well
from nesy.metrics.predictions import TABLE_WORLDS, Predictions
from nesy.metrics.slice_errors import misread_in_places

COMMITTED = 2 / 3
"""The mean probability that a model must give every reading to count as committed to them."""

_MANY = 20
"""Examples from which one or two slips no longer look like doubt."""

SHOWN = 0.75
"""For the verdict `truth`, each concept's interval of accuracy must lie above this."""

TOO_FEW = "concepts that these examples are too few to judge"

Kind = Literal["truth", "shortcut", "hedged", "inconsistent", "unfit", "unknown"]


@dataclass(frozen=True)
class Learned:
    """How a model reads the true concepts, by the largest mean probability on test examples."""

    kind: Kind
    """`hedged` fits the labels, with doubt within each example. `inconsistent` fits them, and is
    sure of a reading that differs between examples. `unfit` does not fit them, or misreads a value
    too often. `unknown` is for too few examples with true concepts."""
    values: tuple[tuple[int, ...], ...]
    """`values[i][v]` is what concept i is read as when it is v."""
    worlds: tuple[tuple[World, World], ...]
    """Each true world and what it is read as. Empty where examples are too few for each world."""
    confidence: float
    """The lowest mean probability of any of those readings."""
    description: str


UNKNOWN = Learned("unknown", (), (), 0.0, "concepts that cannot be checked without true values")


class _Reading(NamedTuple):
    """How the examples of one true world, or of one value, are read."""

    true: World
    read: World
    probability: float
    sureness: float
    """The mean probability that each example gives to its own likeliest reading."""
    examples: int
    words: str

    @property
    def clear(self) -> bool:
        return self.examples >= FEW and self.probability >= COMMITTED


def learned_remapping(predictions: Predictions, program: Program) -> Learned:
    """Name the remapping behind `predictions`, world by world if possible, else value by value."""
    misfit = "it does not fit the labels"
    if program.graded:
        near = learned_remapping(predictions, program.without_noise())
        misfit = "its readings change p(y|c)"
        if near.kind == "shortcut":
            misfit += f", although by the likeliest labels it is {near.description}"
        # A remapping must keep more than the likeliest label.
        outcome_of = circuit(program.outcomes, predictions.worlds).labels_of
        kept = outcome_of(predictions.mode) == outcome_of(predictions.worlds)
        predictions, program = replace(predictions, label_correct=kept), program.outcomes
    true, labels_of = predictions.worlds, circuit(program, predictions.worlds).labels_of
    by_value = _by_value(predictions, program)
    by_world = _by_world(predictions, program, _MANY)
    if not by_world and _lowest(by_value) < COMMITTED:
        # A value may be read by its company. A few examples of each world can show that.
        few = _by_world(predictions, program, FEW)
        covered = sum(reading.examples for reading in few if reading.probability >= GOOD)
        if covered >= GOOD * len(true):
            by_world = few
    maps = torch.arange(max(program.sizes)).repeat(len(program.sizes), 1)
    clear_maps = maps.clone()
    for reading in by_value:
        maps[reading.true] = reading.read[1]
        clear_maps[reading.true] = (reading.read if reading.clear else reading.true)[1]
    confidence = _lowest(by_world or by_value)

    def verdict(kind: Kind, words: str) -> Learned:
        values = tuple(tuple(row[:n]) for row, n in zip(maps.tolist(), program.sizes, strict=True))
        return Learned(kind, values, tuple((r.true, r.read) for r in by_world), confidence, words)

    def misreading(words: str) -> Learned:
        """Misreadings that keep the label may follow from whole worlds, too rare here to tell."""
        slipped = (predictions.mode != true).any(1)
        kept = same_labels(labels_of(predictions.mode), labels)[slipped].double().mean()
        if by_world or not kept >= GOOD:
            return verdict("unfit", f"no remapping: {words}")
        return verdict("unknown", "wrong concepts that keep the labels, by no clear remapping")

    labels = labels_of(true)
    read_well = reads_well(true, predictions.values)
    fit = LabelFit.of(program, labels, predictions.label_correct, true, read_well)
    if fit.verdict == "poor":
        return verdict("unfit", f"no remapping: {misfit}")
    # Many concepts that are each nearly sure can still leave a whole world in doubt.
    sure = len(program.sizes) > 2 and _lowest(by_value) >= GOOD
    if confidence < COMMITTED and not sure and fit.beats_guessing:
        by_input, remapped = _by_input(predictions, program)
        is_remapping = by_input and _lowest(by_input) >= COMMITTED
        if is_remapping and (moves := _moves(by_input)) and labels_of(remapped).equal(labels):
            confidence = _lowest(by_input)
            return verdict("shortcut", _in_words(moves))
        if _is_inconsistent(by_world or by_value):
            varies = f"reads one {'world' if by_world else 'value'} in several ways"
            return verdict("inconsistent", f"no single remapping: it is sure, but {varies}")
        return verdict("hedged", "no single remapping: it spreads its belief over several worlds")

    if moves := _moves(by_world):
        changes_label = any(program(*move.true) != program(*move.read) for move in moves)
    else:
        moves = _moves(by_value)
        remapped = clear_maps.gather(1, true.T).T
        changes_label = bool((labels_of(remapped) != labels).any())
    if changes_label:
        return misreading("its reading of some world changes the label")
    if not (fit.beats_guessing or (read_well and fit.verdict == "good")):
        return verdict("unknown", TOO_FEW)
    if moves:
        return verdict("shortcut", _in_words(moves))

    read = predictions.values
    confusions = list(map(confusion, true.T, read.T, program.sizes))
    for concept, counts in zip(program.concepts, confusions, strict=True):
        if wrong := misread(counts):
            return misreading(f"it misreads {concept.name}={concept.spell(wrong[0])} too often")
    if places := misread_in_places(program, true, read):
        return misreading(f"it misreads {program.names[places[0]]} in some worlds")
    if unclear := [reading.words for reading in by_value if reading.true != reading.read]:
        return verdict("unknown", f"the true concepts, or {unclear[0]}, on too few examples")
    if any(pooled(value_scores(counts)).interval[0] <= SHOWN for counts in confusions):
        return verdict("unknown", TOO_FEW)
    return verdict("truth", "the true concepts")


def _by_value(predictions: Predictions, program: Program) -> list[_Reading]:
    """Here `true` and `read` are pairs of a concept's index and a value."""
    shares, read = (part.tolist() for part in predictions.by_value().max(2))
    tops = predictions.log_marginals.amax(2).exp()
    found = []
    for i, concept in enumerate(program.concepts):
        true = predictions.worlds[:, i]
        for v, count in enumerate(true.bincount().tolist()):
            if count:
                sureness = float(tops[true == v, i].mean())
                words = f"{concept.name}: {concept.spell(v)}→{concept.spell(read[i][v])}"
                found.append(
                    _Reading((i, v), (i, read[i][v]), shares[i][v], sureness, count, words)
                )
    return found


def _by_world(predictions: Predictions, program: Program, each: int) -> list[_Reading]:
    """Empty where the worlds are too many, or have under `each` examples in the mean."""
    enough = len(predictions.worlds) >= each * program.support_size
    if not enough or program.world_count > TABLE_WORLDS:
        return []
    worlds = list(program.worlds())
    groups = distinct(predictions.worlds)[1]
    found = []
    for group, (world, row) in enumerate(predictions.by_world().items()):
        read = worlds[int(row.argmax())]
        tops = predictions.mode_log_prob[groups == group].exp()
        if len(tops) >= FEW:
            words = f"{program.spell(world)}→{program.spell(read)}"
            found.append(
                _Reading(world, read, float(row.max()), float(tops.mean()), len(tops), words)
            )
    return found


def _by_input(predictions: Predictions, program: Program) -> tuple[list[_Reading], Tensor]:
    """How each kind of input is read, and the worlds that those readings make of the true ones.

    A network that sees several concepts may mix them, as by reading shapes as colours.
    """
    readings: list[_Reading] = []
    remapped = predictions.worlds.clone()
    if not program.has_scenes or len(program.inputs) == 1:
        return readings, remapped
    for name, block in program.inputs.items():
        columns = torch.tensor(block)
        kinds, groups = distinct(predictions.worlds[:, columns])
        for group, true in enumerate(kinds.tolist()):
            rows = (groups == group).nonzero()
            marginals = predictions.log_marginals[rows, columns].exp()
            read = marginals.mean(0).argmax(1)
            remapped[rows, columns] = read
            chances = marginals.take_along_dim(read[None, :, None], 2).prod(1)
            before, after = (
                ",".join(program.concepts[i].spell(v) for i, v in zip(block, values, strict=True))
                for values in (true, read.tolist())
            )
            words = f"{name}: ({before})→({after})"
            share = float(chances.mean())
            readings.append(_Reading((*true,), (*read.tolist(),), share, share, len(rows), words))
    return readings, remapped


def _in_words(moves: Sequence[_Reading]) -> str:
    return f"the shortcut {first_few((move.words for move in moves), most=8)}"


def _lowest(readings: Collection[_Reading]) -> float:
    """The lowest probability among the readings that have many examples, or else the most."""
    least = min(_MANY, max(reading.examples for reading in readings))
    return min(reading.probability for reading in readings if reading.examples >= least)


def _is_inconsistent(readings: Collection[_Reading]) -> bool:
    """Where no reading prevails, do the examples differ more than each one doubts?"""
    unsettled = [reading for reading in readings if reading.probability < COMMITTED]
    examples = [reading.examples for reading in unsettled]
    sureness = fmean([reading.sureness for reading in unsettled], examples)
    agreement = fmean([reading.probability for reading in unsettled], examples)
    return sureness >= COMMITTED and sureness - agreement > 1 - sureness


def _moves(readings: Collection[_Reading]) -> list[_Reading]:
    return [reading for reading in readings if reading.clear and reading.true != reading.read]
