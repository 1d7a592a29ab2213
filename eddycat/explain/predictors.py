"""Predictors: modules from (batch, component, y, z, x) fluctuations to those some time later."""

import numpy as np
import torch
from torch import Tensor, nn

from eddycat.explain.advection import Shift, Trace
from eddycat.explain.unet import Design, UNet
from eddycat.flow.grid import Grid
from eddycat.flow.series import Series

BASELINES = ("persistence", "advection")


class Forecast(nn.Module):
    """A U-net as a predictor. The paper's predicts the field itself; the residual one predicts
    what advection misses, from the advected field.

    Where the flow develops along x, the residual one also sees the field as it was, and the mean
    and rms at each point.
    """

    input_scale: Tensor
    output_scale: Tensor
    setting: Tensor

    def __init__(self, design: Design, series: Series, carry: Shift | Trace) -> None:
        super().__init__()
        grid, components = series.grid, series.components
        self.design, self.carry = design, carry
        self.halos = halos(grid, design.halo)
        self.develops = grid.x.period is None and not design.paper
        rms = series.statistics.volume_rms(grid)
        scale = np.where(rms > 0, rms, 1).reshape(-1, 1, 1, 1)
        mean = series.mean_flow
        setting = [mean / (np.abs(mean).max() or 1), series.statistics.rms / scale]
        self.register_buffer("input_scale", torch.tensor(scale, dtype=torch.float32))
        self.register_buffer("output_scale", self.input_scale.repeat(1, len(grid.y), 1, 1))
        self.register_buffer("setting", torch.tensor(np.concatenate(setting)).float(), False)
        inputs = components * (4 if self.develops else 1)
        self.unet = UNet(design, inputs, components, rows=len(grid.y), plane=grid.is_plane)

    def forward(self, field: Tensor) -> Tensor:
        start, features = self.prepare(field)
        z, x = self.halos
        padded = _wrap(_wrap(features, z, dim=3), x, dim=4)
        _, _, _, nz, nx = field.shape
        return start + self.correction(padded)[..., z : z + nz, x : x + nx]

    def prepare(self, field: Tensor) -> tuple[Tensor, Tensor]:
        """The prediction that the U-net's output is added to, and the U-net's input."""
        if self.design.paper:
            return field.new_zeros(()), field / self.input_scale
        carried = self.carry(field)
        features = carried / self.input_scale
        if self.develops:
            setting = self.setting.expand(len(field), -1, *field.shape[2:])
            features = torch.cat([features, field / self.input_scale, setting], 1)
        return carried, features

    def correction(self, window: Tensor) -> Tensor:
        """The U-net's output, in wall units, for any window in z and x of its input."""
        output = self.unet(window.to(self.unet.last.weight.dtype))
        correction: Tensor = output.to(window.dtype) * self.output_scale
        return correction


def halos(grid: Grid, points: int) -> tuple[int, int]:
    """The padding in z and in x: `points` where the axis is periodic."""
    return (points if grid.z.period else 0), (points if grid.x.period else 0)


def _wrap(field: Tensor, halo: int, *, dim: int) -> Tensor:
    """Periodic padding, also by more than the period."""
    if not halo:
        return field
    size = field.shape[dim]
    return field.index_select(dim, torch.arange(-halo, size + halo, device=field.device) % size)
