"""The squared-exponential covariance of the channel's Gaussian processes."""

import numpy as np

from eddycat.flow.grid import Floats


def correlation(a: Floats, b: Floats) -> Floats:
    """Between two lists of places, given in units of the correlation length."""
    return np.exp(-0.5 * np.subtract.outer(a, b) ** 2)


def modes(place: Floats) -> Floats:
    """(place, mode): times independent unit Gaussians, they give a draw of unit variance."""
    variances, shapes = np.linalg.eigh(correlation(place, place))
    kept = variances > 1e-7 * variances[-1]
    return (shapes * np.sqrt(variances.clip(0)))[:, kept][:, ::-1]
