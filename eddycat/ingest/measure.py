"""The columns of the `structures` table, from labelled stretches. No full field is touched."""

from functools import partial
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.catalog.labels import Labels
from eddycat.catalog.schema import CLASSES
from eddycat.flow import tensors
from eddycat.flow.grid import Floats, Grid
from eddycat.ingest.extent import Extent, Indices, Pieces, extent, running_moment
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
    structures = int(labels.structure_id.max(initial=0))
    totals = np.zeros((structures, 15))
    bounds = np.tile([max(grid.shape), 0], (structures, 3, 1))
    widths = grid.y.widths, grid.z.widths, grid.x.faces
    moments = tuple(map(running_moment, grid.axes))
    for own, sums in stretches.sums:
        slab = labels.start[own], labels.length[own], labels.structure_id[own]
        _add(totals, bounds, *slab, sums, widths, moments, grid.mirror)
    points, volume, mirrored_uv, uv_size, u, v, uv, uu, vv, ww, uw, vw = totals.T[:12]
    y, z, x = (
        extent(
            grid.axes[i], bounds[:, i], totals[:, 12 + i], volume, partial(_cut, labels, grid, i)
        )
        for i in range(3)
    )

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
def _add(
    totals: Floats,
    bounds: Indices,
    start: Indices,
    length: NDArray[np.int32],
    structure_id: NDArray[np.int32],
    sums: Floats,
    widths: tuple[Floats, Floats, Floats],
    moments: tuple[Floats, ...],
    mirror: Floats,
) -> None:
    """Add some stretches to each structure's `bounds` along y, z and x, and to its `totals`:
    points, volume, the integral of mirrored uv, the plain sum of |uv|, the other integrals of
    `Stretches.sums`, and the first moments along y, z and x."""
    dys, dzs, faces = widths
    along_y, along_z, along_x = moments
    nx = len(faces) - 1
    line = start[0] // nx if len(start) else 0
    j, k = divmod(line, len(dzs))
    for n in range(len(start)):
        while start[n] >= (line + 1) * nx:
            line += 1
            j, k = (j, k + 1) if k + 1 < len(dzs) else (j + 1, 0)
        i = start[n] - line * nx
        stop = i + length[n]
        dy, dz, dx = dys[j], dzs[k], faces[stop] - faces[i]
        total, box, own = totals[structure_id[n] - 1], bounds[structure_id[n] - 1], sums[n]
        section = dy * dz
        total[0] += length[n]
        total[1] += section * dx
        total[2] += section * mirror[j] * own[2]
        total[3] += own[8]
        for column in range(8):
            total[4 + column] += section * own[column]
        total[12] += (along_y[j + 1] - along_y[j]) * (dz * dx)
        total[13] += (along_z[k + 1] - along_z[k]) * (dy * dx)
        total[14] += (along_x[stop] - along_x[i]) * section
        box[0, 0], box[0, 1] = min(box[0, 0], j), j + 1
        box[1, 0], box[1, 1] = min(box[1, 0], k), max(box[1, 1], k + 1)
        box[2, 0], box[2, 1] = min(box[2, 0], i), max(box[2, 1], stop)


def _cut(labels: Labels, grid: Grid, axis: int, chosen: NDArray[np.bool_]) -> Pieces:
    """The stretches of the chosen structures, as pieces along z (axis 1) or x (axis 2)."""
    among = np.flatnonzero(np.insert(chosen, 0, False)[labels.structure_id])
    some = Labels._make(column[among] for column in labels)
    j, k, i = some.indices(grid.shape)
    owner, stop, dy = some.structure_id.astype(np.int64) - 1, i + some.length, grid.y.widths[j]
    if axis == 2:
        return Pieces(owner, i, stop, dy * grid.z.widths[k])
    return Pieces(owner, k, k + 1, dy * (grid.x.faces[stop] - grid.x.faces[i]))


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
