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
    sums: list[tuple[slice, Floats]]
    """For each slab, its stretches and their (stretch, 9) integrals along x of u, v, uv, uu, vv,
    ww, uw and vw, and sum of |uv|. They are too large to copy into one array."""
    line_sums: Floats
    """(line, 2), over all points: the integral along x of uv, and the plain sum of |uv|."""
    components: int


def find_stretches(
    slabs: Iterable[tuple[Field, Classes, list[Field]]], hole: float, grid: Grid
) -> Stretches:
    """From consecutive slabs of intensity, classes and fluctuations."""
    nx = len(grid.x)
    pieces, sums, offset, found = [], [], 0, 0
    for intensity, classes, velocity in slabs:
        lines = classes.reshape(-1, nx)
        components = tuple(component.reshape(-1, nx) for component in velocity)
        start, length = _bounds(intensity.reshape(-1, nx), np.float32(hole), lines)
        line_sums = _line_sums(components[0], components[1], grid.x.widths)
        pieces.append((start + offset, length, lines.ravel()[start], line_sums))
        own = slice(found, found + len(start))
        sums.append((own, _stretch_sums(start, length, components, grid.x.widths)))
        offset, found = offset + lines.size, own.stop
    start, length, classes, line_sums = map(np.concatenate, zip(*pieces, strict=True))
    return Stretches(start, length, classes, sums, line_sums, len(components))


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
    sums = np.empty((len(start), 9))
    line = 0
    for stretch in range(len(start)):
        while start[stretch] >= (line + 1) * len(widths):
            line += 1
        first = start[stretch] - line * len(widths)
        su = sv = uv = uu = vv = ww = uw = vw = size = np.float64(0)
        for n in range(length[stretch]):
            at = np.uint64(line), np.uint64(first + n)
            u, v = np.float64(velocity[0][at]), np.float64(velocity[1][at])
            w = np.float64(velocity[-1][at] if len(velocity) > 2 else 0)
            du, dv, dw = widths[at[1]] * u, widths[at[1]] * v, widths[at[1]] * w
            su, sv, uv, size = su + du, sv + dv, uv + du * v, size + abs(u * v)
            uu, vv, ww, uw, vw = uu + du * u, vv + dv * v, ww + dw * w, uw + du * w, vw + dv * w
        sums[stretch] = su, sv, uv, uu, vv, ww, uw, vw, size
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
