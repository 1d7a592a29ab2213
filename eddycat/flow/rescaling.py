"""(field - offset) × factor in place, in one pass where NumPy would make two."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def rescale(field: NDArray[Any], offset: NDArray[Any], factor: np.floating[Any]) -> None:
    """`field` is (y, z, x), and `offset` has one entry along each homogeneous axis."""
    for j in range(field.shape[0]):
        for k in range(field.shape[1]):
            line, offsets = field[j, k], offset[j, k % offset.shape[1]]
            if len(offsets) == 1:
                shared = offsets[0]
                for i in range(len(line)):
                    line[i] = (line[i] - shared) * factor
            else:
                for i in range(len(line)):
                    line[i] = (line[i] - offsets[i]) * factor
