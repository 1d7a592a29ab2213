"""Scanning every snapshot of some files, whose number is not known until each is opened."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eddycat.catalog.workers import Mapper
from eddycat.flow.domain import Domain
from eddycat.flow.parsed import Parsed, is_worth_keeping
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.recording import Frame, Recording, open_recording
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.scales import Scales
from eddycat.flow.scan import scan
from eddycat.flow.statistics import Statistics

Position = tuple[int, int]
"""Which of the files, and which of its snapshots."""


class Surveyed(NamedTuple):
    path: Path
    place: int
    stamp: Stamp
    fingerprint: str
    number: float | None
    time_plus: float | None

    @classmethod
    def of(
        cls, path: Path, stamp: Stamp, frame: Frame, scales: Scales, fingerprint: str = ""
    ) -> "Surveyed":
        time_plus = frame.time_plus if frame.time is None else frame.time * scales.per_time
        return cls(path, frame.place, stamp, fingerprint, frame.number, time_plus)


class Scanned(NamedTuple):
    snapshot: Surveyed
    statistics: Statistics
    frames: int
    """How many its file has."""


class Scanner:
    """It keeps a file open until its last snapshot is scanned, or another is asked for."""

    def __init__(self, domain: Domain, parsed: Parsed) -> None:
        self._domain, self._parsed = domain, parsed
        self._closing = ExitStack()
        self._open: tuple[Recording, list[Frame]] | None = None

    def __call__(self, which: tuple[Path, int]) -> Scanned:
        (path, index), domain = which, self._domain
        held, self._open = self._open, None
        with self._closing as closing:
            if held is None or held[0].path != path:
                closing.close()
                recording = closing.enter_context(open_recording(path, domain.description))
                domain.require_match(recording)
                held = recording, frames_of(recording)
            recording, frames = held
            slabs = domain.slabs(recording, frames[index].place)
            if keep := is_worth_keeping(recording, len(frames)):
                whole = list(np.concatenate([np.array(slab) for _, slab in slabs], axis=1))
                slabs = iter([(slice(None), whole)])
            statistics, fingerprint = scan(slabs, domain.grid, domain.components)
            if index + 1 < len(frames):
                self._open, self._closing = held, closing.pop_all()
        if keep:
            self._parsed.stage(fingerprint, whole)
        snapshot = Surveyed.of(path, recording.stamp, frames[index], domain.scales, fingerprint)
        return Scanned(snapshot, statistics, len(frames))

    def close(self) -> None:
        self._closing.close()


def scan_files(
    scanner: Scanner, paths: Sequence[Path], start: Position
) -> Iterator[tuple[Scanned, Position]]:
    """Each snapshot from `start` on, with the position of the next."""
    mapper = Mapper(scanner)
    firsts = [(path, start[1] * (path == paths[start[0]])) for path in paths[start[0] :]]
    for file, ((path, begin), first) in enumerate(
        zip(firsts, mapper(firsts), strict=True), start[0]
    ):
        rest = mapper([(path, index) for index in range(begin + 1, first.frames)])
        for after, scanned in enumerate(chain([first], rest), begin + 1):
            yield scanned, (file, after) if after < first.frames else (file + 1, 0)


def frames_of(recording: Recording) -> list[Frame]:
    """A file's snapshots, of which there must be one."""
    if frames := recording.frames:
        return frames
    absent = ", ".join(recording.contents.absent[:3]) or "any snapshot"
    raise LayoutError(f"lacks its data: there is no {absent}. Put the data files beside it")
