"""The `advection` baseline: fluctuations carried by the mean flow, or at a fitted speed."""

import numpy as np
import torch
from torch import Tensor, nn

from eddycat.flow.carrying import Carrying
from eddycat.flow.grid import Floats
from eddycat.flow.series import Series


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


def advection(
    series: Series, lag: int, *, fitted: bool | None = None, train: list[int] | None = None
) -> Shift | Trace:
    return _module(series, Carrying.of(series, lag, fitted=fitted, train=train))


def from_cells(series: Series, cells: Floats) -> Shift | Trace:
    """Carry each row so many cells along x."""
    return _module(series, Carrying.by_rows(series, cells))


def _module(series: Series, carrying: Carrying) -> Shift | Trace:
    if carrying.origins is not None:
        return Trace(carrying.origins)
    assert carrying.cells is not None
    return Shift(carrying.cells, len(series.grid.x))
