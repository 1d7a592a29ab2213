"""The loop that every job shares: plan the missing snapshots, work on each, publish."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa

from eddycat.catalog.declaring import Table
from eddycat.catalog.runs import Run, record_software
from eddycat.catalog.schema import TALLIES
from eddycat.catalog.store import Rows, Store, arrow_schema, as_arrow
from eddycat.catalog.workers import each

# Few large parts keep queries fast; many small ones lose little to a `kill -9`. A part is
# published when it is full, or holds ten seconds' work and a twentieth of the job's so far.
_PART_SNAPSHOTS = 60
_PART_BYTES = 64e6
_SECONDS_AT_RISK = 10.0
_SHARE_AT_RISK = 0.05


class Risk:
    """Tells when so much work is unsaved that it is time to save it."""

    def __init__(self) -> None:
        self._started = self._saved = time.monotonic()

    def is_high(self) -> bool:
        now = time.monotonic()
        return now - self._saved > max(_SECONDS_AT_RISK, _SHARE_AT_RISK * (now - self._started))

    def saved(self) -> None:
        self._saved = time.monotonic()


def missing(store: Store, run: Run, tables: Sequence[Table], snapshots: Iterable[int]) -> list[int]:
    """The snapshots that at least one of the run's tables lacks."""
    stored = [store.contents(table, run.id) for table in tables]
    return [snapshot for snapshot in snapshots if not all(snapshot in s for s in stored)]


def run_job(
    store: Store,
    run: Run,
    tables: Sequence[Table],
    snapshots: Iterable[int],
    work: Callable[[Any], Sequence[Rows]],
    *,
    title: str,
    load: Callable[[int], Any] | None = None,
    alone: bool = False,
) -> int:
    """Fill `tables` for the snapshots that they lack, and return how many those were.

    `work` returns one snapshot's rows for each table; it, `load` and `alone` are as for `each`.
    Whatever is finished when an error or Ctrl-C comes is kept.
    """
    todo = missing(store, run, tables, snapshots)
    if not todo:
        return 0
    record_software(store, run)
    pending: dict[int, list[pa.RecordBatch]] = {}
    risk, size = Risk(), 0

    def numbered(snapshot: int) -> tuple[int, Any]:
        return snapshot, load(snapshot) if load else snapshot

    def packed(given: Any) -> tuple[int, list[pa.Buffer]]:
        """Arrow's own format crosses between processes many times faster than a pickle."""
        snapshot, loaded = given if load else numbered(given)
        keys = {"run": run.id, "snapshot": snapshot}
        rows = zip(tables, work(loaded), strict=True)
        return snapshot, [as_arrow(table, {**keys, **own}).serialize() for table, own in rows]

    schemas = list(map(arrow_schema, tables))
    results = each(packed, todo, title=title, load=numbered if load else None, alone=alone)
    try:
        with closing(results):
            for snapshot, buffers in results:
                pending[snapshot] = list(map(pa.ipc.read_record_batch, buffers, schemas))
                size += sum(map(len, buffers))
                if len(pending) >= _PART_SNAPSHOTS or size >= _PART_BYTES or risk.is_high():
                    store.publish(tables, run.id, pending)
                    pending, size = {}, 0
                    risk.saved()
    finally:
        store.publish(tables, run.id, pending)
    held = len(store.contents(tables[-1], run.id))
    store.write(TALLIES, run.id, {"snapshots": held}, min(held, 999_999))
    return len(todo)
