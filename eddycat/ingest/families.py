"""A family of structures is a scalar field, a scale to measure it by, and sign classes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats, Grid
from eddycat.flow.statistics import Statistics

Classes = NDArray[np.uint8]
Slabs = Iterable[tuple[slice, list[Field]]]
Criterion = Callable[[int, slice, list[Field]], tuple[Field, Classes]]
"""From a snapshot's number, some rows of y and their fluctuations to a new array with the family's
field there, and the classes."""

# A criterion with a margin gets slabs of this many points, so that the margins are a small share.
_THICK_SLAB_POINTS = 2_000_000


class Intense(NamedTuple):
    rows: slice
    velocity: list[Field]
    intensity: Field
    """The field over its scale, which is zero on a wall and where the scale is."""
    classes: Classes


class Family:
    """A point is intense where field > H × scale. Intense neighbours of one class, from 1, join.

    `scale` is (y, z, x), with one entry along each homogeneous axis. The criterion is given a
    `margin` of rows on either side of a slab or, for None, the whole snapshot. `usual_hole` is
    where percolation looks first.
    """

    def __init__(
        self,
        name: str,
        criterion: Criterion,
        scale: Floats,
        grid: Grid,
        *,
        margin: int | None = 0,
        usual_hole: float = 1.0,
    ) -> None:
        self.name, self.grid, self.usual_hole = name, grid, usual_hole
        self._criterion, self._margin = criterion, margin
        never = (scale <= 0) | grid.on_wall[:, None, None]
        self._per_scale = (1 / np.where(never, np.inf, scale)).astype(np.float32)

    def intensities(self, snapshot: int, slabs: Slabs) -> Iterator[Intense]:
        for rows, given, velocity in with_margins(slabs, self.grid, self._margin):
            field, classes = self._intensity(snapshot, given, velocity)
            own = slice(rows.start - given.start, rows.stop - given.start)
            yield Intense(rows, [each[own] for each in velocity], field[own], classes[own])

    def unsigned(self) -> "Family":
        """The same intense points, all of one class."""

        def criterion(snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
            field, classes = self._intensity(snapshot, rows, velocity)
            return field, np.ones_like(classes)

        ones = np.ones((1, 1, 1))
        return Family(self.name, criterion, ones, self.grid, margin=self._margin)

    def _intensity(
        self, snapshot: int, rows: slice, velocity: list[Field]
    ) -> tuple[Field, Classes]:
        field, classes = self._criterion(snapshot, rows, velocity)
        field *= self._per_scale[rows]
        return field, classes


def with_margins(
    slabs: Slabs, grid: Grid, margin: int | None
) -> Iterator[tuple[slice, slice, list[Field]]]:
    """Consecutive rows, those with their margins, and the fluctuations of the latter."""
    if margin == 0:
        yield from ((rows, rows, velocity) for rows, velocity in slabs)
        return
    ny, nz, nx = grid.shape
    height = ny if margin is None else max(margin + 1, _THICK_SLAB_POINTS // (nz * nx))
    margin = margin or 0
    held: list[Field] = []  # the rows that are still needed, from `first` on
    first = start = 0
    for rows, velocity in slabs:
        held.append(np.array(velocity))
        while start < ny and rows.stop >= min(ny, start + height + margin):
            # The last rows get as many neighbours as a derivative at the edge takes.
            stop = ny if start + height + margin >= ny else start + height
            given = slice(first, min(ny, stop + margin))
            block = np.concatenate(held, axis=1) if len(held) > 1 else held[0]
            held = [block[:, stop - margin - first :].copy()]
            yield slice(start, stop), given, list(block[:, : given.stop - first])
            first, start = stop - margin, stop


class _QEvents(Family):
    """Its field is scaled as it is made, which saves `ingest` a pass."""

    def __init__(self, statistics: Statistics, grid: Grid) -> None:
        super().__init__("q", self._intensity, statistics.uv_scale, grid)

    def _intensity(
        self, snapshot: int, rows: slice, velocity: list[Field]
    ) -> tuple[Field, Classes]:
        uv, classes = np.empty_like(velocity[0]), np.empty(velocity[0].shape, np.uint8)
        _quadrants(velocity[0], velocity[1], self._per_scale[rows], uv, classes)
        return uv, classes


def q_events(statistics: Statistics, grid: Grid) -> Family:
    """|uv| > H u′v′, in four classes by the signs of u and v."""
    return _QEvents(statistics, grid)


@numba.njit(cache=True, nogil=True)
def _quadrants(u: Field, v: Field, per_scale: Field, uv: Field, classes: Classes) -> None:
    factors = np.empty(u.shape[2], np.float32)
    for j in range(u.shape[0]):
        for k in range(u.shape[1]):
            if k < per_scale.shape[1]:
                for i in range(len(factors)):
                    factors[i] = per_scale[j, k, min(i, per_scale.shape[2] - 1)]
            us, vs, products, signs = u[j, k], v[j, k], uv[j, k], classes[j, k]
            for i in range(len(us)):
                products[i] = abs(us[i] * vs[i]) * factors[i]
            for i in range(len(us)):
                signs[i] = np.uint8(1) + np.uint8(us[i] > 0) + np.uint8(2) * np.uint8(vs[i] > 0)
