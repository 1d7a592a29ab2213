"""One family's structures, snapshot by snapshot, into the catalog."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.jobs import run_job
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import LABELS, SEGMENTATIONS, STRUCTURES
from eddycat.catalog.store import Rows
from eddycat.flow.grid import Field
from eddycat.flow.series import Series
from eddycat.ingest.families import Family
from eddycat.ingest.label import label
from eddycat.ingest.measure import measure
from eddycat.ingest.threshold import find_stretches

# In this order a structure is never seen without its labels.
SEGMENT_TABLES = (LABELS, STRUCTURES, SEGMENTATIONS)


def segment(
    slabs: Iterable[tuple[slice, list[Field]]],
    family: Family,
    *,
    hole: float,
    small_below: float | None = None,
    snapshot: int = 0,
) -> tuple[Labels, dict[str, Any]]:
    """The labels and the measured columns of one snapshot, given as slabs of fluctuations."""
    grid = family.grid
    intensities = ((*family.intensity(snapshot, rows, slab), slab) for rows, slab in slabs)
    stretches = find_stretches(intensities, hole, grid)
    labels = label(stretches, grid)
    return labels, measure(stretches, labels, grid, small_below=small_below)


def segment_snapshots(
    catalog: Catalog, run: Run, series: Series, family: Family, snapshots: Iterable[int]
) -> int:
    """Store the structures of those snapshots that `run` lacks, and return how many it lacked."""
    work = partial(_rows, run, series, family)
    return run_job(catalog.store, run, SEGMENT_TABLES, snapshots, work, title="Segmenting")


def _rows(run: Run, series: Series, family: Family, snapshot: int) -> Sequence[Rows]:
    labels, columns = segment(
        series.slabs(snapshot),
        family,
        hole=run.settings["hole"],
        small_below=run.settings["small_below"],
        snapshot=snapshot,
    )
    found = {"structures": len(columns["structure_id"])}
    return labels._asdict(), {"family": family.name, **columns}, found
