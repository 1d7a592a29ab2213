"""What the methods learn from: numbers that no choice of units, axes or frame velocity changes,
and the tensors that turn their answers back into stresses."""

from typing import NamedTuple

import numpy as np

from eddycat.closure.stresses.cells import Cells
from eddycat.flow import tensors
from eddycat.flow.grid import Floats

DEFINITIONS = {
    "strain": "|S| / (|S| + 0.3 omega)",
    "rotation": "(|W| - |S|) / (|W| + |S|)",
    "viscosity": "nut / (nut + 10 nu)",
    "wall_reynolds": "d sqrt(k) / (d sqrt(k) + 50 nu)",
    "shear_reynolds": "d sqrt(|S| / nu) / (d sqrt(|S| / nu) + 5)",
    "wall_omega": "80 nu / (80 nu + omega d^2)",
    "length": "sqrt(k) / (sqrt(k) + 0.2 omega d)",
    "sublayer": "log10(k d^2 / nu^2 + 1e-12) / 10",
    "s3": "tr(s s s)",
    "w2s": "tr(w w s)",
    "w2s2": "tr(w w s s)",
}
"""Those that a solver has at hand. s = S / √(|S|² + |W|²), w likewise; d is the wall distance."""

_VECTORS = ("k_slope", "pressure_slope", "wall_normal")
NAMES = (*DEFINITIONS, *(f"{vector}_{axis}" for vector in _VECTORS for axis in "123"))
"""The last are three vectors' components along the axes of the strain."""

# A vector that is this nearly square to an axis no longer tells which way the axis points.
_SQUARE = 0.02


class Inputs(NamedTuple):
    features: Floats
    """(cell, feature)"""
    axes: Floats
    """Of the baseline's anisotropy, as columns, each pointing the way that the flow singles out."""
    clarity: Floats
    """(cell, 3, 3), from 0 to 1: how surely each component in those axes has a sign."""
    basis: Floats
    """(cell, 10, 3, 3): Pope's tensors."""
    baseline: Floats
    k_scale: Floats
    """What k is measured in: the baseline's or, where that is far too small, the wall shear's."""

    def take(self, cells: np.ndarray) -> "Inputs":
        return Inputs._make(each[cells] for each in self)

    def in_axes(self, b: Floats) -> Floats:
        return self.axes.mT @ b @ self.axes

    def from_axes(self, b: Floats) -> Floats:
        return self.axes @ (self.clarity * b) @ self.axes.mT


def inputs_of(cells: Cells) -> Inputs:
    d, nu, k, omega = cells.wall_distance, cells.nu, cells.k, cells.omega
    strain, rotation = (np.linalg.norm(t, axis=(1, 2)) for t in (cells.strain, cells.rotation))
    rate = np.hypot(strain, rotation) + 1e-12 * omega
    s, w = (tensor / rate[:, None, None] for tensor in (cells.strain, cells.rotation))
    scalars = [
        _share(strain, 0.3 * omega),
        (rotation - strain) / (rotation + strain + 1e-12 * omega),
        _share(cells.nut, 10 * nu),
        _share(d * np.sqrt(k), 50 * nu),
        _share(d * np.sqrt(strain / nu), 5),
        _share(80 * nu, omega * d**2),
        _share(np.sqrt(k), 0.2 * omega * d),
        np.log10(k * d**2 / nu**2 + 1e-12) / 10,
        *(np.trace(product, axis1=1, axis2=2) for product in (s @ s @ s, w @ w @ s, w @ w @ s @ s)),
    ]
    k_scale = k + 0.2 * (strain * d / (1 + strain * d**2 / (35 * nu))) ** 2
    vectors = np.stack(
        [
            _bounded(cells.k_gradient, k / d),
            _bounded(cells.pressure_gradient, (k + nu * strain) / d),
            cells.wall_normal,
        ],
        axis=1,
    )
    axes, clarity = _axes(s, w, vectors)
    # Where an axis has no sure sign, neither has a component along it.
    along = (vectors @ axes) * clarity[:, None]
    features = np.column_stack([*scalars, along.reshape(len(k), -1)])
    pairs = np.where(np.eye(3), 1, clarity[:, :, None] * clarity[:, None])
    return Inputs(features, axes, pairs, pope(s, w), cells.baseline, k_scale)


def pope(s: Floats, w: Floats) -> Floats:
    """The ten symmetric tensors with no trace that can be made from a strain and a rotation."""
    s2, w2 = s @ s, w @ w
    products = [
        s,
        s @ w - w @ s,
        s2,
        w2,
        w @ s2 - s2 @ w,
        w2 @ s + s @ w2,
        w @ s @ w2 - w2 @ s @ w,
        s @ w @ s2 - s2 @ w @ s,
        w2 @ s2 + s2 @ w2,
        w @ s2 @ w2 - w2 @ s2 @ w,
    ]
    stacked = np.stack(products, axis=-3)
    return stacked - np.trace(stacked, axis1=-2, axis2=-1)[..., None, None] * np.eye(3) / 3


def _axes(s: Floats, w: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    """An eigenvector has no sign of its own. The first and the second take theirs from the wall's
    normal and the gradient of k, and the third from the sense of the rotation."""
    _, axes = tensors.eigen(-s)
    pointer = vectors[:, 2] + 0.5 * vectors[:, 0]
    first, second, _ = np.einsum("ci,cij->jc", pointer, axes)
    turning = np.einsum("ci,cij,cj->c", axes[..., 0], w, axes[..., 2])
    signs = np.tanh(np.column_stack([first, second, turning]) / _SQUARE)
    signs[:, 2] *= signs[:, 0]
    return axes * np.where(signs < 0, -1, 1)[:, None], np.abs(signs)


def _share(part: Floats, rest: Floats | float) -> Floats:
    return part / (part + rest)


def _bounded(vector: Floats, scale: Floats) -> Floats:
    return vector / (np.linalg.norm(vector, axis=1) + scale)[:, None]
