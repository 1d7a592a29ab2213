"""A family of structures is a scalar field, a scale to measure it by, and sign classes."""

from collections.abc import Callable, Iterable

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

    def unsigned(self) -> "Family":
        """The same intense points, all of one class."""

        def criterion(snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
            field, classes = self.intensity(snapshot, rows, velocity)
            return field, np.ones_like(classes)

        return Family(self.name, criterion, np.ones((1, 1, 1)), self.grid, whole=self._whole)


class _QEvents(Family):
    """Its field is scaled as it is made, which saves `ingest` a pass."""

    def __init__(self, statistics: Statistics, grid: Grid) -> None:
        super().__init__("q", self.intensity, statistics.uv_scale, grid)

    def intensity(self, snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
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
