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
from eddycat.catalog.kinds import SEGMENT_TABLES
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.errors import EddycatError
from eddycat.flow.grid import Field
from eddycat.flow.series import Series
from eddycat.ingest.families import Classes, Family, Slabs
from eddycat.ingest.hole import Threshold
from eddycat.ingest.label import label
from eddycat.ingest.measure import measure
from eddycat.ingest.threshold import find_stretches
from eddycat.ingest.uv_rows import uv_rows

_MOST_STRUCTURES = 50_000_000


class Segmented(NamedTuple):
    labels: Labels
    columns: dict[str, Any]
    uv_rows: dict[str, Any]
    volume: float
    """Of the points with a valid vector."""


def segment(
    slabs: Slabs,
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
        for rows, slab, intensity, classes in family.intensities(snapshot, slabs):
            if grid.may_be_masked:
                invalid[rows] = np.isnan(slab[0])
                unknown[rows] = invalid[rows] | np.isnan(intensity)
                for array in (intensity, *slab):
                    array[invalid[rows]] = 0
            yield intensity, classes, slab

    stretches = find_stretches(intensities(), hole, grid)
    labels = label(stretches, grid)
    if (found := labels.structure_id.max(initial=0)) > _MOST_STRUCTURES:
        raise EddycatError(
            f"Snapshot {snapshot} has {found:,} `{family.name}` structures, and the limit is "
            f"{_MOST_STRUCTURES:,}. That many are noise: raise --hole, or filter the field."
        )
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


def store_family(
    catalog: Catalog,
    parent: Run,
    series: Series,
    family: Family,
    threshold: Threshold,
    settings: dict[str, Any],
) -> None:
    """A run of structures over the whole series, with the sweep that chose its threshold."""
    run = Run("structures", family.name, parent.id, {"hole": threshold.hole, **settings})
    with catalog.runs.running(run):
        threshold.store_sweep(catalog, run)
        segmented = segment_snapshots(catalog, run, series, family, range(len(series)))
    _report(catalog, run, segmented)


def _report(catalog: Catalog, run: Run, segmented: int) -> None:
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
        series.slabs(snapshot),
        family,
        hole=run.settings["hole"],
        small_below=run.settings["small_below"],
        snapshot=snapshot,
    )
    found = {"structures": len(columns["structure_id"]), "volume_plus": volume}
    return labels._asdict(), {"family": family.name, **columns}, profile, found
