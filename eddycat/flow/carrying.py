"""Where the flow takes a fluctuation in some time steps: with the mean, or at a fitted speed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import convolve1d, map_coordinates

from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats
from eddycat.flow.sampling import sample_of
from eddycat.flow.series import Series

# Near a wall, eddies travel at about this speed in wall units, faster than the mean flow there.
_SLOWEST_CARRYING_PLUS = 9.0
_PATH_STEPS = 16
# A speed is fitted to as many pairs as hold this many points, within these bounds.
_FIT_POINTS, _FIT_PAIRS = 2e6, (4, 200)
_FIT_SUBDIVISIONS = 16


@dataclass(frozen=True)
class Carrying:
    """It has `cells` if x is periodic, and `origins` if not."""

    cells: Floats | None = None
    """(y, z, 1), or one entry along a periodic z: how many cells each line of x is shifted."""
    origins: Floats | None = None
    """(3, y, z, x): where each point's fluid came from, as y, z and x indices."""

    @classmethod
    def of(
        cls,
        series: Series,
        lag: int = 1,
        *,
        fitted: bool | None = None,
        train: list[int] | None = None,
    ) -> Self:
        """By default the speed is `fitted` if the series says so, to the `train` snapshots."""
        grid, step = series.grid, series.scales.dt_plus
        if series.domain.fitted_advection if fitted is None else fitted:
            train = train or series.split().train
            pairs = series.pairs(train, lag) or series.pairs(range(len(series)), lag)
            return cls.by_rows(series, fitted_cells(series, pairs))
        if step is None:
            raise EddycatError(
                "The catalog does not know the time between its snapshots, and never guesses it. "
                "Run `eddycat ingest` again with --rebuild, and --dt-plus, --dt or "
                "--advection fitted."
            )
        if grid.x.period is None:
            return cls(origins=_origins(series, lag * step))
        return cls.by_rows(series, _carrying_speed(series) * lag * step / grid.x.widths[0])

    @classmethod
    def by_rows(cls, series: Series, cells: Floats | float) -> Self:
        """Each row goes so many cells along x."""
        if series.grid.x.period is not None:
            return cls(cells=cells * np.ones_like(series.statistics.uv))
        origins = np.indices(series.grid.shape, np.float64)
        origins[2] -= cells
        return cls(origins=origins)


def fitted_cells(series: Series, pairs: Sequence[tuple[int, int]]) -> Floats:
    """For each row, the shift along x at which a snapshot correlates best with the later one."""
    ny, _, nx = series.grid.shape
    size = nx if series.grid.x.period else 2 * nx
    spectrum = np.zeros((ny, size // 2 + 1), np.complex128)
    for pair in sample_of(pairs, series.grid.shape, _FIT_POINTS, _FIT_PAIRS):
        now, later = (np.fft.rfft(np.nan_to_num(field), size) for field in series.pair(pair))
        spectrum += (later * now.conj()).sum((0, 2))
    # Each row leans on its neighbours, which gives one at rest on a wall their speed.
    spectrum = convolve1d(spectrum, [0.25, 0.5, 0.25], axis=0, mode="nearest")
    correlation = np.fft.irfft(spectrum, size * _FIT_SUBDIVISIONS)
    shifts = np.fft.fftfreq(correlation.shape[1], 1 / size)
    return shifts[correlation.argmax(axis=1)].reshape(-1, 1, 1)


def _carrying_speed(series: Series) -> Floats:
    grid, speed = series.grid, series.mean_flow[0]
    onward = speed * np.sign((speed * grid.weights).sum())
    # Couette flow goes both ways, and keeps its own speeds.
    if grid.wall_units and grid.has_wall and onward.min() > -0.05 * onward.max():
        return np.sign((speed * grid.weights).sum()) * np.maximum(onward, _SLOWEST_CARRYING_PLUS)
    return speed


def _origins(series: Series, time: float) -> Floats:
    """Where the mean flow had each point's fluid a `time` ago, as (y, z, x) indices."""
    grid, mean = series.grid, series.mean_flow
    rates = np.zeros((3, *grid.shape))  # in cells per unit of time
    for axis, component in ((0, 1), (1, 2), (2, 0)):
        if grid.shape[axis] > 1 and axis not in grid.homogeneous:
            steps = np.gradient(grid.axes[axis].points)
            rates[axis] = mean[component] / np.expand_dims(
                steps, [a for a in range(3) if a != axis]
            )

    def rate_at(places: Floats) -> Floats:
        return np.stack([map_coordinates(rate, places, order=1, mode="nearest") for rate in rates])

    origins, step = np.indices(grid.shape, np.float64), time / _PATH_STEPS
    for _ in range(_PATH_STEPS):
        origins -= step * rate_at(origins - step / 2 * rate_at(origins))
    # No fluid comes out of a wall, and half a cell from outside is still the edge's own.
    for axis, size in enumerate(grid.shape):
        before, after = (np.inf if wall and not axis else 0.5 for wall in grid.reaches_wall)
        near = (origins[axis] > -before) & (origins[axis] < size - 1 + after)
        origins[axis][near] = origins[axis][near].clip(0, size - 1)
    return origins
