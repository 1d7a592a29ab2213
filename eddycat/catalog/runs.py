"""Runs: one job's settings, under an id that the same settings always give again."""

import hashlib
import json
import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from eddycat._version import __version__
from eddycat.catalog.database import fetch
from eddycat.catalog.schema import RUN_LOG, SOFTWARE
from eddycat.catalog.store import Store
from eddycat.errors import DamagedError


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

    @property
    def needs(self) -> set[str]:
        """The runs that its rows cannot be understood without."""
        named = self.parent, self.settings.get("run_b"), self.settings.get("fields")
        return set(filter(None, (*named, *self.settings.get("needs", ()))))


class RunLog:
    """The record of which runs there are, and which are current."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._state: list[Path | int] = []
        self._rows: dict[str, dict[str, Any]] = {}

    def all(self) -> list[Run]:
        """In the order in which they started."""
        return [row["as_run"] for row in self._read().values()]

    def current(self) -> list[Run]:
        return [row["as_run"] for row in self._read().values() if row["current"]]

    def finished(self, kind: str | None = None) -> list[Run]:
        """Every finished run, or those of a kind, current or not."""
        rows = self._read().values()
        return [row["as_run"] for row in rows if row["finished"] and kind in (None, row["kind"])]

    def is_finished(self, run: Run) -> bool:
        return self._read().get(run.id, {}).get("finished") is not None

    def latest(self, runs: Iterable[Run]) -> Run:
        """Of some finished runs, the one that last finished or was chosen."""
        rows = [self._read()[run.id] for run in runs]
        last = max(rows, key=lambda row: max(row["finished"], row["chosen"] or row["finished"]))
        return last["as_run"]

    @contextmanager
    def running(self, run: Run) -> Iterator[None]:
        """Record that `run` starts and, if the block ends well, make it the current one."""
        if run.id not in self._read():
            self.append(run, "started")
        if not self.is_finished(run):
            record_software(self._store, run)
        yield
        if not (self.is_finished(run) and self._read()[run.id]["preferred"]):
            self.append(run, "finished")

    def append(self, run: Run, event: str) -> None:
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

    def _read(self) -> dict[str, dict[str, Any]]:
        entries = self._store.parts(RUN_LOG, "all")
        state: list[Path | int] = [*entries, *(last.stat().st_ctime_ns for last in entries[-1:])]
        if state != self._state:
            rows = fetch(self._store.root, "FROM runs")
            self._rows = {row["run"]: row | {"as_run": self._run(row)} for row in rows}
            self._state = state
        return self._rows

    def _run(self, row: dict[str, Any]) -> Run:
        """Its id is a hash of the rest, so no text from the log is ever taken for a path."""
        with suppress(ValueError, TypeError):
            run = Run(row["kind"], row["name"], row["parent"], dict(json.loads(row["settings"])))
            if run.id == row["run"]:
                return run
        raise DamagedError(self._store.root / RUN_LOG.name, "a run's settings do not fit its id")


def record_software(store: Store, run: Run) -> None:
    """A part is numbered by its contents, so each set of versions is stored once."""
    versions = _versions()
    number = int(digest(versions), 16) % 10**6
    if number not in (int(part.stem) for part in store.parts(SOFTWARE, run.id)):
        rows = {"package": list(versions), "version": list(versions.values())}
        store.write(SOFTWARE, run.id, rows, number)


@cache
def _versions() -> dict[str, str]:
    from importlib.metadata import distributions

    libraries = ("numpy", "numba", "scipy", "torch", "shap", "scikit-learn", "h5py", "pyarrow")
    found = {n: each.version for n in libraries for each in islice(distributions(name=n), 1)}
    return {"eddycat": __version__, "python": platform.python_version(), **found}
