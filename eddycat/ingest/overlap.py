"""The volume that two families share, from their stored labels."""

from functools import partial
from itertools import combinations

import numba
import numpy as np

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.jobs import run_job
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import LABELS, OVERLAP
from eddycat.catalog.store import Rows
from eddycat.flow.grid import Floats, Grid
from eddycat.ingest.extent import Indices


def update_overlap(catalog: Catalog) -> None:
    """Count every pair of current families, on the snapshots that both have."""
    catalog = Catalog(catalog.path).pinned()
    families = sorted(catalog.current("structures").items())
    for (name_a, a), (name_b, b) in combinations(families, 2):
        run = Run("overlap", name_b, a.id, {"family_a": name_a, "family_b": name_b, "run_b": b.id})
        stored_a, stored_b = (catalog.store.contents(LABELS, each.id).keys() for each in (a, b))
        work = partial(_rows, catalog, name_a, name_b)
        with catalog.runs.running(run):
            run_job(
                catalog.store, run, [OVERLAP], sorted(stored_a & stored_b), work, title="Overlap"
            )


def shared_volumes(a: Labels, b: Labels, grid: Grid) -> tuple[Floats, Floats, Floats]:
    """For each row of y, the volume in `a`, in `b` and in both."""
    ends = [(labels.start, labels.start + labels.length) for labels in (a, b)]
    in_a, in_b, both = (
        _areas(*ends[i], *ends[j], grid.x.faces, grid.z.widths, len(grid.y)) * grid.y.widths
        for i, j in ((0, 0), (1, 1), (0, 1))
    )
    return in_a, in_b, both


@numba.njit(cache=True, nogil=True)
def _areas(
    start: Indices,
    stop: Indices,
    others: Indices,
    ends: Indices,
    faces: Floats,
    dz: Floats,
    ny: int,
) -> Floats:
    """For each row of y, the area in which two ordered lists of stretches meet."""
    areas, nx = np.zeros(ny), len(faces) - 1
    a = b = 0
    while a < len(start) and b < len(others):
        first, end = max(start[a], others[b]), min(stop[a], ends[b])
        if first < end:
            line, i = divmod(first, nx)
            j, k = divmod(line, len(dz))
            areas[j] += dz[k] * (faces[i + end - first] - faces[i])
        a, b = a + (stop[a] == end), b + (ends[b] == end)
    return areas


def _rows(catalog: Catalog, family_a: str, family_b: str, snapshot: int) -> list[Rows]:
    grid, valid_share = catalog.series.grid, catalog.series.valid_share
    a, b, both = shared_volumes(
        catalog.stretches(snapshot, family_a), catalog.stretches(snapshot, family_b), grid
    )
    return [
        {
            "row": np.arange(len(grid.y), dtype=np.int32),
            "y_plus": grid.folded_heights,
            "volume": (grid.weights * valid_share).mean((1, 2)) * grid.volume / len(grid.y),
            "volume_a": a,
            "volume_b": b,
            "volume_both": both,
        }
    ]
