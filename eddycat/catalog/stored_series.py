"""A series as a catalog stores it: a run, the `snapshots` and `statistics` tables, and moments.

The moments are `Statistics` whole, so that later snapshots can be merged in. Each file of them is
named after the fingerprints of the snapshots that it covers.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from eddycat.catalog.database import fetch
from eddycat.catalog.runs import Run, digest
from eddycat.catalog.schema import SNAPSHOTS, STATISTICS
from eddycat.catalog.store import Rows, Store
from eddycat.errors import DamagedError, EddycatError
from eddycat.files import creating
from eddycat.flow.domain import Domain
from eddycat.flow.parsed import Parsed
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.series import Series, Snapshot
from eddycat.flow.statistics import Statistics


def series_run(store: Store, series: Series, step: float) -> Run:
    """The run of a new series. `step` is one time step on the clock that its files go by."""
    settings = {
        **series.domain.to_json(),
        "step": step,
        "statistics": moments_name(series.snapshots),
        "frames": digest([(record.sequence, record.frame) for record in series.snapshots]),
    }
    # An earlier run that began alike may have grown since, and cannot shed its snapshots.
    runs = (Run("series", "flow", None, settings | {"edition": edition}) for edition in count(1))
    return next(run for run in runs if not _has_grown(store, run))


def save_series(store: Store, run: Run, series: Series) -> None:
    """Store what `run` lacks of `series`: added snapshots, and those that are now elsewhere."""
    while True:
        revision = store.next_number(SNAPSHOTS, run.id)
        before = load_snapshots(store, run)
        records = dict(enumerate(series.snapshots))
        if any(before[s].fingerprint != records[s].fingerprint for s in before.keys() & records):
            raise raced(store.root)
        if not (moments := moments_path(store, run, moments_name(series.snapshots))).exists():
            write_moments(moments, series.overall)
        if not store.parts(STATISTICS, run.id):
            store.write(STATISTICS, run.id, _statistics_rows(series))
        changed = {s: record for s, record in records.items() if record != before.get(s)}
        rows = {"revision": revision, **_snapshot_rows(store.root, changed)}
        if not changed or store.write(SNAPSHOTS, run.id, rows, revision):
            return


def raced(root: Path) -> EddycatError:
    return EddycatError(f"Another job added snapshots to {root} meanwhile. Run this again.")


def load_domain(run: Run) -> Domain:
    return Domain.from_json({each.name: run.settings[each.name] for each in fields(Domain)})


def load_series(store: Store, run: Run) -> Series:
    snapshots = list(load_snapshots(store, run).values())
    overall = moments_path(store, run, moments_name(snapshots))
    statistics = read_moments(moments_path(store, run, run.settings["statistics"]))
    if not overall.exists():
        raise DamagedError(overall, f"or else {store.root / SNAPSHOTS.name / run.id} lacks a part")
    return Series(
        load_domain(run), snapshots, statistics, read_moments(overall), Parsed(store.root)
    )


def load_snapshots(store: Store, run: Run) -> dict[int, Snapshot]:
    if not store.parts(SNAPSHOTS, run.id):
        return {}
    rows = fetch(
        store.root,
        f"""SELECT DISTINCT ON (snapshot) * FROM stored_snapshots
            WHERE run = '{run.id}' ORDER BY snapshot, revision DESC""",
    )
    return {
        row["snapshot"]: Snapshot(
            store.root / row["file"],
            row["place"],
            Stamp(row["bytes"], row["modified_ns"]),
            row["fingerprint"],
            *(row[name] for name in ("number", "time_plus", "sequence", "frame")),
        )
        for row in rows
    }


def write_moments(path: Path, statistics: Statistics) -> None:
    with suppress(FileExistsError), creating(path) as draft, draft.open("wb") as file:
        np.savez(file, **vars(statistics))


def read_moments(path: Path) -> Statistics:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return Statistics(**arrays)
    except (FileNotFoundError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise DamagedError(path) from error


def _has_grown(store: Store, run: Run) -> bool:
    first = moments_path(store, run, run.settings["statistics"])
    return any(path != first for path in first.parent.glob("*.npz"))


def moments_name(snapshots: Sequence[Snapshot]) -> str:
    return digest([record.fingerprint for record in snapshots])


def moments_path(store: Store, run: Run, name: str) -> Path:
    return store.root / "moments" / run.id / f"{name}.npz"


def _snapshot_rows(root: Path, snapshots: dict[int, Snapshot]) -> Rows:
    records = snapshots.values()
    return {
        "snapshot": list(snapshots),
        # With "./" in front, no file's name can pass for a formula in a spreadsheet.
        "file": [
            f"./{r.path.relative_to(root)}" if r.path.is_relative_to(root) else str(r.path)
            for r in records
        ],
        "place": [record.place for record in records],
        "number": [record.number for record in records],
        "time_plus": [record.time_plus for record in records],
        "sequence": [record.sequence for record in records],
        "frame": [record.frame for record in records],
        "bytes": [record.stamp.bytes for record in records],
        "modified_ns": [record.stamp.modified_ns for record in records],
        "fingerprint": [record.fingerprint for record in records],
    }


def _statistics_rows(series: Series) -> Rows:
    statistics = series.statistics
    points = [
        axis.points if size > 1 else [np.nan]
        for axis, size in zip(series.grid.axes, statistics.uv.shape, strict=True)
    ]
    places = np.meshgrid(*points, indexing="ij")
    rows: dict[str, Any] = {f"{a}_plus": p.ravel() for a, p in zip("yzx", places, strict=True)}
    by_row = {"wall_distance_plus": series.grid.folded_heights, "mirror": series.grid.mirror}
    rows |= {name: values.repeat(statistics.uv[0].size) for name, values in by_row.items()}
    samples = np.broadcast_to(statistics.samples, statistics.uv.shape)
    moments = {"uv_plus": statistics.uv}
    for name, mean, rms in zip("uvw", series.mean_flow, statistics.rms, strict=False):
        moments |= {f"{name}_mean_plus": mean, f"{name}_rms_plus": rms}
    rows |= {name: np.where(samples, values, np.nan).ravel() for name, values in moments.items()}
    return {"w_mean_plus": None, "w_rms_plus": None, **rows, "samples": samples.ravel()}
