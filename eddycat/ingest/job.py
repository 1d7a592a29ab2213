"""The `ingest` job: snapshots in, Q events out."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.runs import Run
from eddycat.catalog.stored_series import load_domain, raced, save_series
from eddycat.catalog.workers import hired
from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.parsed import Parsed
from eddycat.flow.readers.options import Options, read_options
from eddycat.flow.readers.sources import find_files
from eddycat.flow.series import Series
from eddycat.ingest.arrays import as_file, is_in_memory
from eddycat.ingest.extending import extended_series
from eddycat.ingest.families import q_events
from eddycat.ingest.hole import Hole, choose_hole
from eddycat.ingest.mending import mend_series
from eddycat.ingest.other_families import find_family, note_what_lags
from eddycat.ingest.overlap import update_overlap
from eddycat.ingest.plan import new_series
from eddycat.ingest.recipes import recipe_for
from eddycat.ingest.request import Request
from eddycat.ingest.segment import store_family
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
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[Options],
) -> Catalog:
    """Find the Q events in snapshots, and store them in the catalog `into`.

    `sources` are files, folders or globs; or an xarray Dataset, a mapping of names to arrays, or
    one array. `options` give the scales (`re_tau`, `u_tau`, `nu`, `box`, `dt_plus`, `dt`) and say
    what the files do not, as in docs/formats.md. What is left out comes from the files or the
    catalog. Only snapshots that the catalog lacks are worked on, and every new file is checked
    before anything is stored.

    `families` adds `streak`, `vortex` or functions of your own, as in docs/families.md.
    `workers` shares the snapshots among so many processes, and `scheduler` among a Dask cluster's.
    """
    given, said = read_options(**options)
    if rebuild and keep_statistics:
        raise EddycatError("Give --rebuild or --keep-statistics, not both.")
    root = Path(into).expanduser().resolve()
    before = _existing(root)
    old_run = before.series_run if before else None
    described = said.over(load_domain(old_run).description) if old_run else said
    previous = before.current("structures") if before else {}
    wanted = Request.of(families, vortex, hole, small_below, previous)

    with hired(workers, scheduler):
        is_lost = before is not None and not rebuild and not mend_series(before)
        anew = rebuild or is_lost
        parsed = before.series.parsed if before and not anew else Parsed(root)
        with ExitStack() as until_stored:
            until_stored.enter_context(parsed.staging())
            if is_in_memory(sources):
                sources = until_stored.enter_context(as_file(sources, root))
            paths = find_files(sources, described)
            if before is None or anew:
                series_run, series = new_series(paths, given, described, root, parsed, old_run)
                if is_lost:
                    _require_the_same(series_run, old_run, root)
            else:
                series_run = before.series_run
                series = extended_series(
                    before, paths, given, said, keep_statistics=keep_statistics
                )
            recipes = {
                name: recipe_for(name, own, series, wanted.vortex)
                for name, own in wanted.others.items()
            }
            family = q_events(series.statistics, series.grid)
            q_hole = wanted.holes.get("q") or (
                "auto" if series.grid.is_plane else _HOLE_IN_A_VOLUME
            )
            sizes: dict[str, Any] = {"small_below": wanted.small_below, "sweep": percolation}
            threshold = choose_hole(q_hole, series, family, range(len(series)), **sizes)
            folder.create(root)
            parsed.publish()
            catalog = Catalog(root)
            save_series(catalog.store, series_run, series)

        with catalog.runs.running(series_run):
            if old_run is None:
                _require_no_rival(catalog, series_run)
            settings = {"small_below": wanted.small_below}
            store_family(catalog, series_run, series, family, threshold, settings)
        for name, recipe in recipes.items():
            find_family(
                catalog.pinned(), name, recipe, previous, hole=wanted.holes.get(name), **sizes
            )
        update_overlap(catalog)
    note_what_lags(catalog, previous)
    _report(series)
    return catalog


def _require_the_same(run: Run, lost: Run | None, root: Path) -> None:
    if lost and run.id != lost.id:
        raise EddycatError(
            f"{root} has lost its record of which snapshots it holds.\nNothing was written. Repeat "
            "the command that made it, if no files were added since. Or name all the files and "
            "add --rebuild, then train and explain again."
        )


def _require_no_rival(catalog: Catalog, run: Run) -> None:
    """Of two jobs that begin a catalog from different files, one would hide the other's."""
    if any(each.kind == "series" and each.id != run.id for each in catalog.runs.all()):
        catalog.runs.append(run, "pruned")
        raise raced(catalog.path)


def _existing(root: Path) -> Catalog | None:
    """The catalog that is added to, if it has a series."""
    folder.require_vacant(root)
    if not folder.is_catalog(root):
        return None
    catalog = for_a_job(root)
    return catalog if catalog.current("series") else None


def _report(series: Series) -> None:
    if breaks := describe_breaks(series.snapshots):
        progress.note(
            f"By the files' names or times, the series is {breaks}. No prediction is made across "
            "a break; docs/ingest.md tells how files are put in order."
        )
    if not series.grid.wall_units:
        progress.note(f"With no wall scale, every `_plus` column is in {series.domain.units}.")
