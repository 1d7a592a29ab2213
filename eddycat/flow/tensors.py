"""The anisotropy of Reynolds stresses, for whole arrays of (..., 3, 3) tensors."""

import numpy as np

from eddycat.flow.grid import Floats


def symmetric(uu: Floats, vv: Floats, ww: Floats, uv: Floats, uw: Floats, vw: Floats) -> Floats:
    return np.stack([uu, uv, uw, uv, vv, vw, uw, vw, ww], axis=-1).reshape(*np.shape(uu), 3, 3)


def anisotropy(stress: Floats) -> Floats:
    """b = R / tr R - I / 3. A stress of zero is taken as isotropic."""
    trace = np.trace(stress, axis1=-2, axis2=-1)[..., None, None]
    return np.where(trace > 0, stress / np.where(trace > 0, trace, 1) - np.eye(3) / 3, 0)


def barycentric(b: Floats) -> Floats:
    """(..., 3): the weights of the one-, two- and three-component limits, which add up to one.

    With eigenvalues λ₁ ≥ λ₂ ≥ λ₃ of the anisotropy, they are λ₁ - λ₂, 2(λ₂ - λ₃) and 3λ₃ + 1.
    """
    least, middle, greatest = np.moveaxis(np.linalg.eigvalsh(b), -1, 0)
    return np.stack([greatest - middle, 2 * (middle - least), 3 * least + 1], axis=-1)
