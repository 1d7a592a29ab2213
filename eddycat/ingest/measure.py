"""The columns of the `structures` table, from labelled stretches. No full field is touched."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.catalog.labels import Labels
from eddycat.catalog.schema import CLASSES
from eddycat.flow import tensors
from eddycat.flow.grid import Floats, Grid
from eddycat.ingest.extent import Extent, extent
from eddycat.ingest.threshold import Stretches

_TYPES = np.array(CLASSES, object)
_ATTACHED_BELOW_PLUS = 20.0
_SMALL_SIDE_PLUS = 30.0
_SMALL_SIDE_POINTS = 3


def smallness(grid: Grid, small_below: float | None) -> tuple[str, float]:
    """The column by which a structure is small, and the value below which it is."""
    dimensions = 2 if grid.is_plane else 3
    if small_below is not None:
        return "volume_plus", small_below
    if grid.wall_units:
        return "volume_plus", _SMALL_SIDE_PLUS**dimensions
    return "points", _SMALL_SIDE_POINTS**dimensions


def measure(
    stretches: Stretches, labels: Labels, grid: Grid, *, small_below: float | None = None
) -> dict[str, Any]:
    """An array for each column, or None for one that this grid does not have."""
    nz = len(grid.z)
    owner = labels.structure_id.astype(np.int64) - 1
    structures = int(labels.structure_id.max(initial=0))
    j, k, i = labels.indices(grid.shape)
    dy, dz = grid.y.widths[j], grid.z.widths[k]
    stop = i + labels.length.astype(np.int64)
    dx = grid.x.faces[stop] - grid.x.faces[i]
    section = dy * dz

    totals = _totals(owner, structures, labels.length, dx, section, grid.mirror[j], stretches.sums)
    points, volume, mirrored_uv, uv_size, u, v, uv, uu, vv, ww, uw, vw = totals.T
    x = extent(grid.x, owner, i, stop, section, volume)
    y = extent(grid.y, owner, j, j + 1, dz * dx, volume)
    z = extent(grid.z, owner, k, k + 1, dy * dx, volume)

    upper = grid.nearer_upper_wall(y.centroid)
    away = np.where(upper, -1, 1)
    ends = grid.wall_distance(grid.y.points[np.stack([y.first, y.last])], upper)
    forward, outward = u > 0, away * v > 0
    quadrant = np.where(outward, np.where(forward, 1, 2), np.where(forward, 4, 3))

    line_uv, line_uv_size = stretches.line_sums.T
    all_uv = (grid.mirror * grid.y.widths) @ line_uv.reshape(-1, nz) @ grid.z.widths
    knows_attachment = (
        grid.wall_units
        and grid.has_wall
        and (grid.heights[~grid.on_wall] < _ATTACHED_BELOW_PLUS).any()
    )
    columns: dict[str, Any] = {
        "structure_id": np.arange(1, structures + 1, dtype=np.int32),
        "quadrant": quadrant.astype(np.int8),
        "type": _TYPES[quadrant - 1],
        "wall": np.array(["lower", "upper"], object)[upper.astype(int)] if grid.has_wall else None,
        "points": points.astype(np.int64),
        "volume_plus": volume,
        "y_min_plus": ends.min(axis=0),
        "y_max_plus": ends.max(axis=0),
        "attached": ends.min(axis=0) < _ATTACHED_BELOW_PLUS if knows_attachment else None,
        "dx_plus": x.size,
        "dy_plus": y.size,
        "dz_plus": z.size,
        "x_min_plus": grid.x.points[x.first],
        "z_min_plus": grid.z.points[z.first],
        "truncated": _truncated(grid, y, z, x),
        "x_plus": x.centroid,
        "y_plus": grid.wall_distance(y.centroid, upper),
        "z_plus": z.centroid,
        "uv_plus": away * uv,
        "uv_fraction": mirrored_uv / (all_uv or np.nan),
        "uv_point_fraction": uv_size / (line_uv_size.sum() or np.nan),
        "energy_plus": (uu + vv + ww) / 2,
        **{"uu_plus": uu, "vv_plus": vv, "ww_plus": ww, "uw_plus": uw, "vw_plus": away * vw},
    }
    corners = tensors.barycentric(tensors.anisotropy(tensors.symmetric(uu, vv, ww, uv, uw, vw)))
    columns |= dict(zip(("c1", "c2", "c3"), corners.T, strict=True))
    if stretches.components < 3:
        columns |= dict.fromkeys(["ww_plus", "uw_plus", "vw_plus", "c1", "c2", "c3"])
    by, limit = smallness(grid, small_below)
    columns["small"] = columns[by] < limit
    if grid.is_plane:
        columns |= dict.fromkeys(["dz_plus", "z_min_plus", "z_plus"])
    return columns


@numba.njit(cache=True, nogil=True)
def _totals(
    owner: NDArray[np.int64],
    structures: int,
    length: NDArray[np.int32],
    dx: Floats,
    section: Floats,
    mirror: Floats,
    sums: Floats,
) -> Floats:
    """For each structure: points, volume, the integral of mirrored uv, the plain sum of |uv|, and
    the other integrals of `Stretches.sums`."""
    totals = np.zeros((structures, 12))
    for i, structure in enumerate(owner):
        total, own = totals[structure], sums[i]
        total[0] += length[i]
        total[1] += section[i] * dx[i]
        total[2] += section[i] * mirror[i] * own[2]
        total[3] += own[8]
        for column in range(8):
            total[4 + column] += section[i] * own[column]
    return totals


def _truncated(grid: Grid, y: Extent, z: Extent, x: Extent) -> NDArray[np.bool_]:
    """Whether each structure's true size is unknown: it rings the box, or the data ends at it."""
    truncated = x.fills | z.fills
    for axis, span in ((grid.z, z), (grid.x, x)):
        if axis.period is None and len(axis) > 1:
            truncated |= (span.first == 0) | (span.last == len(axis) - 1)
    if not grid.reaches_wall[0]:
        truncated |= y.first == 0
    if not grid.reaches_wall[1]:
        truncated |= y.last == len(grid.y) - 1
    return truncated
