"""Derivatives on stretched and periodic axes, from the polynomial through neighbouring points."""

from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Axis, Field, Floats, Grid


def gradient(velocity: Field, grid: Grid) -> Field:
    """(i, j, y, z, x): ∂uᵢ/∂xⱼ, with j running over x, y and z, or in a plane over x and y.

    It is of fourth order. A plane's is of second, since invalid vectors spoil their whole stencil.
    """
    axes = (2, 0) if grid.is_plane else (2, 0, 1)
    result = np.empty((len(axes), len(axes), *grid.shape), np.float32)
    for j, axis in enumerate(axes):
        points, weights = _stencils(grid.axes[axis], 3 if grid.is_plane else 5)
        shape = (-1, grid.shape[axis], int(np.prod(grid.shape[axis + 1 :])))
        for i in range(len(axes)):
            _apply(velocity[i].reshape(shape), points, weights, result[i, j].reshape(shape))
    return result


@lru_cache(maxsize=8)
def _stencils(axis: Axis, width: int) -> tuple[NDArray[np.int64], Floats]:
    """For each point, its neighbours and their weights. At an edge they all lie to one side."""
    size = len(axis)
    width = min(width, size) if axis.period is None else width
    first = np.arange(size) - width // 2
    if axis.period is None:
        first = first.clip(0, size - width)
    laps, points = np.divmod(first[:, None] + np.arange(width), size)
    offsets = axis.points[points] + laps * (axis.period or 0) - axis.points[:, None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    powers = (offsets / reach)[:, None, :] ** np.arange(width)[:, None]
    return points, np.linalg.inv(powers)[:, :, 1] / reach


@numba.njit(cache=True, nogil=True)
def _apply(values: NDArray[Any], points: NDArray[np.int64], weights: Floats, out: Field) -> None:
    """Along the middle axis. Differences from the point itself make a constant's exactly zero."""
    for before in range(len(values)):
        block, result = values[before], out[before]
        for at in range(len(points)):
            if block.shape[1] == 1:
                total = 0.0
                for n in range(points.shape[1]):
                    total += weights[at, n] * (block[points[at, n], 0] - block[at, 0])
                result[at, 0] = total
                continue
            own, row = block[at], result[at]
            row[:] = 0
            for n in range(points.shape[1]):
                other, weight = block[points[at, n]], np.float32(weights[at, n])
                for after in range(len(row)):
                    row[after] += weight * (other[after] - own[after])
