"""The first pass over a snapshot: its statistics and its fingerprint, from one read."""

import math
from collections.abc import Iterable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.fingerprint import Fingerprint
from eddycat.flow.grid import Floats, Grid
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.recording import Slab
from eddycat.flow.statistics import Statistics


def scan(
    slabs: Iterable[tuple[slice, Slab]], grid: Grid, components: int
) -> tuple[Statistics, str]:
    """A snapshot's statistics, in the file's units, and the fingerprint of its values."""
    fingerprint = Fingerprint(components)
    pieces = []
    for _, slab in slabs:
        pieces.append(slab_statistics(slab, grid.homogeneous))
        fingerprint.update(slab)
    parts = {name: [vars(piece)[name] for piece in pieces] for name in vars(pieces[0])}
    statistics = Statistics(
        **{
            name: np.concatenate(arrays, axis=-3) if np.ndim(arrays[0]) else arrays[0]
            for name, arrays in parts.items()
        }
    )
    broken = np.argwhere(~np.isfinite(statistics.variance))
    if len(broken):
        component, row, *_ = broken[0]
        raise LayoutError(
            f"has NaN or infinite values in {'uvw'[component]}, first in row {row} from the "
            "bottom. Write it again, or move it away. Only a field with no periodic axis may have "
            "invalid vectors"
        )
    return statistics, str(fingerprint)


def slab_statistics(slab: Slab, homogeneous: tuple[int, ...]) -> Statistics:
    """The statistics of some rows of one snapshot, over the `homogeneous` axes."""
    if not homogeneous:
        values = np.array(slab, np.float64)
        valid, none = ~np.isnan(values[0]), np.zeros_like(values)
        mean, least, greatest = (np.where(valid, values, fill) for fill in (0, np.inf, -np.inf))
        return Statistics(valid.astype(np.int64), mean, none, none[0], least, greatest)
    shape = [1 if axis in homogeneous else size for axis, size in enumerate(slab[0].shape)]
    order = sorted(range(3), key=lambda axis: axis in homogeneous)
    groups = [
        np.ascontiguousarray(component.transpose(order)).reshape(math.prod(shape), -1)
        for component in slab
    ]
    results = np.empty((5, len(slab), math.prod(shape)))
    for i, group in enumerate(groups):
        # Each component is paired with v, which yields the covariance of u and v on the way.
        results[:3, i] = _moments(group, groups[1])
        results[3:, i] = _extremes(group.view(f"i{group.itemsize}")).view(group.dtype)
    mean, variance, with_v, least, greatest = results.reshape(5, len(slab), *shape)
    return Statistics(np.array(groups[0].shape[1]), mean, variance, with_v[0], least, greatest)


@numba.njit(cache=True, nogil=True)
def _extremes(bits: NDArray[Any]) -> NDArray[Any]:
    """The least and greatest float of each row, by way of their bits, since only integers give a
    loop that vectorises. Floats sort as their bits do, but in reverse below zero."""
    extremes = np.empty((2, len(bits)), bits.dtype)
    floor = bits.dtype.type(np.iinfo(bits.dtype).min)
    for group in range(len(bits)):
        row = bits[group]
        low = high = row[0]
        most_negative = floor
        for i in range(len(row)):
            low, high = min(low, row[i]), max(high, row[i])
            most_negative = max(most_negative, row[i] if row[i] < 0 else floor)
        extremes[0, group] = most_negative if low < 0 else low
        extremes[1, group] = high if high >= 0 else low
    return extremes


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _moments(a: NDArray[Any], b: NDArray[Any]) -> Floats:
    """Mean of a, variance of a and covariance of a and b, along each row, in float64.

    Sums are taken about each row's first value, so a large mean costs no digits.
    """
    groups, samples = a.shape
    moments = np.empty((3, groups))
    for group in range(groups):
        a0, b0 = np.float64(a[group, 0]), np.float64(b[group, 0])
        sum_a = sum_b = sum_aa = sum_ab = np.float64(0)
        for i in range(samples):
            da, db = a[group, i] - a0, b[group, i] - b0
            sum_a += da
            sum_b += db
            sum_aa += da * da
            sum_ab += da * db
        moments[0, group] = a0 + sum_a / samples
        moments[1, group] = abs(sum_aa - sum_a * sum_a / samples) / samples
        moments[2, group] = (sum_ab - sum_a * sum_b / samples) / samples
    return moments
