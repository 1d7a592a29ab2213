"""A series of snapshots on one grid: which follows which, and their fluctuations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import xxhash

from eddycat.errors import EddycatError
from eddycat.flow.grid import Field, Grid
from eddycat.flow.hdf5 import Slab, open_snapshot
from eddycat.flow.scales import Scales
from eddycat.flow.statistics import Statistics

Item = TypeVar("Item")


class Fingerprint:
    """A hash of a snapshot's velocity values, the same however the file lays them out."""

    def __init__(self, components: int) -> None:
        self._hashes = [xxhash.xxh3_64() for _ in range(components)]

    def update(self, slab: Slab) -> None:
        for running, component in zip(self._hashes, slab, strict=True):
            running.update(component.data)

    def __str__(self) -> str:
        return xxhash.xxh3_64_hexdigest(b"".join(running.digest() for running in self._hashes))


class Stamp(NamedTuple):
    """What the file system says of a file. While it stands, the contents need no checking."""

    bytes: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class Snapshot:
    """Where a snapshot is, and when. `frame` counts time steps within its `sequence`."""

    path: Path
    stamp: Stamp
    fingerprint: str
    sequence: int
    frame: float
    time_plus: float | None


class Split(NamedTuple):
    """Consecutive blocks of snapshots in time."""

    train: list[int]
    validation: list[int]
    test: list[int]


@dataclass(frozen=True)
class Series:
    """Snapshots with their grid, scales and statistics, the last in wall units.

    `statistics` fixes the mean and the thresholds. `overall` covers every snapshot, and differs
    from it once snapshots have been added.
    """

    grid: Grid
    scales: Scales
    snapshots: Sequence[Snapshot]
    statistics: Statistics
    overall: Statistics

    def __len__(self) -> int:
        return len(self.snapshots)

    @property
    def components(self) -> int:
        return len(self.statistics.mean)

    def slabs(self, snapshot: int) -> Iterator[tuple[slice, list[Field]]]:
        """A snapshot's fluctuations in wall units, in slabs of y that share their memory."""
        record = self.require(snapshot)
        if not record.path.exists():
            raise EddycatError(
                f"{record.path} (snapshot {snapshot}) is gone. If the files have moved, "
                "run `eddycat ingest` on them in their new place."
            )
        changed = EddycatError(
            f"{record.path} has changed since it was ingested as snapshot {snapshot}. "
            "Put the original back, or run `eddycat ingest` with --rebuild."
        )
        touched = Stamp.of(record.path) != record.stamp
        fingerprint = Fingerprint(self.components)
        u_tau = self.scales.u_tau or 1.0
        with open_snapshot(record.path) as file:
            if (file.shape, file.components) != (self.grid.shape, self.components):
                raise changed
            for rows, slab in file.slabs():
                if touched:
                    fingerprint.update(slab)
                for component, mean in zip(slab, self.statistics.mean[:, rows], strict=True):
                    component -= (mean * u_tau).astype(component.dtype)
                    component *= 1 / u_tau
                yield rows, [component.astype(np.float32, copy=False) for component in slab]
        if touched and str(fingerprint) != record.fingerprint:
            raise changed

    def fluctuations(self, snapshot: int) -> Field:
        """A snapshot's (component, y, z, x) fluctuations in wall units."""
        field = np.empty((self.components, *self.grid.shape), np.float32)
        for rows, slab in self.slabs(snapshot):
            for whole, piece in zip(field, slab, strict=True):
                whole[rows] = piece
        return field

    def pair(self, snapshots: tuple[int, int]) -> tuple[Field, Field]:
        """The fluctuations of a snapshot and of the one to be predicted from it."""
        return self.fluctuations(snapshots[0]), self.fluctuations(snapshots[1])

    def require(self, snapshot: int) -> Snapshot:
        """The record of a snapshot, which must exist."""
        if not 0 <= snapshot < len(self):
            raise EddycatError(f"There is no snapshot {snapshot}: they run 0 to {len(self) - 1}.")
        return self.snapshots[snapshot]

    def successor(self, snapshot: int, lag: int = 1) -> int | None:
        """The snapshot `lag` time steps later, if the series reaches it with no gap."""
        record = self.require(snapshot)
        later = None
        for step in range(1, lag + 1):
            if (later := self._by_time.get(_when(record, step))) is None:
                break
        return later

    def pairs(self, block: Sequence[int], lag: int = 1) -> list[tuple[int, int]]:
        """Each snapshot of `block` with its successor, where that is in the block too."""
        members = set(block)
        pairs = ((snapshot, self.successor(snapshot, lag)) for snapshot in block)
        return [(now, later) for now, later in pairs if later is not None and later in members]

    def split(self) -> Split:
        """The paper's proportions: 54% to train on, 13% to validate, the last 33% to test."""
        order = sorted(range(len(self)), key=lambda snapshot: _when(self.snapshots[snapshot]))
        first, second = round(0.54 * len(order)), round(0.67 * len(order))
        return Split(order[:first], order[first:second], order[second:])

    @cached_property
    def _by_time(self) -> dict[tuple[int, int], int]:
        return {_when(record): snapshot for snapshot, record in enumerate(self.snapshots)}


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many of the items, evenly spaced from the first to the last."""
    picks = np.linspace(0, len(items) - 1, min(most, len(items))).round()
    return [items[int(pick)] for pick in picks]


def _when(record: Snapshot, later: int = 0) -> tuple[int, int]:
    """A snapshot's place in time, to a hundredth of a step."""
    return record.sequence, round(100 * (record.frame + later))
