"""Predictors: modules from (batch, component, y, z, x) fluctuations to those some time later."""

import numpy as np
import torch
from torch import Tensor, nn

from eddycat.errors import EddycatError
from eddycat.explain.unet import Design, UNet
from eddycat.flow.grid import Grid
from eddycat.flow.series import Series

BASELINES = ("persistence", "advection")

# Near a wall, eddies travel at about this speed in wall units, faster than the mean flow there.
_SLOWEST_CARRYING_PLUS = 9.0


class Advection(nn.Module):
    """Each plane of y carried along x by the mean flow: a phase factor exp(-i k U Δt)."""

    phase: Tensor

    def __init__(self, series: Series, lag: int) -> None:
        super().__init__()
        grid, speed = series.grid, series.statistics.mean[0]
        if series.scales.dt_plus is None:
            raise EddycatError(
                "The catalog does not know the time between its snapshots, and never guesses it. "
                "Run `eddycat ingest` again with --dt-plus (or --dt) and --rebuild."
            )
        if grid.wall_units:
            direction = np.sign((speed * grid.weights).sum())
            speed = direction * np.maximum(direction * speed, _SLOWEST_CARRYING_PLUS)
        k = 2 * np.pi * np.fft.rfftfreq(len(grid.x), grid.x.widths[0])
        phase = torch.tensor(np.exp(-1j * k * speed * lag * series.scales.dt_plus))
        self.register_buffer("phase", torch.view_as_real(phase).clone())

    def forward(self, field: Tensor) -> Tensor:
        modes = torch.fft.rfft(field) * torch.view_as_complex(self.phase.to(field.dtype))
        carried: Tensor = torch.fft.irfft(modes, field.shape[-1])
        return carried


def baseline(name: str, series: Series, lag: int) -> nn.Module:
    return Advection(series, lag) if name == "advection" else nn.Identity()


class Forecast(nn.Module):
    """A U-net as a predictor. The paper's predicts the field itself; the residual one predicts
    what advection misses, from the advected field."""

    input_scale: Tensor
    output_scale: Tensor

    def __init__(self, design: Design, series: Series, lag: int) -> None:
        super().__init__()
        grid, components = series.grid, series.components
        self.design = design
        self.halos = halos(grid, design.halo)
        self.carry = baseline("persistence" if design.paper else "advection", series, lag)
        self.unet = UNet(design, components=components, rows=len(grid.y), plane=grid.is_plane)
        rms = series.statistics.volume_rms(grid)
        scale = torch.tensor(np.where(rms > 0, rms, 1), dtype=torch.float32).view(-1, 1, 1, 1)
        self.register_buffer("input_scale", scale)
        self.register_buffer("output_scale", scale.repeat(1, len(grid.y), 1, 1))

    def forward(self, field: Tensor) -> Tensor:
        carried = self.carry(field)
        z, x = self.halos
        padded = _wrap(_wrap(carried, z, dim=3), x, dim=4)
        _, _, _, nz, nx = field.shape
        return self.start(carried) + self.correction(padded)[..., z : z + nz, x : x + nx]

    def start(self, carried: Tensor) -> Tensor:
        """The prediction that the U-net's output is added to."""
        return carried.new_zeros(()) if self.design.paper else carried

    def correction(self, window: Tensor) -> Tensor:
        """The U-net's output, in wall units, for any window in z and x of the carried field."""
        scaled = (window / self.input_scale).to(self.unet.last.weight.dtype)
        correction: Tensor = self.unet(scaled).to(window.dtype) * self.output_scale
        return correction


def halos(grid: Grid, points: int) -> tuple[int, int]:
    """The padding in z and in x: `points` where the axis is periodic."""
    return (points if grid.z.period else 0), (points if grid.x.period else 0)


def _wrap(field: Tensor, halo: int, *, dim: int) -> Tensor:
    """Periodic padding, also by more than the period."""
    size = field.shape[dim]
    return field.index_select(dim, torch.arange(-halo, size + halo, device=field.device) % size)
