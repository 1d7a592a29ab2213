"""One interface to the four methods: learn, predict, and say what mattered."""

from importlib import import_module
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from eddycat.closure.stresses.cells import Cells
from eddycat.closure.stresses.features import Inputs, inputs_of
from eddycat.closure.stresses.method import Arrays, Method, Stress, some
from eddycat.flow import tensors
from eddycat.flow.grid import Floats

METHODS = ("forest", "gp", "tbnn", "symbolic")

# A cell is outside the training data if it is farther from these landmarks than nearly all of that.
_LANDMARKS = 5000
_INSIDE_SHARE = 0.99
_SHAP_ORDERS = 8


class Predicted(NamedTuple):
    anisotropy: Floats
    k: Floats
    map_error: Floats | None
    outside: NDArray[np.bool_]

    @property
    def stress(self) -> Floats:
        return 2 * self.k[:, None, None] * (self.anisotropy + np.eye(3) / 3)


class Learner(NamedTuple):
    method: str
    arrays: Arrays

    @classmethod
    def fit(cls, method: str, cells: Cells, seed: int = 0) -> Self:
        """To the cells whose reference stress is realizable."""
        cells, rng = cells[cells.usable], np.random.default_rng(seed)
        inputs, k = inputs_of(cells), np.trace(cells.stress_dns, axis1=1, axis2=2) / 2
        target = Stress(tensors.anisotropy(cells.stress_dns), np.log(k / inputs.k_scale))
        model = _module(method).fit(inputs, target, rng)
        shuffled = inputs.features[some(len(k), 2 * _LANDMARKS, rng)]
        landmarks, others = np.array_split(shuffled, 2)
        reach = np.quantile(KDTree(landmarks).query(others)[0], [_INSIDE_SHARE])
        known = {"landmarks": landmarks, "reach": reach}
        known["magnitudes"] = np.quantile(target.magnitude, [0, 1])
        return cls(method, known | {f"model/{name}": array for name, array in model.items()})

    @property
    def model(self) -> Arrays:
        return {n[6:]: array for n, array in self.arrays.items() if n.startswith("model/")}

    def predict(self, cells: Cells) -> Predicted:
        """Realizable stresses, whose k is held to the range of ratios that were trained on."""
        inputs = inputs_of(cells)
        b, magnitude, error = _module(self.method).predict(self.model, inputs)
        k = inputs.k_scale * np.exp(magnitude.clip(*self.arrays["magnitudes"]))
        distance, _ = KDTree(self.arrays["landmarks"]).query(inputs.features)
        return Predicted(tensors.realizable(b), k, error, distance > self.arrays["reach"])

    def shap(self, cells: Inputs, background: Floats, rng: np.random.Generator) -> Floats:
        """(cell, feature, 3, 3): Shapley values for the anisotropy, from sampled orders.

        An absent feature takes the value of a `background` row. A cell keeps its own tensors.
        """
        count, size = cells.features.shape
        repeated = cells.take(np.arange(count).repeat(size + 1))
        values = np.zeros((count, size, 3, 3))
        for _ in range(_SHAP_ORDERS):
            other = background[rng.integers(len(background), size=count)]
            order = rng.random((count, size)).argsort(axis=1)
            for rank in (order, size - 1 - order):
                present = rank[:, None] < np.arange(size + 1)[:, None]
                mixed = np.where(present, cells.features[:, None], other[:, None]).reshape(-1, size)
                b = _module(self.method).predict(self.model, repeated._replace(features=mixed))[0]
                gains = np.diff(b.reshape(count, size + 1, 3, 3), axis=1)
                values += np.take_along_axis(gains, rank[..., None, None], axis=1)
        return values / (2 * _SHAP_ORDERS)


def _module(method: str) -> Method:
    return import_module(f"{__package__}.{method}")
