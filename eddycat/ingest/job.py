"""The `ingest` job: snapshots in, Q events out."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.catalog import Catalog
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
from eddycat.ingest.hole import Hole, choose_hole, parse_holes
from eddycat.ingest.other_families import find_family, note_what_lags
from eddycat.ingest.overlap import update_overlap
from eddycat.ingest.plan import extended_series, new_series
from eddycat.ingest.recipes import BUILT_IN, parse_families, recipe_for
from eddycat.ingest.segment import report_found, segment_snapshots
from eddycat.ingest.timeline import describe_breaks

_HOLE_IN_A_VOLUME = 1.75


def ingest(
    sources: Any,
    into: PathLike,
    *,
    families: Any = None,
    vortex: str | None = None,
    hole: Hole | str | Mapping[str, Hole] | None = None,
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

    `families` adds `streak`, `vortex` or functions of your own, as in docs/families.md.
    """
    given, said = read_options(**options)
    asked = parse_families(families)
    if vortex:
        asked.setdefault("vortex")
    holes = parse_holes(hole, asked)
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
    previous = before.current("structures") if before else {}
    if "q" in previous:
        holes["q"] = holes.get("q") or previous["q"].settings["hole"]
        small_below = previous["q"].settings["small_below"] if small_below is None else small_below
    small_below = None if small_below is None else float(small_below)
    # The built-in families that a catalog has are kept up to date with its Q events.
    others = dict.fromkeys(name for name in BUILT_IN if name in previous) | asked
    others.pop("q", None)
    if strangers := holes.keys() - {"q", *others}:
        raise EddycatError(
            f"--hole is given for `{min(strangers)}`, which is not among --families."
        )
    if vortex is None and "vortex" in previous:
        vortex = previous["vortex"].settings["definition"]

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
        recipes = {name: recipe_for(name, own, series, vortex) for name, own in others.items()}
        family = q_events(series.statistics, series.grid)
        everything = range(len(series))
        chosen, store_sweep = choose_hole(
            holes.get("q") or ("auto" if series.grid.is_plane else _HOLE_IN_A_VOLUME),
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

    settings = {"hole": chosen, "small_below": small_below}
    run = Run("structures", family.name, series_run.id, settings)
    with catalog.runs.running(series_run), catalog.runs.running(run):
        store_sweep(catalog, run)
        segmented = segment_snapshots(catalog, run, series, family, everything)
    report_found(catalog, run, segmented)
    for name, recipe in recipes.items():
        thresholds: dict[str, Any] = {"hole": holes.get(name), "small_below": small_below}
        find_family(catalog.pinned(), name, recipe, previous, sweep=percolation, **thresholds)
    update_overlap(catalog)
    note_what_lags(catalog, previous)
    _report(series)
    return catalog


def _report(series: Series) -> None:
    if breaks := describe_breaks(series.snapshots):
        progress.note(
            f"By the files' names or times, the series is {breaks}. No prediction is made across "
            "a break; docs/ingest.md tells how files are put in order."
        )
    if not series.grid.wall_units:
        progress.note(f"With no wall scale, every `_plus` column is in {series.domain.units}.")
