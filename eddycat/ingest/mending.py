"""Taking a series's statistics again from its files, after the stored ones were lost."""

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.damage import is_whole, last_segmented
from eddycat.catalog.database import fetch
from eddycat.catalog.stored_series import (
    load_domain,
    load_snapshots,
    moments_name,
    moments_path,
    write_moments,
)
from eddycat.flow.parsed import Parsed
from eddycat.ingest.survey import survey


def mend_series(catalog: Catalog) -> bool:
    """Whether the current series is whole now. It cannot be if its list of snapshots has holes."""
    if is_whole(catalog):
        return True
    run, last = catalog.series_run, last_segmented(catalog)
    listed = load_snapshots(catalog.store, run)
    if list(listed) != list(range(max(len(listed), last + 1))):
        return False
    query = f"SELECT count(*) FROM stored_snapshots WHERE run = '{run.id}' AND revision = 1"
    (first,) = fetch(catalog.path, query)[0].values()
    for snapshots in (list(listed.values())[:first], list(listed.values())):
        path = moments_path(catalog.store, run, moments_name(snapshots))
        if snapshots and not path.exists():
            files, parsed = list(dict.fromkeys(s.path for s in snapshots)), Parsed(catalog.path)
            with parsed.staging():
                found, moments = survey(files, load_domain(run), catalog.path, parsed)
            if moments is None or [f.fingerprint for f in found] != [
                s.fingerprint for s in snapshots
            ]:
                return False
            write_moments(path, moments)
    return is_whole(catalog)
