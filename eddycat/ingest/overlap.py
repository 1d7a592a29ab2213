"""The volume that two families share, from their stored labels."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.jobs import run_job
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import LABELS, OVERLAP
from eddycat.catalog.store import Rows
from eddycat.flow.grid import Floats, Grid

_POINTS_AT_ONCE = 10_000_000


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
    ny, nz, nx = grid.shape
    height = max(1, _POINTS_AT_ONCE // (nz * nx))
    edges = np.arange(0, ny + height, height) * nz * nx

    def slabs(labels: Labels) -> Iterator[Labels]:
        for first, end in pairwise(np.searchsorted(labels.start, edges)):
            yield Labels._make(column[first:end] for column in labels)

    in_a, in_b, both = np.sum(list(map(partial(_shared, grid), slabs(a), slabs(b))), axis=0)
    return in_a, in_b, both


def _shared(grid: Grid, a: Labels, b: Labels) -> tuple[Floats, Floats, Floats]:
    """The ends of all stretches cut the grid into pieces, each wholly in or out of each family."""
    cuts = np.concatenate([a.start, a.start + a.length, b.start, b.start + b.length])
    change = np.repeat([1, -1, 2, -2], [len(a.start)] * 2 + [len(b.start)] * 2)
    order = np.argsort(cuts, kind="stable")
    cuts, inside = cuts[order], np.cumsum(change[order])[:-1]
    filled = (inside > 0) & (np.diff(cuts) > 0)
    pieces = Labels(cuts[:-1][filled], np.diff(cuts)[filled], inside[filled], inside[filled])
    j, volume = pieces.indices(grid.shape)[0], pieces.volumes(grid)
    only_a, only_b, both = (
        np.bincount(j, volume * (inside[filled] == state), len(grid.y)).astype(np.float64)
        for state in (1, 2, 3)
    )
    return only_a + both, only_b + both, both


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
