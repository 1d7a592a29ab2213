"""Labels as they are stored: stretches of consecutive points along x."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Floats, Grid


class Labels(NamedTuple):
    """Stretches in ascending order of `start`, an index into the flattened (y, z, x) array.

    A stretch stays within one line of x, and does not cross the seam.
    """

    start: NDArray[np.int64]
    length: NDArray[np.int32]
    structure_id: NDArray[np.int32]
    sign_class: NDArray[np.uint8]

    def indices(self, shape: tuple[int, int, int]) -> tuple[NDArray[np.int64], ...]:
        """The y, z and x index of each stretch's first point."""
        _, nz, nx = shape
        line = self.start // nx  # several times faster than divmod or unravel_index
        j = line // nz
        return j, line - j * nz, self.start - line * nx

    def volumes(self, grid: Grid) -> Floats:
        """Of each stretch."""
        j, k, i = self.indices(grid.shape)
        return (
            (grid.x.faces[i + self.length] - grid.x.faces[i]) * grid.y.widths[j] * grid.z.widths[k]
        )

    def to_array(self, shape: tuple[int, int, int]) -> NDArray[np.int32]:
        """The structure_id of every point; 0 is the background."""
        edges = np.column_stack([self.start, self.start + self.length]).ravel()
        ids = np.zeros(len(edges) + 1, np.int32)
        ids[1::2] = self.structure_id
        return np.repeat(ids, np.diff(edges, prepend=0, append=math.prod(shape))).reshape(shape)
