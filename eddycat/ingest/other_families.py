"""Bringing a catalog's families other than Q events up to date."""

from collections.abc import Mapping

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.runs import Run
from eddycat.ingest.hole import Hole, choose_hole
from eddycat.ingest.recipes import Recipe, family_of
from eddycat.ingest.segment import report_found, segment_snapshots


def find_family(
    catalog: Catalog,
    name: str,
    recipe: Recipe,
    previous: Mapping[str, Run],
    *,
    hole: Hole | None,
    small_below: float | None,
    sweep: bool,
) -> None:
    """With no `hole`, that of the `previous` run of the same definition stands, or else `auto`."""
    series, family = catalog.series, family_of(catalog, name, recipe)
    if (
        hole is None
        and name in previous
        and previous[name].settings["definition"] == recipe.definition
    ):
        hole = previous[name].settings["hole"]
    everything = range(len(series))
    chosen, store_sweep = choose_hole(
        hole or "auto", series, family, everything, small_below=small_below, sweep=sweep
    )
    settings = {"hole": chosen, "small_below": small_below, "definition": recipe.definition}
    run = Run("structures", name, catalog.series_run.id, settings)
    with catalog.runs.running(run):
        store_sweep(catalog, run)
        segmented = segment_snapshots(catalog, run, series, family, everything)
    report_found(catalog, run, segmented)
