"""What every method of learning offers. A model is plain arrays, so storing it needs no pickle."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from eddycat.closure.stresses.features import Inputs
from eddycat.flow.grid import Floats

Arrays = dict[str, NDArray[Any]]


class Stress(NamedTuple):
    anisotropy: Floats
    magnitude: Floats
    """ln (k / `Inputs.k_scale`)"""
    error: Floats | None = None
    """The standard deviation of the place in the barycentric map, if the method has one."""


class Method(Protocol):
    def fit(self, inputs: Inputs, target: Stress, rng: np.random.Generator) -> Arrays: ...

    def predict(self, model: Arrays, inputs: Inputs) -> Stress: ...


def discrepancy(inputs: Inputs, b: Floats) -> Floats:
    """(cell, 9), in the baseline's axes: the diagonal changes the shape, and the rest turns it.

    Unlike eigenvalues and angles, these stay smooth where two eigenvalues meet.
    """
    return inputs.in_axes(b - inputs.baseline).reshape(-1, 9)


def corrected(inputs: Inputs, change: Floats) -> Floats:
    return inputs.baseline + inputs.from_axes(change.reshape(-1, 3, 3))


def some(count: int, most: int, rng: np.random.Generator) -> NDArray[np.int64]:
    return rng.permutation(count)[:most]
