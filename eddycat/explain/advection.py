"""The `advection` baseline: fluctuations carried by the mean flow, or at a fitted speed."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.ndimage import convolve1d, map_coordinates
from torch import Tensor, nn

from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats
from eddycat.flow.series import Series, spread

# Near a wall, eddies travel at about this speed in wall units, faster than the mean flow there.
_SLOWEST_CARRYING_PLUS = 9.0
_PATH_STEPS = 16
# A speed is fitted to as many pairs as hold this many points, within these bounds.
_FIT_POINTS, _FIT_PAIRS = 2e6, (4, 200)
_FIT_SUBDIVISIONS = 16


class Shift(nn.Module):
    """Along a periodic x, each line is shifted as a whole: a phase factor exp(-i k U Δt)."""

    phase: Tensor

    def __init__(self, cells: Floats, size: int) -> None:
        super().__init__()
        phase = torch.tensor(np.exp(-2j * np.pi * np.fft.rfftfreq(size) * cells))
        self.register_buffer("phase", torch.view_as_real(phase).clone())

    def forward(self, field: Tensor) -> Tensor:
        modes = torch.fft.rfft(field) * torch.view_as_complex(self.phase.to(field.dtype))
        carried: Tensor = torch.fft.irfft(modes, field.shape[-1])
        return carried


class Trace(nn.Module):
    """With open edges, each point takes the value interpolated where its fluid came from."""

    origins: Tensor
    """(1, y, z, x, 3): the x, z and y of that place, each from -1 to 1 across the grid."""

    def __init__(self, origins: Floats) -> None:
        super().__init__()
        last = np.maximum(np.array(origins.shape[1:]) - 1, 1)
        scaled = 2 * np.moveaxis(origins, 0, -1) / last - 1
        self.register_buffer("origins", torch.tensor(scaled[None, ..., ::-1].copy()))

    def forward(self, field: Tensor) -> Tensor:
        stacked = field.reshape(1, -1, *field.shape[-3:])
        origins = self.origins.to(field.dtype)
        carried = nn.functional.grid_sample(stacked, origins, align_corners=True)
        return carried.view(field.shape)

    @property
    def inside(self) -> Tensor:
        """The points whose fluid was already in view. The rest are the inflow strip."""
        return (self.origins[0].abs() <= 1 + 1e-6).all(-1)


def advection(series: Series, lag: int, *, fitted: bool | None = None) -> Shift | Trace:
    """By default the speed is `fitted` if the series says so."""
    grid = series.grid
    if series.domain.fitted_advection if fitted is None else fitted:
        cells = fitted_cells(series, series.pairs(series.split().train or range(len(series)), lag))
    elif series.scales.dt_plus is None:
        raise EddycatError(
            "The catalog does not know the time between its snapshots, and never guesses it. "
            "Run `eddycat ingest` again with --rebuild, and --dt-plus, --dt or --advection fitted."
        )
    elif grid.x.period is None:
        return Trace(_origins(series, lag * series.scales.dt_plus))
    else:
        cells = _carrying_speed(series) * lag * series.scales.dt_plus / grid.x.widths[0]
    return from_cells(series, cells)


def from_cells(series: Series, cells: Floats) -> Shift | Trace:
    """Carry each row so many cells along x."""
    grid = series.grid
    if grid.x.period is not None:
        return Shift(cells * np.ones_like(series.statistics.uv), len(grid.x))
    origins = np.indices(grid.shape, np.float64)
    origins[2] -= cells
    return Trace(origins)


def fitted_cells(series: Series, pairs: Sequence[tuple[int, int]]) -> Floats:
    """For each row, the shift along x at which a snapshot correlates best with the later one."""
    ny, nz, nx = series.grid.shape
    size = nx if series.grid.x.period else 2 * nx
    spectrum = np.zeros((ny, size // 2 + 1), np.complex128)
    for pair in spread(pairs, int(np.clip(_FIT_POINTS // (ny * nz * nx), *_FIT_PAIRS))):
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
