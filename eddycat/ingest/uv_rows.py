"""Each class's part of one snapshot's uv profile."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.catalog.labels import Labels
from eddycat.catalog.schema import CLASSES
from eddycat.flow.grid import Floats, Grid
from eddycat.ingest.threshold import Stretches

_PARTS = (*CLASSES, "small", "background")


def uv_rows(
    stretches: Stretches, labels: Labels, columns: dict[str, Any], grid: Grid, areas: Floats
) -> dict[str, Any]:
    """The rows of the table `uv_rows`, from the valid area of each row of y."""
    part = np.where(columns["small"], len(CLASSES), columns["quadrant"] - 1)
    sums = np.zeros((len(grid.y), len(_PARTS)))
    for own, integrals in stretches.sums:
        start, owners = labels.start[own], labels.structure_id[own]
        _add(sums, start, owners, part, integrals, grid.z.widths, len(grid.x))
    sums[:, -1] = stretches.line_sums[:, 0].reshape(len(grid.y), -1) @ grid.z.widths - sums.sum(1)
    heights, folded = np.unique(grid.folded_heights, return_inverse=True)
    parts = zip(_PARTS, sums.T * grid.mirror, strict=True)
    uv = {f"uv_{name}": np.bincount(folded, row).astype(np.float32) for name, row in parts}
    return {"y_plus": heights, "area": np.bincount(folded, areas), **uv}


@numba.njit(cache=True, nogil=True)
def _add(
    sums: Floats,
    start: NDArray[np.int64],
    structure_id: NDArray[np.int32],
    part: NDArray[np.int8],
    stretch_sums: Floats,
    dz: Floats,
    nx: int,
) -> None:
    line = start[0] // nx if len(start) else 0
    j, k = divmod(line, len(dz))
    for stretch in range(len(start)):
        while start[stretch] >= (line + 1) * nx:
            line += 1
            j, k = (j, k + 1) if k + 1 < len(dz) else (j + 1, 0)
        sums[j, part[structure_id[stretch] - 1]] += dz[k] * stretch_sums[stretch, 2]
