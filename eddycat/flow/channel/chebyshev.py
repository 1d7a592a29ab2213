"""Chebyshev collocation between walls at y = -1 and y = 1."""

import numpy as np

from eddycat.flow.grid import Floats


def points(size: int) -> Floats:
    """The Gauss-Lobatto points, ascending, and symmetric to the last digit."""
    return np.sin(np.pi * (2 * np.arange(size) - (size - 1)) / (2 * (size - 1)))


def derivative(size: int) -> Floats:
    """The matrix that takes values at the points to the derivative of their interpolant."""
    y = points(size)
    barycentric = (-1.0) ** np.arange(size)
    barycentric[[0, -1]] /= 2
    matrix: Floats = np.outer(1 / barycentric, barycentric) / (y[:, None] - y + np.eye(size))
    # A constant has no slope, so each row sums to zero; this is more exact than the formula.
    matrix -= np.diag(matrix.sum(axis=1))
    return matrix


def quadrature(size: int) -> Floats:
    """Clenshaw-Curtis weights that give the mean over the channel's height."""
    means = np.zeros(size)
    means[::2] = 1 / (1 - np.arange(0, size, 2) ** 2)
    basis = np.polynomial.chebyshev.chebvander(points(size), size - 1)
    return np.linalg.solve(basis.T, means).astype(np.float64)
