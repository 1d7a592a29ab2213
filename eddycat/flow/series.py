"""A series of snapshots on one grid: which follows which, and their fluctuations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eddycat.errors import EddycatError
from eddycat.flow.domain import Domain
from eddycat.flow.fingerprint import Fingerprint
from eddycat.flow.grid import Field, Floats, Grid
from eddycat.flow.parsed import Parsed
from eddycat.flow.readers.formats import is_scattered
from eddycat.flow.readers.recording import Slab, open_recording
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.scales import Scales
from eddycat.flow.statistics import Statistics

Snapshots = str | int | slice | Iterable[int]
TEST_SHARE = 0.33


@dataclass(frozen=True)
class Snapshot:
    """Where a snapshot is, and when. `frame` counts time steps within its `sequence`."""

    path: Path
    place: int
    """Which of its file's snapshots it is."""
    stamp: Stamp
    fingerprint: str
    number: float | None
    """What its file numbers it."""
    time_plus: float | None
    sequence: int
    frame: float


class Split(NamedTuple):
    """Consecutive blocks of snapshots in time."""

    train: list[int]
    validation: list[int]
    test: list[int]


@dataclass(frozen=True)
class Series:
    """Snapshots with their domain and statistics, the last in wall units.

    `statistics` fixes the mean and the thresholds. `overall` covers every snapshot, and differs
    from it once snapshots have been added.
    """

    domain: Domain
    snapshots: Sequence[Snapshot]
    statistics: Statistics
    overall: Statistics
    parsed: Parsed

    def __len__(self) -> int:
        return len(self.snapshots)

    @property
    def grid(self) -> Grid:
        return self.domain.grid

    @property
    def scales(self) -> Scales:
        return self.domain.scales

    @property
    def components(self) -> int:
        return self.domain.components

    @property
    def mean_flow(self) -> Floats:
        """The mean of the files, with any base flow that they leave out."""
        mean = self.statistics.mean.copy()
        mean[0] += np.reshape(self.domain.base_flow or 0.0, (-1, 1, 1))
        return mean

    @property
    def valid_share(self) -> Floats:
        """For each point, or for all: the share of the snapshots in which its vector is valid."""
        return self.overall.samples / len(self) if self.grid.may_be_masked else np.ones(())

    def slabs(self, snapshot: int) -> Iterator[tuple[slice, list[Field]]]:
        """A snapshot's fluctuations in wall units, in slabs of y that share their memory.

        Invalid vectors are NaN.
        """
        from eddycat.flow.rescaling import rescale  # a query should not wait for numba to load

        factor = self.domain.per_velocity
        for rows, slab in self._as_stored(snapshot):
            for component, mean in zip(slab, self.statistics.mean[:, rows], strict=True):
                like = component.dtype
                rescale(component, (mean / factor).astype(like), like.type(factor))
            yield rows, [component.astype(np.float32, copy=False) for component in slab]

    def verify(self, snapshot: int) -> None:
        """Read a snapshot from its file, which must have the values that were ingested."""
        for _ in self._as_stored(snapshot, verify=True):
            pass

    def _as_stored(self, snapshot: int, *, verify: bool = False) -> Iterator[tuple[slice, Slab]]:
        record = self.require(snapshot)
        kept = None if verify else self.parsed.read(record.fingerprint)
        if kept and str(Fingerprint(self.components).update(kept)) == record.fingerprint:
            yield slice(0, len(self.grid.y)), kept
            return
        if not record.path.exists():
            raise EddycatError(
                f"{record.path} (snapshot {snapshot}) is gone. If the files have moved, "
                "run `eddycat ingest` on them in their new place."
            )
        changed = EddycatError(
            f"{record.path} has changed since it was ingested as snapshot {snapshot}. "
            "Put the original back, or run `eddycat ingest` with --rebuild."
        )
        # The stamp of scattered data would cost more than its fingerprint, if it is one of many.
        touched = verify or is_scattered(record.path) or Stamp.of(record.path) != record.stamp
        fingerprint = Fingerprint(self.components)
        with open_recording(record.path, self.domain.description) as recording:
            if (recording.shape, recording.components) != (self.domain.shape, self.components):
                raise changed
            for rows, slab in self.domain.slabs(recording, record.place):
                if touched:
                    fingerprint.update(slab)
                yield rows, slab
        if touched and str(fingerprint) != record.fingerprint:
            raise changed

    def fluctuations(self, snapshot: int) -> Field:
        """A snapshot's (component, y, z, x) fluctuations in wall units; NaN where invalid."""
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

    def choose(self, snapshots: Snapshots) -> Iterable[int]:
        """From a slice, "START:STOP", a number, or some numbers."""
        if isinstance(snapshots, slice):
            return range(len(self))[snapshots]
        if isinstance(snapshots, Iterable) and not isinstance(snapshots, str):
            return set(map(int, snapshots))
        text = str(snapshots).replace(" ", "")
        if re.fullmatch("[0-9]+", text):
            return [int(text)]
        match = re.fullmatch(r"(-?\d+)?:(-?\d+)?(?::([1-9]\d*)?)?", text)
        if match is None:
            raise EddycatError(f"--snapshots must be a number or START:STOP, not {snapshots!r}.")
        return range(len(self))[slice(*(int(part) if part else None for part in match.groups()))]

    def successor(self, snapshot: int, lag: int = 1) -> int | None:
        """The snapshot `lag` time steps later, if the series reaches it with no gap."""
        record = self.require(snapshot)
        later = None
        for step in range(1, lag + 1):
            if (later := self._by_time.get(_when(record, step))) is None:
                break
        return later

    def require_successor(self, snapshot: int, lag: int) -> int:
        if (later := self.successor(snapshot, lag)) is None:
            raise EddycatError(f"Snapshot {snapshot} has no later one to predict. Choose another.")
        return later

    def pairs(self, block: Sequence[int], lag: int = 1) -> list[tuple[int, int]]:
        """Each snapshot of `block` with its successor, where that is in the block too."""
        members = set(block)
        pairs = ((snapshot, self.successor(snapshot, lag)) for snapshot in block)
        return [(now, later) for now, later in pairs if later is not None and later in members]

    def in_time(self) -> list[int]:
        """Every snapshot, by sequence and then by time."""
        return sorted(range(len(self)), key=lambda snapshot: _when(self.snapshots[snapshot]))

    def split(self, test_share: float = TEST_SHARE) -> Split:
        order = self.in_time()
        ends = np.cumsum(block_shares(test_share)[:2]).round(9)  # by default, just 0.54 and 0.67
        first, second = (round(float(end) * len(order)) for end in ends)
        return Split(order[:first], order[first:second], order[second:])

    @cached_property
    def _by_time(self) -> dict[tuple[int, int], int]:
        return {_when(record): snapshot for snapshot, record in enumerate(self.snapshots)}


def block_shares(test_share: float) -> tuple[float, float, float]:
    """What is not for testing goes 54 : 13 to training and validation, as in the paper."""
    return 54 / 67 * (1 - test_share), 13 / 67 * (1 - test_share), test_share


def moment(sequence: int, frame: float) -> tuple[int, int]:
    """A place in time, to a hundredth of a step."""
    return sequence, round(100 * frame)


def _when(record: Snapshot, later: int = 0) -> tuple[int, int]:
    return moment(record.sequence, record.frame + later)
