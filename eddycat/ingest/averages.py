"""Conditional averages: the mean flow around some structures."""

from typing import TYPE_CHECKING, Any

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.workers import read_ahead
from eddycat.errors import EddycatError, require_choice, require_positive
from eddycat.files import PathLike
from eddycat.flow.grid import Axis, Field, Floats
from eddycat.flow.sampling import spread

if TYPE_CHECKING:
    import xarray as xr

SCALES = ("dx_plus", "dy_plus", "dz_plus", "y_plus", "y_max_plus")
_MOST_POINTS = 201


def conditional_average(
    catalog: PathLike,
    selection: str | pl.DataFrame | pl.LazyFrame,
    *,
    reach: float | tuple[float, ...] | None = None,
    scale_by: str | None = None,
    from_wall: bool = False,
    points: int = 41,
    most_snapshots: int | None = None,
) -> "xr.Dataset":
    """The mean fluctuations around the structures of a query or frame, each about its centroid.

    `selection` has the columns `snapshot` and `structure_id`, and `family` if there are several.
    Those of the upper wall are mirrored. The window goes as far as `reach` each way in x, y and z,
    in units of each structure's `scale_by` if it is given. With `from_wall`, y is from the wall.
    """
    import xarray as xr

    cat = open(catalog).pinned()
    grid = cat.series.grid
    if scale_by is not None:
        require_choice(
            "scale_by", scale_by, [s for s in SCALES if s != "dz_plus" or not grid.is_plane]
        )
    require_positive(most_snapshots=most_snapshots)
    if points not in range(2, _MOST_POINTS + 1):
        raise EddycatError(
            f"`points` must be a whole number from 2 to {_MOST_POINTS}, not {points}."
        )
    if from_wall and not grid.has_wall:
        raise EddycatError(f"{cat.path} has no wall to align at. Leave `from_wall` out.")
    chosen = _look_up(cat, selection, most_snapshots)
    chosen = chosen.with_columns(size=pl.col(scale_by) if scale_by else 1.0).filter(
        pl.col("size") > 0
    )
    if chosen.is_empty():
        raise EddycatError("The selection holds no structure of this catalog.")
    sides = chosen.select(pl.col("dx_plus", "dy_plus", "dz_plus") / pl.col("size")).median().row(0)
    usual = [1.5 * side for side in sides[: 2 if grid.is_plane else 3]]
    ends = np.ravel(usual if reach is None else reach)[: len(usual)]
    if len(ends) not in (1, len(usual)) or not (np.isfinite(ends) & (ends > 0)).all():
        raise EddycatError(f"`reach` must be one length above zero or {len(usual)}, not {reach}.")
    x, y, z = (np.linspace(-end, end, points) for end in np.resize(ends, 3))
    y, z = y + from_wall * y[-1], np.zeros(1) if grid.is_plane else z

    sums = np.zeros((len(y), len(z), len(x), cat.series.components + 1))
    groups = chosen.sort("snapshot").partition_by("snapshot")
    with progress.bar("Averaging", len(groups)) as update:
        fields = read_ahead(cat.series.fluctuations, [group["snapshot"][0] for group in groups])
        for done, (group, field) in enumerate(zip(groups, fields, strict=True), 1):
            for row in group.iter_rows(named=True):
                away, wall = (-1, grid.upper_wall) if row["wall"] == "upper" else (1, 0)
                heights = row["size"] * y + (0 if from_wall else row["y_plus"])
                j = _indices(grid.y, (wall or 0) + away * heights)
                k = _indices(grid.z, (row["z_plus"] or 0) + row["size"] * z)
                _add(sums, field, j, k, _indices(grid.x, row["x_plus"] + row["size"] * x), away)
            update(done)
    samples = sums[..., -1]
    means = np.moveaxis(sums[..., :-1], -1, 0) / np.where(samples > 0, samples, np.nan)
    arrays = {**dict(zip("uvw", means, strict=False)), "samples": samples.astype(np.int64)}
    return xr.Dataset(
        {name: (("y", "z", "x"), array) for name, array in arrays.items()},
        {"y": y, "z": z, "x": x},
        {"structures": len(chosen), "scale_by": scale_by or "", "from_wall": int(from_wall)},
    )


def _look_up(cat: Catalog, selection: Any, most_snapshots: int | None) -> pl.DataFrame:
    """The catalog's own rows for the selected structures, each once."""
    rows = cat.sql(selection) if isinstance(selection, str) else selection
    rows = rows if isinstance(rows, pl.LazyFrame) else pl.DataFrame(rows).lazy()
    names = rows.collect_schema().names()
    needed = ["snapshot", "structure_id", *["family"] * (len(cat.current("structures")) > 1)]
    if not set(needed) <= set(names):
        raise EddycatError(
            f"A selection from this catalog needs the columns {needed}, not {names}."
        )
    family = pl.col("family").cast(pl.String) if "family" in names else pl.lit("q")
    keys = rows.select(pl.col("snapshot", "structure_id").cast(pl.Int32), family=family).collect()
    snapshots = sorted(keys["snapshot"].drop_nulls().unique())
    snapshots = spread(snapshots, most_snapshots or len(snapshots))
    query = """SELECT family, snapshot, structure_id, wall, COLUMNS('^d?[xyz](_max)?_plus$')
               FROM stored_structures WHERE run IN (SELECT run FROM runs WHERE current)
               AND snapshot IN (SELECT unnest(?::INTEGER[]))"""
    return cat.sql(query, [snapshots]).join(keys, keys.columns, "semi")


def _indices(axis: Axis, positions: Floats) -> Floats:
    """Fractional; NaN outside the grid."""
    if axis.period is not None:
        return (positions - axis.points[0]) / axis.widths[0] % len(axis)
    return np.interp(positions, axis.points, np.arange(len(axis)), np.nan, np.nan)


@numba.njit(cache=True, nogil=True)
def _add(sums: NDArray[Any], field: Field, js: Floats, ks: Floats, xs: Floats, away: int) -> None:
    """Add the field, interpolated linearly, and a count, wherever it is known."""
    components, ny, nz, nx = field.shape
    line = np.empty((components, nx))
    for a, j in enumerate(js):
        for b, k in enumerate(ks):
            if np.isnan(j + k):
                continue
            line[:] = 0
            for row, along_y in ((int(j), 1 - j % 1), (int(j) + 1, j % 1)):
                for column, along_z in ((int(k), 1 - k % 1), (int(k) + 1, k % 1)):
                    if along_y * along_z > 0:
                        for c in range(components):
                            weight, values = along_y * along_z, field[c, row % ny, column % nz]
                            for n in range(nx):
                                line[c, n] += weight * values[n]
            for d, i in enumerate(xs):
                if not np.isnan(i):
                    left, right, share = int(i) % nx, int(np.ceil(i)) % nx, i % 1
                    if not np.isnan(line[0, left] + line[0, right]):
                        for c in range(components):
                            value = (1 - share) * line[c, left] + share * line[c, right]
                            sums[a, b, d, c] += away * value if c == 1 else value
                        sums[a, b, d, components] += 1
