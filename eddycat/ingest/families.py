"""A family of structures is a scalar field, a scale to measure it by, and sign classes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats, Grid
from eddycat.flow.statistics import Statistics

Classes = NDArray[np.uint8]
Criterion = Callable[[int, slice, list[Field]], tuple[Field, Classes]]
"""From a snapshot's number, some rows of y and their fluctuations to a new array with the family's
field there, and the classes."""


class Family:
    """A point is intense where field > H × scale. Intense neighbours of one class, from 1, join.

    `scale` is (y, z, x), with one entry along each homogeneous axis.
    """

    def __init__(self, name: str, criterion: Criterion, scale: Floats, grid: Grid) -> None:
        self.name, self.grid = name, grid
        self._criterion = criterion
        never = (scale <= 0) | grid.on_wall[:, None, None]
        self._per_scale = (1 / np.where(never, np.inf, scale)).astype(np.float32)

    def intensity(self, snapshot: int, rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
        """The field over its scale, which is zero on a wall and where the scale is; the classes."""
        field, classes = self._criterion(snapshot, rows, velocity)
        field *= self._per_scale[rows]
        return field, classes


def q_events(statistics: Statistics, grid: Grid) -> Family:
    """|uv| > H u′v′, in four classes by the signs of u and v."""

    def criterion(_snapshot: int, _rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
        u, v = velocity[:2]
        uv = u * v
        u_positive, v_positive = (u > 0).view(np.uint8), (v > 0).view(np.uint8)
        return np.abs(uv, out=uv), 1 + u_positive + 2 * v_positive

    return Family("q", criterion, statistics.uv_scale, grid)
