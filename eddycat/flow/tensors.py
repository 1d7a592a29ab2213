"""The anisotropy of Reynolds stresses, for whole arrays of (..., 3, 3) tensors."""

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Floats

LIMITS = {
    "one-component": (2 / 3, -1 / 3, -1 / 3),
    "two-component": (1 / 6, 1 / 6, -1 / 3),
    "three-component": (0.0, 0.0, 0.0),
}
"""The eigenvalues of the anisotropy at the corners of the barycentric triangle."""
CORNERS = np.array([[1, 0], [0, 0], [0.5, np.sqrt(0.75)]])
"""Where those are drawn: `barycentric(b) @ CORNERS` is the barycentric map."""


def symmetric(uu: Floats, vv: Floats, ww: Floats, uv: Floats, uw: Floats, vw: Floats) -> Floats:
    return np.stack([uu, uv, uw, uv, vv, vw, uw, vw, ww], axis=-1).reshape(*np.shape(uu), 3, 3)


def anisotropy(stress: Floats) -> Floats:
    """b = R / tr R - I / 3. A stress of zero is taken as isotropic."""
    trace = np.trace(stress, axis1=-2, axis2=-1)[..., None, None]
    return np.where(trace > 0, stress / np.where(trace > 0, trace, 1) - np.eye(3) / 3, 0)


def eigen(b: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues λ₁ ≥ λ₂ ≥ λ₃, and their axes as the columns of a rotation."""
    values, axes = np.linalg.eigh(b)
    return values[..., ::-1], axes[..., ::-1] * -np.linalg.det(axes)[..., None, None]


def compose(values: Floats, axes: Floats) -> Floats:
    return (axes * values[..., None, :]) @ axes.mT


def barycentric(b: Floats) -> Floats:
    """(..., 3): the weights of the one-, two- and three-component limits, which add up to one.

    With eigenvalues λ₁ ≥ λ₂ ≥ λ₃ of the anisotropy, they are λ₁ - λ₂, 2(λ₂ - λ₃) and 3λ₃ + 1.
    """
    least, middle, greatest = np.moveaxis(np.linalg.eigvalsh(b), -1, 0)
    return np.stack([greatest - middle, 2 * (middle - least), 3 * least + 1], axis=-1)


def eigenvalues(weights: Floats) -> Floats:
    """The inverse of `barycentric`."""
    return weights @ np.array(list(LIMITS.values()))


def is_realizable(stress: Floats) -> NDArray[np.bool_]:
    """Whether some turbulence could have it: its trace is positive, and no eigenvalue negative."""
    finite = np.isfinite(stress).all(axis=(-2, -1), keepdims=True)
    values = np.linalg.eigvalsh(np.where(finite, stress, 0))
    return (values[..., 0] >= 0) & (values[..., 2] > 0)


def realizable(b: Floats) -> Floats:
    """The nearest anisotropy that is realizable. It has the same axes."""
    values, axes = eigen(b)
    shares = values + 1 / 3
    excess = ((np.cumsum(shares, axis=-1) - 1) / [1, 2, 3]).max(axis=-1, keepdims=True)
    return compose((shares - excess).clip(0) - 1 / 3, axes)
