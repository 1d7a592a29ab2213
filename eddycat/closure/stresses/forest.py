"""A random forest for the discrepancy in magnitude, shape and orientation (Wang et al., 2017)."""

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.closure.stresses.features import Inputs
from eddycat.closure.stresses.method import Arrays, Stress, corrected, discrepancy
from eddycat.flow.grid import Field, Floats

_TREES = 100
_CELLS_A_TREE = 20_000
# The magnitude varies ten times as much as the anisotropy, and would decide every split.
_MAGNITUDE_WEIGHT = 0.1
_UPPER, _WHOLE = [0, 1, 2, 4, 5, 8], [0, 1, 2, 1, 3, 4, 2, 4, 5]


def fit(inputs: Inputs, target: Stress, rng: np.random.Generator) -> Arrays:
    change = discrepancy(inputs, target.anisotropy)[:, _UPPER]
    return grow(inputs.features, np.c_[change, _MAGNITUDE_WEIGHT * target.magnitude], rng)


def predict(model: Arrays, inputs: Inputs) -> Stress:
    found = consult(model, inputs.features)
    return Stress(corrected(inputs, found[:, _WHOLE]), found[:, -1] / _MAGNITUDE_WEIGHT)


def grow(features: Floats, targets: Floats, rng: np.random.Generator) -> Arrays:
    """scikit-learn's trees, as one table of nodes."""
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(
        _TREES,
        min_samples_leaf=3,
        max_features=0.33,
        max_samples=min(_CELLS_A_TREE, len(features)),
        random_state=rng.integers(2**32),
        n_jobs=-1,
    ).fit(_rounded(features), targets)
    trees = [each.tree_ for each in forest.estimators_]
    return {
        "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
        "children": np.concatenate(
            [np.c_[t.children_left, t.children_right] for t in trees], dtype="i4"
        ),
        "feature": np.concatenate([tree.feature for tree in trees], dtype="i2"),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate([tree.value[..., 0] for tree in trees], dtype="f4"),
    }


def consult(model: Arrays, features: Floats) -> Floats:
    nodes = (model[name] for name in ("roots", "children", "feature", "threshold", "value"))
    return _mean_of_leaves(_rounded(features), *nodes)


def _rounded(features: Floats) -> Field:
    """So that no tree splits on round-off, as in the third dimension of a plane flow."""
    return features.round(4).astype(np.float32)


# The bounds are checked, since the nodes may come from someone else's file.
@numba.njit(cache=True, boundscheck=True)
def _mean_of_leaves(
    features: Field,
    roots: NDArray[np.int64],
    children: NDArray[np.int32],
    feature: NDArray[np.int16],
    threshold: Floats,
    value: Field,
) -> Floats:
    total = np.zeros((len(features), value.shape[1]))
    for root in roots:
        for cell in range(len(features)):
            node = root
            while children[node, 0] > node - root:  # a leaf has -1, and children come after parents
                right = features[cell, feature[node]] > threshold[node]
                node = root + max(children[node, int(right)], node - root + 1)
            for column in range(value.shape[1]):
                total[cell, column] += value[node, column]
    return total / len(roots)
