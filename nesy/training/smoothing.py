"""p(y|c) from counts, smoothed toward a logistic regression as far as cross-validation says."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nesy.tables.table import Array

_STRENGTHS = np.array([1024, 256, 128, 64, 32, 16, 8, 4, 2, 1, 0.5, 0])
"""How many rows the regression may count for, in each world. A tie goes to the first."""

_FOLDS = 10
_ONE_BY_ONE = 100
"""Up to this many rows or units, each is a fold of its own."""

_EXACT = 20
"""Rows that their own world must predict before β may have no smoothing at all."""


class Smoothed(NamedTuple):
    table: Array
    """Shape (worlds, labels)."""
    strength: float
    accuracy: float


def smoothed(
    sizes: Sequence[int], classes: int, worlds: Array, labels: Array, clusters: Array
) -> Smoothed:
    """Each row has the index of its world and its label. A cluster's rows are in one fold."""
    count = int(clusters.max()) + 1
    folds = np.random.default_rng(0).permutation(count)[clusters]
    folds = folds if count <= _ONE_BY_ONE else folds % _FOLDS
    costs = np.zeros((folds.max() + 1, len(_STRENGTHS)))
    right = np.zeros_like(costs)
    informed = 0
    for fold in range(len(costs)):
        held = folds == fold
        counts, linear = _fitted(sizes, classes, worlds[~held], labels[~held])
        informed += int(np.isin(worlds[held], worlds[~held]).sum())
        for index, strength in enumerate(_STRENGTHS):
            shares = _blended(counts[worlds[held]], linear[worlds[held]], strength)
            with np.errstate(divide="ignore"):
                costs[fold, index] = -np.log(shares[np.arange(len(shares)), labels[held]]).sum()
            right[fold, index] = (shares.argmax(1) == labels[held]).sum()
    if informed < _EXACT:
        costs[:, -1] = np.inf
    # Each fold is scored at the strength that the others choose.
    chosen = [np.delete(costs, fold, 0).sum(0).argmin() for fold in range(len(costs))]
    accuracy = right[np.arange(len(costs)), chosen].sum() / len(labels)
    strength = float(_STRENGTHS[costs.sum(0).argmin()])
    table = _blended(*_fitted(sizes, classes, worlds, labels), strength)
    return Smoothed(table, strength, float(accuracy))


def _blended(counts: Array, linear: Array, strength: float) -> Array:
    weights = counts + np.where(counts.any(1, keepdims=True), strength, 1) * linear
    shares: Array = weights / weights.sum(1, keepdims=True)
    return shares


def _fitted(
    sizes: Sequence[int], classes: int, worlds: Array, labels: Array
) -> tuple[Array, Array]:
    """Each world's counts, and a regression on its one-hot values with a standard normal prior."""
    from scipy import optimize, special

    values = np.indices(sizes).reshape(len(sizes), -1)
    codes = np.hstack([np.eye(size)[column] for size, column in zip(sizes, values, strict=True)])
    counts = np.zeros((len(codes), classes))
    np.add.at(counts, (worlds, labels), 1)
    inputs = codes[counts.any(1)]
    targets = counts[counts.any(1)]

    def cost_and_gradient(flat: Array) -> tuple[float, Array]:
        logs = special.log_softmax(inputs @ flat.reshape(-1, classes), 1)
        errors = np.exp(logs) * targets.sum(1, keepdims=True) - targets
        return flat @ flat / 2 - (targets * logs).sum(), flat + (inputs.T @ errors).ravel()

    start = np.zeros(codes.shape[1] * classes)
    weights = optimize.minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B").x
    return counts, special.softmax(codes @ weights.reshape(-1, classes), 1)
