"""One family's structures, snapshot by snapshot, into the catalog."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import fetch
from eddycat.catalog.jobs import run_job
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import LABELS, SEGMENTATIONS, STRUCTURES, UV_ROWS
from eddycat.catalog.store import Rows
from eddycat.flow.grid import Field
from eddycat.flow.series import Series
from eddycat.ingest.families import Classes, Family
from eddycat.ingest.label import label
from eddycat.ingest.measure import measure
from eddycat.ingest.threshold import find_stretches
from eddycat.ingest.uv_rows import uv_rows

# In this order a structure is never seen without its labels.
SEGMENT_TABLES = (LABELS, STRUCTURES, UV_ROWS, SEGMENTATIONS)


class Segmented(NamedTuple):
    labels: Labels
    columns: dict[str, Any]
    uv_rows: dict[str, Any]
    volume: float
    """Of the points with a valid vector."""


def segment(
    slabs: Iterable[tuple[slice, list[Field]]],
    family: Family,
    *,
    hole: float,
    small_below: float | None = None,
    snapshot: int = 0,
) -> Segmented:
    """One snapshot's structures, from slabs of its fluctuations, which are NaN where invalid."""
    grid = family.grid
    # A criterion that takes derivatives is unknown beside an invalid vector too.
    invalid, unknown = np.zeros((2, *grid.shape) if grid.may_be_masked else (2, 0), np.bool_)

    def intensities() -> Iterator[tuple[Field, Classes, list[Field]]]:
        for rows, slab in slabs:
            intensity, classes = family.intensity(snapshot, rows, slab)
            if grid.may_be_masked:
                invalid[rows] = np.isnan(slab[0])
                unknown[rows] = invalid[rows] | np.isnan(intensity)
                for array in (intensity, *slab):
                    array[invalid[rows]] = 0
            yield intensity, classes, slab

    stretches = find_stretches(intensities(), hole, grid)
    labels = label(stretches, grid)
    columns = measure(stretches, labels, grid, small_below=small_below)
    areas = np.full(len(grid.y), grid.z.length * grid.x.length)
    if invalid.any():
        areas = (~invalid @ grid.x.widths) @ grid.z.widths
        at_mask = labels.to_array(grid.shape)[_beside(unknown)]
        columns["truncated"][at_mask[at_mask > 0] - 1] = True
    profile = uv_rows(stretches, labels, columns, grid, areas)
    return Segmented(labels, columns, profile, float(areas @ grid.y.widths))


def _beside(points: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Those that share a face with any of the points."""
    near = np.zeros_like(points)
    for axis in range(3):
        given, found = points.swapaxes(0, axis), near.swapaxes(0, axis)
        found[1:] |= given[:-1]
        found[:-1] |= given[1:]
    return near


def segment_snapshots(
    catalog: Catalog, run: Run, series: Series, family: Family, snapshots: Iterable[int]
) -> int:
    """Store the structures of those snapshots that `run` lacks, and return how many it lacked."""
    work = partial(_rows, run, series, family)
    return run_job(catalog.store, run, SEGMENT_TABLES, snapshots, work, title="Segmenting")


def report_found(catalog: Catalog, run: Run, segmented: int) -> None:
    (stored,) = fetch(
        catalog.path,
        f"""SELECT sum(structures) AS found, count(*) AS snapshots
            FROM stored_segmentations WHERE run = '{run.id}'""",
    )
    found = progress.count(
        stored["found"], "Q event" if run.name == "q" else f"`{run.name}` structure"
    )
    work = f"{segmented:,} segmented now" if segmented else "nothing was missing"
    progress.note(
        f"{catalog.path}: {found} at H = {run.settings['hole']:.3g} "
        f"in {progress.count(stored['snapshots'], 'snapshot')} ({work})."
    )


def _rows(run: Run, series: Series, family: Family, snapshot: int) -> Sequence[Rows]:
    labels, columns, profile, volume = segment(
        family.slabs(series, snapshot),
        family,
        hole=run.settings["hole"],
        small_below=run.settings["small_below"],
        snapshot=snapshot,
    )
    found = {"structures": len(columns["structure_id"]), "volume_plus": volume}
    return labels._asdict(), {"family": family.name, **columns}, profile, found
