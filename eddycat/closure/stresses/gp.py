"""A Gaussian process for the shift in the barycentric map (Tracey, Duraisamy and Alonso, 2013).

The same process also turns the axes and scales k. It is sparse: all cells are seen, through some
that stand for the rest (the projected process of Rasmussen and Williams, 2006, 8.3.4).
"""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from eddycat.closure.stresses.features import Inputs
from eddycat.closure.stresses.method import Arrays, Stress, corrected, discrepancy, some
from eddycat.flow import tensors
from eddycat.flow.grid import Floats

_INDUCING = 1200
_MOST_CELLS = 40_000
_AT_ONCE = 5000
# The features are all of order one. The noise is a share of the signal's variance.
_LENGTH = 1.5
_NOISE = 0.02


def fit(inputs: Inputs, target: Stress, rng: np.random.Generator) -> Arrays:
    shift = tensors.barycentric(target.anisotropy) - tensors.barycentric(inputs.baseline)
    targets = np.c_[shift, discrepancy(inputs, target.anisotropy), target.magnitude]
    chosen = some(len(targets), _MOST_CELLS, rng)
    features, mean = inputs.features[chosen], targets.mean(axis=0)
    targets, inducing = targets[chosen] - mean, features[:_INDUCING]
    among = _kernel(inducing, inducing) + 1e-6 * np.eye(len(inducing))
    seen = _kernel(features, inducing)
    factor = linalg.cho_factor(seen.T @ seen + _NOISE * among)
    weights = linalg.cho_solve(factor, seen.T @ targets)
    explained = np.linalg.inv(among) - _NOISE * linalg.cho_solve(factor, np.eye(len(among)))
    model = {"inducing": inducing, "weights": weights, "mean": mean, "explained": explained}
    # The signal's size is the one that makes the stated errors right on the training cells.
    misses = np.sum(((seen @ weights - targets)[:, :3] @ tensors.CORNERS) ** 2, axis=1)
    return model | {"signal": np.mean(misses / _variance(model, seen), keepdims=True)}


def predict(model: Arrays, inputs: Inputs) -> Stress:
    means, variances = [], []
    for start in range(0, len(inputs.features), _AT_ONCE):
        seen = _kernel(inputs.features[start : start + _AT_ONCE], model["inducing"])
        means.append(seen @ model["weights"] + model["mean"])
        variances.append(model["signal"] * _variance(model, seen))
    found = np.concatenate(means)
    weights = (tensors.barycentric(inputs.baseline) + found[:, :3]).clip(0)
    _, axes = tensors.eigen(corrected(inputs, found[:, 3:-1]))
    b = tensors.compose(tensors.eigenvalues(weights / weights.sum(1, keepdims=True)), axes)
    return Stress(b, found[:, -1], np.sqrt(np.concatenate(variances)))


def _kernel(a: Floats, b: Floats) -> Floats:
    """Matérn's, of order 3/2."""
    distance = np.sqrt(3) / _LENGTH * cdist(a, b)
    return (1 + distance) * np.exp(-distance)


def _variance(model: Arrays, seen: Floats) -> Floats:
    """As a share of the signal's."""
    return (1 - np.sum(seen @ model["explained"] * seen, axis=1)).clip(0) + _NOISE / 20
