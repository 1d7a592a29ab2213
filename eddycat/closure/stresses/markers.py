"""Where a linear eddy viscosity fails."""

import numpy as np
from numpy.typing import NDArray

from eddycat.closure.stresses import forest
from eddycat.closure.stresses.cells import Cells
from eddycat.closure.stresses.features import inputs_of
from eddycat.flow import tensors
from eddycat.flow.grid import Floats

NAMES = ("negative_viscosity", "strong_anisotropy")


def nonparallel(cells: Cells) -> Floats:
    """Gorlé, Larsson, Emory and Iaccarino (2014): |g·s| / |g| × k / U², with s along the velocity U
    and g the gradient of the speed. It is zero in parallel shear, and needs the walls at rest."""
    squares = np.sum(cells.velocity**2, axis=1) + 1e-300
    along = cells.velocity / np.sqrt(squares)[:, None]
    slope = np.einsum("ci,cij->cj", along, cells.gradient)
    cosine = np.abs(np.sum(slope * along, axis=1)) / (np.linalg.norm(slope, axis=1) + 1e-300)
    return cosine * cells.k / squares


def truth(cells: Cells) -> NDArray[np.bool_]:
    """(cell, marker), after Ling and Templeton (2015). With no reference velocity, the strain is
    the baseline's."""
    gradient = np.where(np.isnan(cells.gradient_dns), cells.gradient, cells.gradient_dns)
    b = tensors.anisotropy(cells.stress_dns)
    return np.c_[np.sum(b * gradient, axis=(1, 2)) > 0, np.sum(b * b, axis=(1, 2)) > 1 / 6]


def classify(known: Cells, cells: Cells, seed: int) -> Floats:
    """(cell, marker): the share of a forest's votes."""
    known = known[known.usable]
    trees = forest.grow(
        inputs_of(known).features, truth(known).astype(float), np.random.default_rng(seed)
    )
    return forest.consult(trees, inputs_of(cells).features)
