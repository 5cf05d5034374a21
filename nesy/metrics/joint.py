"""What has a model learned, where its label layer is learned too?"""

from dataclasses import replace

import torch

from nesy.distributions.circuit import circuit
from nesy.logic import Program
from nesy.metrics.alignment import merged_values, merges_in_words
from nesy.metrics.binomial_tests import misread, pooled, value_scores
from nesy.metrics.classification import confusion, distinct
from nesy.metrics.fit import LabelFit
from nesy.metrics.learned import SHOWN, TOO_FEW, Kind, Learned
from nesy.metrics.predictions import Predictions
from nesy.metrics.slice_errors import misread_in_places


def learned_jointly(predictions: Predictions, program: Program) -> Learned:
    """The true concepts under other names, a joint shortcut, or neither."""
    true, sizes = predictions.worlds, program.sizes
    shares, usual = predictions.by_value().max(2)
    values = tuple(tuple(row[:size]) for row, size in zip(usual.tolist(), sizes, strict=True))
    blank = Learned("unknown", values, (), float(shares[shares > 0].min()), TOO_FEW)

    def verdict(kind: Kind, words: str) -> Learned:
        return replace(blank, kind=kind, description=words)

    read = predictions.renamed().values
    confusions = list(map(confusion, true.T, read.T, sizes))
    merges = list(map(merged_values, confusions))
    wrong = [
        (c, v) for c, rows in zip(program.concepts, confusions, strict=True) for v in misread(rows)
    ]
    if wrong and any(merges):
        merged = merges_in_words(program.concepts, merges)
        if _is_shortcut(predictions, program, merges):
            return verdict("shortcut", f"a joint shortcut, which merges the values {merged}")
        return verdict("unfit", f"no renaming of the true concepts: it confuses {merged}")
    names = [f"{c.name}={c.spell(value)}" for c, value in wrong]
    if names := names or [program.names[i] for i in misread_in_places(program, true, read)]:
        return verdict(
            "unfit", f"no renaming of the true concepts: it misreads {names[0]} too often"
        )
    if any(pooled(value_scores(counts)).interval[0] <= SHOWN for counts in confusions):
        return blank
    return verdict("truth", "the true concepts, but for the names of their values")


def _is_shortcut(predictions: Predictions, program: Program, merges: list[list[list[int]]]) -> bool:
    """Does it fit the labels, with merges that keep the examples of different labels apart?"""
    if not program.has_rule:
        return False
    true, firsts = predictions.worlds, torch.arange(max(program.sizes)).repeat(len(merges), 1)
    for concept, groups in enumerate(merges):
        for group in groups:
            firsts[concept, group] = group[0]
    labels = circuit(program, true).labels_of(true)
    outcomes = circuit(program.outcomes, true).labels_of(true)
    merged = firsts.gather(1, true.T).T
    apart = len(distinct(merged)[0]) == len(distinct(torch.column_stack([merged, outcomes]))[0])
    return apart and LabelFit.of(program, labels, predictions.label_correct, true).verdict == "good"
