"""A family of structures is a scalar field, a scale to measure it by, and sign classes."""

import copy
from collections.abc import Callable, Iterable
from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats, Grid
from eddycat.flow.series import Series
from eddycat.flow.statistics import Statistics

Classes = NDArray[np.uint8]
Criterion = Callable[[int, slice, list[Field]], tuple[Field, Classes]]
"""From a snapshot's number, some rows of y and their fluctuations to a new array with the family's
field there, and the classes."""


class Family:
    """A point is intense where field > H × scale. Intense neighbours of one class, from 1, join.

    `scale` is (y, z, x), with one entry along each homogeneous axis. A criterion that needs
    neighbours in y asks for the `whole` snapshot. `usual_hole` is where percolation looks first.
    """

    def __init__(
        self,
        name: str,
        criterion: Criterion,
        scale: Floats,
        grid: Grid,
        *,
        whole: bool = False,
        usual_hole: float = 1.0,
    ) -> None:
        self.name, self.grid, self.usual_hole = name, grid, usual_hole
        self._whole = whole
        self._criterion = criterion
        never = (scale <= 0) | grid.on_wall[:, None, None]
        self._per_scale = (1 / np.where(never, np.inf, scale)).astype(np.float32)

    def slabs(self, series: Series, snapshot: int) -> Iterable[tuple[slice, list[Field]]]:
        if self._whole:
            return [(slice(0, len(self.grid.y)), list(series.fluctuations(snapshot)))]
        return series.slabs(snapshot)

    def intensity(self, snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
        """The field over its scale, which is zero on a wall and where the scale is; the classes."""
        field, classes = self._criterion(snapshot, rows, velocity)
        field *= self._per_scale[rows]
        return field, classes

    def unsigned(self) -> Self:
        """The same intense points, all of one class."""

        def criterion(snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
            field, classes = self._criterion(snapshot, rows, velocity)
            return field, np.ones_like(classes)

        twin = copy.copy(self)
        twin._criterion = criterion
        return twin


def q_events(statistics: Statistics, grid: Grid) -> Family:
    """|uv| > H u′v′, in four classes by the signs of u and v."""

    def criterion(_snapshot: int, _rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
        uv, classes = _quadrants(velocity[0].ravel(), velocity[1].ravel())
        return uv.reshape(velocity[0].shape), classes.reshape(velocity[0].shape)

    return Family("q", criterion, statistics.uv_scale, grid)


@numba.njit(cache=True, nogil=True)
def _quadrants(u: Field, v: Field) -> tuple[Field, Classes]:
    uv, classes = np.empty_like(u), np.empty(len(u), np.uint8)
    for i in range(len(u)):
        uv[i] = abs(u[i] * v[i])
        classes[i] = 1 + (u[i] > 0) + 2 * (v[i] > 0)
    return uv, classes
