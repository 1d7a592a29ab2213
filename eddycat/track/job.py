"""The `track` job: stored labels in, links and tracks out."""

from collections.abc import Iterator, Sequence

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.database import fetch
from eddycat.catalog.jobs import run_job
from eddycat.catalog.kinds import TRACK_TABLES
from eddycat.catalog.labels import Labels
from eddycat.catalog.runs import Run, digest
from eddycat.catalog.schema import LINKS, SEGMENTATIONS, STRUCTURES
from eddycat.catalog.store import Rows
from eddycat.catalog.workers import hired
from eddycat.errors import EddycatError
from eddycat.files import PathLike
from eddycat.flow.carrying import Carrying
from eddycat.flow.grid import Floats
from eddycat.flow.sampling import spread
from eddycat.track.contacts import Carrier
from eddycat.track.links import LEAST_OVERLAP, link, persistence, volumes_of
from eddycat.track.lives import Lives

_LEAST_PERSISTENCE = 0.15
_SAMPLE_PAIRS = 8


def track(
    catalog: PathLike,
    *,
    family: str = "q",
    carry: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Catalog:
    """Link a family's structures from each snapshot to the next, and chain the links into tracks.

    Structures are first carried as `advection` carries a field, unless `carry` is off. Pairs that
    are already linked are not done again. `workers` or a Dask `scheduler` share out the linking.
    """
    cat = for_a_job(catalog)
    series, structures = cat.series, cat.family_run(family)
    segmented = cat.store.contents(SEGMENTATIONS, structures.id)
    in_time = [snapshot for snapshot in series.in_time() if snapshot in segmented]
    following = dict(series.pairs(in_time))
    if not following:
        raise EddycatError(
            f"No two snapshots with `{family}` structures are one time step apart in {cat.path}, "
            "so there is nothing to follow. Ingest consecutive snapshots."
        )
    in_time = _in_chains(in_time, following)
    carrying = Carrying.of(series) if carry else Carrying.by_rows(series, 0.0)
    carrier = Carrier(carrying, series.grid)

    last_read: dict[int, tuple[Labels, Floats]] = {}

    def read(snapshot: int) -> tuple[Labels, Floats]:
        """The later of one pair is mostly the earlier of the next."""
        if snapshot not in last_read:
            labels = cat.stretches(snapshot, structures)
            last_read.clear()
            last_read[snapshot] = labels, volumes_of(labels, series.grid)
        return last_read[snapshot]

    def links_from(snapshot: int) -> Sequence[Rows]:
        (now, before), (later, after) = read(snapshot), read(following[snapshot])
        rows = link(carrier.contacts(now, later), before, after)
        return [rows | {"next_snapshot": following[snapshot]}]

    sample = spread(list(following.items()), _SAMPLE_PAIRS)
    kept = persistence(carrier, [(read(now)[0], read(later)[0]) for now, later in sample])
    if kept < _LEAST_PERSISTENCE and not carry:
        progress.note("Left in place, structures meet hardly more than by chance: doubt the links.")
    elif kept < _LEAST_PERSISTENCE:
        raise EddycatError(
            f"The snapshots are too far apart in time to track `{family}` structures: beyond "
            f"chance, only {max(kept, 0):.0%} of their volume is found again in the next one. "
            "Nothing was written. Save snapshots more often, or check the time step."
        )
    settings = {"carry": bool(carry), "carrying": carrier.digest, "least_overlap": LEAST_OVERLAP}
    links = Run("links", family, structures.id, settings)
    # Another snapshot may join two tracks, so tracks are chained anew. That is quick.
    tracks = Run("tracks", family, links.id, {"snapshots": digest(in_time)})
    with hired(workers, scheduler), cat.runs.running(links), cat.runs.running(tracks):
        new = run_job(cat.store, links, [LINKS], following, links_from, title="Linking")
        chained = _chain(cat, links, Lives(carrier, series.scales.dt_plus), in_time, following)

        def steps_of(snapshot: int) -> Sequence[Rows]:
            """Snapshots are asked for in order, less those that are stored already."""
            return next(rows for reached, rows in chained if reached == snapshot)

        run_job(cat.store, tracks, TRACK_TABLES, in_time, steps_of, title="Chaining", alone=True)
    _report(cat, tracks, new)
    return open(catalog)


def _in_chains(snapshots: list[int], following: dict[int, int]) -> list[int]:
    """Each right before its successor, even where one that is off the time step lies between."""
    ordered, successors = [], set(following.values())
    for first in (snapshot for snapshot in snapshots if snapshot not in successors):
        ordered.append(first)
        while ordered[-1] in following:
            ordered.append(following[ordered[-1]])
    return ordered


def _chain(
    cat: Catalog, links: Run, lives: Lives, in_time: list[int], following: dict[int, int]
) -> Iterator[tuple[int, Sequence[Rows]]]:
    """From the very start, also when the job is resumed."""
    assert links.parent is not None
    for snapshot in in_time:
        leaving = cat.store.read(LINKS, links.id, snapshot) if snapshot in following else None
        yield (
            snapshot,
            lives.step(snapshot, cat.store.read(STRUCTURES, links.parent, snapshot), leaving),
        )


def _report(cat: Catalog, run: Run, new: int) -> None:
    (found,) = fetch(
        cat.path,
        f"""SELECT count(*) AS tracks, count(*) FILTER (NOT small) AS large
            FROM stored_tracks WHERE run = '{run.id}'""",
    )
    work = f"{progress.count(new, 'pair')} linked now" if new else "no link was missing"
    progress.note(
        f"{cat.path}: {progress.count(found['tracks'], 'track')} of `{run.name}` structures, of "
        f"which {found['large']:,} are not always small ({work})."
    )
