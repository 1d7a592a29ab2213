"""A family of structures is a scalar field, a scale to measure it by, and sign classes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats, Grid
from eddycat.flow.statistics import Statistics

Classes = NDArray[np.uint8]
Criterion = Callable[[int, slice, list[Field]], tuple[Field, Classes]]
"""From a snapshot's number, some rows of y and their fluctuations to the field and classes there."""


@dataclass(frozen=True)
class Family:
    """A point is intense where field > H × scale. Intense neighbours of one class, from 1, join.

    `scale` is (y, z, x), with one entry along each homogeneous axis.
    """

    name: str
    criterion: Criterion
    scale: Floats

    def threshold(self, hole: float, grid: Grid) -> Field:
        """What the field must exceed: infinite on a wall, and where the scale is zero."""
        never = (self.scale <= 0) | grid.on_wall[:, None, None]
        return np.where(never, np.inf, hole * self.scale).astype(np.float32)


def q_events(statistics: Statistics) -> Family:
    """|uv| > H u′v′, in four classes by the signs of u and v."""

    def criterion(_snapshot: int, _rows: slice, velocity: list[Field]) -> tuple[Field, Classes]:
        u, v = velocity[:2]
        uv = u * v
        u_positive, v_positive = (u > 0).view(np.uint8), (v > 0).view(np.uint8)
        return np.abs(uv, out=uv), 1 + u_positive + 2 * v_positive

    return Family("q", criterion, statistics.uv_scale)
