"""The first pass over a snapshot: its statistics and its fingerprint, from one read."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats, Grid
from eddycat.flow.hdf5 import Slab, SnapshotFile
from eddycat.flow.series import Fingerprint
from eddycat.flow.statistics import Statistics


def scan(file: SnapshotFile, grid: Grid) -> tuple[Statistics, str]:
    """A snapshot's statistics, in the file's units, and the fingerprint of its values."""
    fingerprint = Fingerprint(file.components)
    pieces = []
    for _, slab in file.slabs():
        fingerprint.update(slab)
        pieces.append(slab_statistics(slab, grid.homogeneous))
    statistics = Statistics(
        pieces[0].samples,
        **{
            name: np.concatenate([getattr(piece, name) for piece in pieces], axis=-3)
            for name in ("mean", "variance", "uv", "least", "greatest")
        },
    )
    broken = np.argwhere(~np.isfinite(statistics.variance))
    if len(broken):
        component, row, *_ = broken[0]
        raise EddycatError(
            f"{file.path} has NaN or infinite values in {'uvw'[component]}, first at "
            f"y = {file.y[row]:g}. Write it again, or leave it out."
        )
    return statistics, str(fingerprint)


def slab_statistics(slab: Slab, homogeneous: tuple[int, ...]) -> Statistics:
    """The statistics of some rows of one snapshot, over the `homogeneous` axes."""
    shape = [1 if axis in homogeneous else size for axis, size in enumerate(slab[0].shape)]
    last = tuple(range(3 - len(homogeneous), 3))
    groups = [
        np.ascontiguousarray(np.moveaxis(component, homogeneous, last)).reshape(np.prod(shape), -1)
        for component in slab
    ]
    # Each component is paired with v, which yields the covariance of u and v on the way.
    moments = np.stack(
        [_moments(group, groups[1].astype(group.dtype, copy=False)) for group in groups], axis=1
    )
    mean, variance, with_v = moments.reshape(3, len(slab), *shape)
    least = np.stack([group.min(axis=1) for group in groups]).reshape(mean.shape)
    greatest = np.stack([group.max(axis=1) for group in groups]).reshape(mean.shape)
    return Statistics(
        groups[0].shape[1],
        mean,
        variance,
        with_v[0],
        least.astype(np.float64),
        greatest.astype(np.float64),
    )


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
