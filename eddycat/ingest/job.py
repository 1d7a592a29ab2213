"""The `ingest` job: snapshots in, Q events out."""

import math
from collections.abc import Iterable
from pathlib import Path

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import fetch
from eddycat.catalog.runs import Run
from eddycat.catalog.stored_series import save_series
from eddycat.errors import EddycatError
from eddycat.flow.scales import Scales
from eddycat.flow.series import Series
from eddycat.flow.sources import PathLike, find_files
from eddycat.ingest.families import q_events
from eddycat.ingest.hole import Hole, choose_hole, parse_hole
from eddycat.ingest.overlap import update_overlap
from eddycat.ingest.plan import extended_series, new_series
from eddycat.ingest.segment import segment_snapshots

_HOLE_IN_A_VOLUME = 1.75


def ingest(
    sources: PathLike | Iterable[PathLike],
    into: PathLike,
    *,
    re_tau: float | None = None,
    u_tau: float | None = None,
    nu: float | None = None,
    box: tuple[float, float] | None = None,
    dt_plus: float | None = None,
    dt: float | None = None,
    hole: Hole | None = None,
    small_below: float | None = None,
    percolation: bool = False,
    rebuild: bool = False,
    keep_statistics: bool = False,
) -> Catalog:
    """Find the Q events in files, folders or globs, and store them in the catalog `into`.

    `box` is (Lx, Lz) in half-heights; `u_tau`, `nu` and `dt` are in the data's units. What is left
    out comes from the files or the catalog. Only snapshots that the catalog lacks are worked on,
    and every new file is checked before anything is stored.
    """
    given = Scales(re_tau, u_tau, nu, box, dt_plus, dt)
    hole = parse_hole(hole)
    if small_below is not None and not 0 <= small_below < math.inf:
        raise EddycatError(f"--small-below must be zero or more, not {small_below}.")
    if rebuild and keep_statistics:
        raise EddycatError("Give --rebuild or --keep-statistics, not both.")
    paths = find_files(sources)
    root = Path(into).expanduser().resolve()
    before = Catalog(root).pinned() if folder.is_catalog(root) else None
    if before is None:
        folder.require_vacant(root)

    previous = before.current("structures").get("q") if before else None
    if before is None or not before.current("series"):
        series_run, series = new_series(paths, given, root)
    elif rebuild:
        series_run, series = new_series(paths, given, root, replacing=before)
    else:
        series_run = before.series_run
        series = extended_series(
            series_run, before.series, paths, given, root, keep_statistics=keep_statistics
        )
    if previous is not None:
        hole = hole or previous.settings["hole"]
        small_below = previous.settings["small_below"] if small_below is None else small_below

    family = q_events(series.statistics, series.grid)
    everything = range(len(series))
    hole, store_sweep = choose_hole(
        hole or ("auto" if series.grid.is_plane else _HOLE_IN_A_VOLUME),
        series,
        family,
        everything,
        small_below=small_below,
        sweep=percolation,
    )
    settings = {"hole": hole, "small_below": None if small_below is None else float(small_below)}
    run = Run("structures", family.name, series_run.id, settings)

    folder.create(root)
    catalog = Catalog(root)
    save_series(catalog.store, series_run, series)
    with catalog.runs.running(series_run), catalog.runs.running(run):
        store_sweep(catalog, run)
        segmented = segment_snapshots(catalog, run, series, family, everything)
    update_overlap(catalog)
    _report(catalog, run, series, segmented)
    return catalog


def _report(catalog: Catalog, run: Run, series: Series, segmented: int) -> None:
    query = f"SELECT sum(structures) AS found FROM stored_segmentations WHERE run = '{run.id}'"
    found = progress.count(fetch(catalog.path, query)[0]["found"], "Q event")
    work = f"{segmented:,} segmented now" if segmented else "nothing was missing"
    progress.note(
        f"{catalog.path}: {found} at H = {run.settings['hole']:.3g} "
        f"in {progress.count(len(series), 'snapshot')} ({work})."
    )
    if breaks := len(series) - 1 - len(series.pairs(range(len(series)))):
        progress.note(
            f"The files' names or times leave {progress.count(breaks, 'gap')} in the series. "
            "No prediction is made across a gap; docs/ingest.md tells how files are put in order."
        )
    if not series.grid.wall_units:
        progress.note("With no wall scale, every `_plus` column is in the data's own units.")
