"""The `ingest` job: snapshots in, Q events out."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import fetch
from eddycat.catalog.runs import Run
from eddycat.catalog.stored_series import save_series
from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.parsed import Parsed
from eddycat.flow.readers.options import Options, read_options
from eddycat.flow.readers.sources import find_files
from eddycat.flow.series import Series
from eddycat.ingest.arrays import as_file, is_in_memory
from eddycat.ingest.families import q_events
from eddycat.ingest.hole import Hole, choose_hole, parse_hole
from eddycat.ingest.overlap import update_overlap
from eddycat.ingest.plan import extended_series, new_series
from eddycat.ingest.segment import segment_snapshots
from eddycat.ingest.timeline import describe_breaks

_HOLE_IN_A_VOLUME = 1.75


def ingest(
    sources: Any,
    into: PathLike,
    *,
    hole: Hole | None = None,
    small_below: float | None = None,
    percolation: bool = False,
    rebuild: bool = False,
    keep_statistics: bool = False,
    **options: Unpack[Options],
) -> Catalog:
    """Find the Q events in snapshots, and store them in the catalog `into`.

    `sources` are files, folders or globs; or an xarray Dataset, a mapping of names to arrays, or
    one array. `options` give the scales (`re_tau`, `u_tau`, `nu`, `box`, `dt_plus`, `dt`) and say
    what the files do not, as in docs/formats.md. What is left out comes from the files or the
    catalog. Only snapshots that the catalog lacks are worked on, and every new file is checked
    before anything is stored.
    """
    given, said = read_options(**options)
    hole = parse_hole(hole)
    if small_below is not None and not 0 <= small_below < math.inf:
        raise EddycatError(f"--small-below must be zero or more, not {small_below}.")
    if rebuild and keep_statistics:
        raise EddycatError("Give --rebuild or --keep-statistics, not both.")
    root = Path(into).expanduser().resolve()
    before = Catalog(root).pinned() if folder.is_catalog(root) else None
    if before is None:
        folder.require_vacant(root)
    elif not before.current("series"):
        before = None
    described = said.over(before.series.domain.description) if before else said
    previous = before.current("structures").get("q") if before else None
    if previous is not None:
        hole = hole or previous.settings["hole"]
        small_below = previous.settings["small_below"] if small_below is None else small_below

    parsed = before.series.parsed if before else Parsed(root)
    with ExitStack() as until_stored:
        until_stored.enter_context(parsed.staging())
        if is_in_memory(sources):
            sources = until_stored.enter_context(as_file(sources, root))
        paths = find_files(sources, described)
        if before is None or rebuild:
            series_run, series = new_series(paths, given, described, root, parsed, replacing=before)
        else:
            series_run = before.series_run
            series = extended_series(
                series_run, before.series, paths, given, said, root, keep_statistics=keep_statistics
            )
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
        folder.create(root)
        parsed.publish()
        catalog = Catalog(root)
        save_series(catalog.store, series_run, series)

    settings = {"hole": hole, "small_below": None if small_below is None else float(small_below)}
    run = Run("structures", family.name, series_run.id, settings)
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
    if breaks := describe_breaks(series.snapshots):
        progress.note(
            f"By the files' names or times, the series is {breaks}. No prediction is made across "
            "a break; docs/ingest.md tells how files are put in order."
        )
    if not series.grid.wall_units:
        progress.note(f"With no wall scale, every `_plus` column is in {series.domain.units}.")
