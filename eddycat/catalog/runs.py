"""Runs: one job's settings, under an id that the same settings always give again."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from eddycat._version import __version__
from eddycat.catalog.database import fetch
from eddycat.catalog.schema import RUN_LOG
from eddycat.catalog.store import Store


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Run:
    """Of the runs that share a kind, name and parent, one is current: see `sql/runs.sql`."""

    kind: str
    name: str
    parent: str | None
    settings: dict[str, Any]

    @cached_property
    def id(self) -> str:
        """Letters and digits only, so it is safe as a folder's name whatever a catalog holds."""
        return digest([self.kind, self.name, self.parent, self.settings])


class RunLog:
    """The record of which runs there are, and which are current."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries = 0
        self._rows: dict[str, dict[str, Any]] = {}

    def current(self) -> list[Run]:
        return [row["as_run"] for row in self._read().values() if row["current"]]

    def finished(self, kind: str) -> list[Run]:
        """Every finished run of a kind, current or not."""
        return [
            row["as_run"]
            for row in self._read().values()
            if row["kind"] == kind and row["finished"]
        ]

    def is_finished(self, run: Run) -> bool:
        return self._read().get(run.id, {}).get("finished") is not None

    def latest(self, runs: Iterable[Run]) -> Run:
        """Of some finished runs, the one that finished last."""
        return max(runs, key=lambda run: self._read()[run.id]["finished"])

    @contextmanager
    def running(self, run: Run) -> Iterator[None]:
        """Record that `run` starts and, if the block ends well, make it the current one."""
        if run.id not in self._read():
            self._append(run, "started")
        yield
        if not (self.is_finished(run) and self._read()[run.id]["preferred"]):
            self._append(run, "finished")

    def _read(self) -> dict[str, dict[str, Any]]:
        entries = len(self._store.parts(RUN_LOG, "all"))
        if entries != self._entries:
            rows = fetch(self._store.root, "FROM runs")
            self._rows = {row["run"]: row | {"as_run": _run(row)} for row in rows}
            self._entries = entries
        return self._rows

    def _append(self, run: Run, event: str) -> None:
        row = {
            "run": run.id,
            "event": event,
            "kind": run.kind,
            "name": run.name,
            "parent": run.parent,
            "settings": json.dumps(run.settings),
            "version": __version__,
            "time": datetime.now(UTC).replace(tzinfo=None),
        }
        while True:
            entry = self._store.next_number(RUN_LOG, "all")
            if self._store.write(RUN_LOG, "all", {"entry": entry, **row}, entry):
                return


def _run(row: dict[str, Any]) -> Run:
    return Run(row["kind"], row["name"], row["parent"], json.loads(row["settings"]))
