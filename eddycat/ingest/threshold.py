"""The one pass over a full field: it leaves only the stretches of intense points along x."""

from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats, Grid
from eddycat.ingest.families import Classes


class Stretches(NamedTuple):
    """Consecutive intense points of one class within a line of x, in (y, z, x) order."""

    start: NDArray[np.int64]
    length: NDArray[np.int32]
    sign_class: Classes
    sums: Floats
    """(stretch, 5): the integrals along x of u, v, uv and ½|u|², and the plain sum of |uv|."""
    line_sums: Floats
    """(line, 2), over all points: the integral along x of uv, and the plain sum of |uv|."""


def find_stretches(
    slabs: Iterable[tuple[Field, Classes, list[Field]]], hole: float, grid: Grid
) -> Stretches:
    """From consecutive slabs of intensity, classes and fluctuations."""
    nx = len(grid.x)
    pieces, offset = [], 0
    for intensity, classes, velocity in slabs:
        lines = classes.reshape(-1, nx)
        components = tuple(component.reshape(-1, nx) for component in velocity)
        start, length = _bounds(intensity.reshape(-1, nx), np.float32(hole), lines)
        pieces.append(
            (
                start + offset,
                length,
                lines.ravel()[start],
                _stretch_sums(start, length, components, grid.x.widths),
                _line_sums(components[0], components[1], grid.x.widths),
            )
        )
        offset += lines.size
    return Stretches(*(np.concatenate(column) for column in zip(*pieces, strict=True)))


@numba.njit(cache=True, nogil=True)
def _bounds(
    intensity: Field, hole: np.float32, lines: Classes
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Where each stretch starts, and its length. Most points are passed over eight at a time."""
    nx = lines.shape[1]
    start, length = np.empty(lines.size, np.int32), np.empty(lines.size, np.int32)
    classes, changes = np.empty(nx, np.uint8), np.zeros(nx + 8 - nx % 8, np.uint8)
    words, edges = changes.view(np.uint64), np.empty(len(changes) + 1, np.int64)
    found = 0
    for line in range(len(lines)):
        values, signs = intensity[line], lines[line]
        for i in range(nx):
            classes[i] = signs[i] * (values[i] > hole)
        for i in range(nx - 1):
            changes[i + 1] = classes[i + 1] != classes[i]
        changes[0], changes[nx] = classes[0] != 0, classes[nx - 1] != 0
        count = 0
        for word in range(len(words)):
            if words[word]:
                for i in range(8 * word, 8 * word + 8):
                    edges[count] = i
                    count += changes[i]
        for edge in range(count - 1):
            start[found], length[found] = line * nx + edges[edge], edges[edge + 1] - edges[edge]
            found += classes[edges[edge]] != 0
    return start[:found].astype(np.int64), length[:found].copy()


@numba.njit(cache=True, nogil=True)
def _stretch_sums(
    start: NDArray[np.int64], length: NDArray[np.int32], velocity: tuple[Field, ...], widths: Floats
) -> Floats:
    sums = np.empty((len(start), 5))
    for stretch in range(len(start)):
        line, first = divmod(start[stretch], len(widths))
        sum_u = sum_v = sum_uv = sum_squares = sum_size = np.float64(0)
        for i in range(first, first + length[stretch]):
            u, v = np.float64(velocity[0][line, i]), np.float64(velocity[1][line, i])
            w = np.float64(velocity[-1][line, i] if len(velocity) > 2 else 0)
            sum_u += widths[i] * u
            sum_v += widths[i] * v
            sum_uv += widths[i] * u * v
            sum_squares += widths[i] * (u * u + v * v + w * w)
            sum_size += abs(u * v)
        sums[stretch, 0], sums[stretch, 1], sums[stretch, 2] = sum_u, sum_v, sum_uv
        sums[stretch, 3], sums[stretch, 4] = sum_squares / 2, sum_size
    return sums


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _line_sums(u: Field, v: Field, widths: Floats) -> Floats:
    sums = np.empty((len(u), 2))
    for line in range(len(u)):
        sum_uv = sum_size = np.float64(0)
        for i in range(len(widths)):
            uv = np.float64(u[line, i]) * v[line, i]
            sum_uv += widths[i] * uv
            sum_size += abs(uv)
        sums[line, 0], sums[line, 1] = sum_uv, sum_size
    return sums
