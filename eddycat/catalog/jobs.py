"""The loop that every job shares: plan the missing snapshots, work on each, publish."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from eddycat import progress
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import Table
from eddycat.catalog.store import Rows, Store

Key = TypeVar("Key")
Loaded = TypeVar("Loaded")

# Few large parts keep queries fast; many small ones lose little to a `kill -9`. A part is
# published when it is full, or holds ten seconds' work and a twentieth of the job's so far.
_PART_SNAPSHOTS = 60
_PART_BYTES = 64e6
_SECONDS_AT_RISK = 10.0
_SHARE_AT_RISK = 0.05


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
) -> int:
    """Fill `tables` for the snapshots that they lack, and return how many those were.

    `work` returns one snapshot's rows for each table. It is given the snapshot's number or, with
    `load`, what that read for it while the one before was worked on. Tables are published in
    order. Whatever is finished when an error or Ctrl-C comes is kept.
    """
    todo = missing(store, run, tables, snapshots)
    if not todo:
        return 0
    pending: dict[int, Sequence[Rows]] = {}

    def publish() -> None:
        for i, table in enumerate(tables):
            store.publish(table, run.id, {snapshot: rows[i] for snapshot, rows in pending.items()})
        pending.clear()

    started = published = time.monotonic()
    try:
        with progress.bar(title, len(todo)) as update:
            inputs = read_ahead(load, todo) if load else todo
            for done, (snapshot, loaded) in enumerate(zip(todo, inputs, strict=True), 1):
                pending[snapshot] = work(loaded)
                update(done, f"{done} of {len(todo)}")
                now = time.monotonic()
                at_risk = max(_SECONDS_AT_RISK, _SHARE_AT_RISK * (now - started))
                if _is_full(pending) or now - published > at_risk:
                    publish()
                    published = now
    finally:
        publish()
    return len(todo)


def read_ahead(load: Callable[[Key], Loaded], keys: Iterable[Key]) -> Iterator[Loaded]:
    """`map(load, keys)`, with the next one loading in a thread while the last one is used."""
    with ThreadPoolExecutor(1) as reader:
        ahead = None
        for key in keys:
            ready, ahead = ahead, reader.submit(load, key)
            if ready is not None:
                yield ready.result()
        if ahead is not None:
            yield ahead.result()


def _is_full(pending: Mapping[int, Sequence[Rows]]) -> bool:
    latest = next(reversed(list(pending.values())))
    size = sum(getattr(column, "nbytes", 0) for rows in latest for column in rows.values())
    return len(pending) >= _PART_SNAPSHOTS or len(pending) * size >= _PART_BYTES
