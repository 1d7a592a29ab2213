"""What a pass through a predictor takes of a device's memory."""

import torch

from eddycat.explain.predictors import halos
from eddycat.explain.unet import Design
from eddycat.flow.devices import free_memory
from eddycat.flow.grid import Grid

# Past this many points in a batch, a pass gets no cheaper for each of its fields.
_USEFUL_BATCH_POINTS = {"cpu": 200_000, "cuda": 4_000_000}
# A user's module is taken to be as large as the paper's network when batches are sized.
_UNKNOWN_DESIGN = Design.of("paper")


def batch_size(design: Design | None, grid: Grid, device: torch.device, *, gradient: bool) -> int:
    """How many fields to send through a predictor at once."""
    each = pass_bytes(design or _UNKNOWN_DESIGN, grid, gradient=gradient)
    # Two at once escape the slow kernel that `unet._Conv` describes.
    useful = max(2, _USEFUL_BATCH_POINTS[device.type] // _padded_points(design, grid))
    return max(1, int(min(free_memory(device) / 2 // each, useful)))


def pass_bytes(design: Design | None, grid: Grid, *, gradient: bool) -> float:
    """An estimate of the memory that one field takes, in float32; with no `design`, the least."""
    per_point = 200.0  # the fields themselves, and the sums taken over them
    if design is not None:
        per_point += 4 * (4 * design.activations_per_point if gradient else 6 * design.widths[0])
    return per_point * _padded_points(design, grid)


def _padded_points(design: Design | None, grid: Grid) -> int:
    ny, nz, nx = grid.shape
    z, x = halos(grid, design.halo if design else 0)
    return ny * (nz + 2 * z) * (nx + 2 * x)
