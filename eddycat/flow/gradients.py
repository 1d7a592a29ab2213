"""Derivatives on stretched and periodic axes, from the polynomial through neighbouring points."""

from functools import lru_cache, partial
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Axis, Field, Floats, Grid

_WIDEST = 5


def gradient(velocity: Field, grid: Grid, rows: slice = slice(None)) -> Field:
    """(i, j, y, z, x): ∂uᵢ/∂xⱼ in some `rows` of y, with j over x, y and, unless in a plane, z.

    It is of fourth order. A plane's is of second, since invalid vectors spoil their whole stencil.
    """
    count, (ny, nz, nx) = 2 if grid.is_plane else 3, grid.shape
    stencil = partial(_stencils, width=3 if grid.is_plane else _WIDEST)
    first, stop, _ = rows.indices(ny)
    result = np.empty((count, count, stop - first, nz, nx), np.float32)
    for whole, slopes in zip(velocity[:count], result, strict=True):
        _along_lines(whole[rows].reshape(-1, nx), *stencil(grid.x), slopes[0].reshape(-1, nx))
        along_y = slopes[1].reshape(1, -1, nz * nx)
        _across_lines(whole.reshape(1, ny, -1), *stencil(grid.y), first, along_y)
        if not grid.is_plane:
            _across_lines(whole[rows], *stencil(grid.z), 0, slopes[2])
    return result


@lru_cache(maxsize=8)
def _stencils(axis: Axis, width: int) -> tuple[NDArray[np.int64], Floats]:
    """(neighbour, point): which they are, and their weights. At an edge they all lie to one side.

    A narrower stencil is filled out with the point itself, since loops of a fixed length unroll.
    """
    size = len(axis)
    width = min(width, size) if axis.period is None else width
    first = np.arange(size) - width // 2
    if axis.period is None:
        first = first.clip(0, size - width)
    laps, points = np.divmod(first[:, None] + np.arange(width), size)
    offsets = axis.points[points] + laps * (axis.period or 0) - axis.points[:, None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    powers = (offsets / reach)[:, None, :] ** np.arange(width)[:, None]
    weights = np.linalg.inv(powers)[:, :, 1] / reach
    spare = np.tile(np.arange(size), (_WIDEST - width, 1))
    return np.vstack([points.T, spare]).copy(), np.vstack([weights.T, 0 * spare]).copy()


@numba.njit(cache=True, nogil=True)
def _across_lines(
    values: NDArray[Any], points: NDArray[np.int64], weights: Floats, first: int, out: Field
) -> None:
    """Along the middle axis, from `first` on. Differences make a constant's slope exactly zero."""
    for before in range(len(values)):
        block = values[before]
        for at in range(first, first + out.shape[1]):
            own, result = block[at], out[before, at - first]
            p, w = points[:, at], weights[:, at]
            rows = block[p[0]], block[p[1]], block[p[2]], block[p[3]], block[p[4]]
            for i in range(len(own)):
                result[i] = (
                    np.float32(w[0]) * (rows[0][i] - own[i])
                    + np.float32(w[1]) * (rows[1][i] - own[i])
                    + np.float32(w[2]) * (rows[2][i] - own[i])
                    + np.float32(w[3]) * (rows[3][i] - own[i])
                    + np.float32(w[4]) * (rows[4][i] - own[i])
                )


@numba.njit(cache=True, nogil=True)
def _along_lines(
    values: NDArray[Any], points: NDArray[np.int64], weights: Floats, out: Field
) -> None:
    """The same along the last axis, where a line's neighbours are first laid out side by side."""
    size = values.shape[1]
    others = np.empty((_WIDEST, size), values.dtype)
    edges = np.array([i for i in range(size) if not 2 <= i < size - 2])
    for line in range(len(values)):
        own, result = values[line], out[line]
        for n in range(_WIDEST):
            for i in edges:
                others[n, i] = own[points[n, i]]
            inner, shifted = others[n, 2:], own[points[n, min(2, size - 1)] :]
            for i in range(size - 4):
                inner[i] = shifted[i]
        for i in range(size):
            total = 0.0
            for n in range(_WIDEST):
                total += weights[n, i] * (others[n, i] - own[i])
            result[i] = total
