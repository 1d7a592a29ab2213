"""Bringing a catalog's families other than Q events up to date."""

from collections.abc import Mapping

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.declaring import Table
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import SEGMENTATIONS, TRACKS
from eddycat.ingest.hole import Hole, choose_hole
from eddycat.ingest.recipes import BUILT_IN, Recipe, family_of
from eddycat.ingest.segment import store_family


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
    if hole is None and (before := previous.get(name)):
        # New statistics change what a user's function returns, and so its definition.
        rebuilt = before.parent != catalog.series_run.id and name not in BUILT_IN
        if rebuilt or before.settings["definition"] == recipe.definition:
            hole = before.settings["hole"]
    everything = range(len(series))
    threshold = choose_hole(
        hole or "auto", series, family, everything, small_below=small_below, sweep=sweep
    )
    settings = {"small_below": small_below, "definition": recipe.definition}
    store_family(catalog, catalog.series_run, series, family, threshold, settings)


def note_what_lags(catalog: Catalog, previous: Mapping[str, Run]) -> None:
    """Users' own families and tracks are not brought up to date by `ingest` alone."""
    current, store = catalog.current("structures"), catalog.store

    def covered(table: Table, run: Run | None) -> int:
        return len(store.contents(table, run.id)) if run else 0

    for name in sorted(previous.keys() - {*BUILT_IN, "shap"}):
        if covered(SEGMENTATIONS, current.get(name)) < len(catalog.series):
            progress.note(f"`{name}` lacks snapshots. Pass its function again, in `families`.")
    for name, run in catalog.current("tracks").items():
        if covered(TRACKS, run) < covered(SEGMENTATIONS, current[name]):
            progress.note(f"The tracks of `{name}` lack snapshots. Run `eddycat track` again.")
