"""A family's structures at many thresholds, for little more than the price of one.

A point's level is the number of thresholds that it exceeds. Each line of x is cut into hills, over
which the level rises and then falls, so that what is left of a hill at any threshold is connected.
Two hills are joined up to the highest level at which they touch. Going down through the levels,
hills then only grow and merge, which one union-find follows (as in Newman and Ziff, 2001).
"""

from collections.abc import Iterable

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats, Grid
from eddycat.ingest.families import Classes, Family
from eddycat.ingest.label import find_root
from eddycat.ingest.measure import smallness

Levels = NDArray[np.uint8]
Hills = NDArray[np.int32]


def percolate(
    slabs: Iterable[tuple[slice, list[Field]]],
    family: Family,
    grid: Grid,
    holes: Floats,
    *,
    small_below: float | None = None,
    snapshot: int = 0,
) -> Floats:
    """For each of the ascending `holes`: how many structures are not small, the volume of the
    largest, and the volume of all. The result is (3, hole)."""
    thresholds = np.stack([family.threshold(hole, grid) for hole in holes])
    levels, classes = np.zeros(grid.shape, np.uint8), np.empty(grid.shape, np.uint8)
    for rows, velocity in slabs:
        field, classes[rows] = family.criterion(snapshot, rows, velocity)
        for threshold in thresholds[:, rows]:
            levels[rows] += (field > threshold).view(np.uint8)
    raise NotImplementedError
