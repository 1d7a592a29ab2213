"""The first pass of `ingest`: check every new file and take its statistics, storing nothing."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.runs import digest
from eddycat.catalog.stored_series import read_moments, write_moments
from eddycat.files import replacing
from eddycat.flow.domain import Domain
from eddycat.flow.parsed import Parsed, is_worth_keeping
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.recording import Frame, Recording, open_recording
from eddycat.flow.scales import Scales
from eddycat.flow.scan import scan
from eddycat.flow.series import Stamp
from eddycat.flow.statistics import Statistics


class Surveyed(NamedTuple):
    path: Path
    place: int
    stamp: Stamp
    fingerprint: str
    number: float | None
    time_plus: float | None

    @classmethod
    def of(cls, path: Path, frame: Frame, scales: Scales, fingerprint: str = "") -> "Surveyed":
        time_plus = frame.time_plus if frame.time is None else frame.time * scales.per_time
        return cls(path, frame.place, Stamp.of(path), fingerprint, frame.number, time_plus)


def survey(
    paths: Sequence[Path],
    domain: Domain,
    root: Path,
    parsed: Parsed,
    *,
    is_catalogued: Callable[[Surveyed], bool] = lambda _: False,
) -> tuple[list[Surveyed], Statistics | None]:
    """Each snapshot's fingerprint, and the statistics in wall units of those not yet catalogued.

    A file with the name and values of an earlier one is a copy, and is left out. After Ctrl-C the
    work so far is left in the catalog at `root`, for the same call to pick up.
    """
    task = [[(str(path), Stamp.of(path)) for path in paths], domain.to_json()]
    checkpoint = root / "scratch" / f"survey-{digest(task)}"
    found, total = _restore(checkpoint)
    # One name for both, so that an interrupt cannot come between their two updates.
    state = len(found), total
    firsts = {_identity(each): each.path for each in reversed(found)}
    begun = paths.index(found[-1].path) if found else 0
    seen = {(each.path, each.place) for each in found}
    try:
        with progress.bar("Statistics", len(paths), done=begun) as update:
            for done, path in enumerate(paths[begun:], begun):
                for share, each, statistics in _scan_file(path, domain, parsed, seen):
                    total = state[1]
                    if firsts.setdefault(_identity(each), path) == path and not is_catalogued(each):
                        total = statistics if total is None else total + statistics
                    found.append(each)
                    state = len(found), total
                    update(done + share, progress.count(len(found), "snapshot"))
    except (KeyboardInterrupt, SystemError):  # the second is how numba may pass on the first
        if state[0]:
            folder.create(root)
            parsed.publish()
            _keep(checkpoint, found[: state[0]], state[1])
        raise
    if checkpoint.exists():
        shutil.rmtree(checkpoint)
    originals = [each for each in found if firsts[_identity(each)] == each.path]
    if copies := len(found) - len(originals):
        progress.note(f"Leaving out {progress.count(copies, 'snapshot')} that another folder has.")
    return originals, state[1] and state[1].scaled(domain.per_velocity)


def frames_of(recording: Recording) -> list[Frame]:
    """A file's snapshots, of which there must be one."""
    if frames := recording.frames:
        return frames
    absent = ", ".join(recording.contents.absent[:3]) or "any snapshot"
    raise LayoutError(f"lacks its data: there is no {absent}. Put the data files beside it")


def _scan_file(
    path: Path, domain: Domain, parsed: Parsed, seen: set[tuple[Path, int]]
) -> Iterator[tuple[float, Surveyed, Statistics]]:
    """Each snapshot, after the share of the file that is done with it."""
    with open_recording(path, domain.description) as recording:
        domain.require_match(recording)
        frames = frames_of(recording)
        keep = is_worth_keeping(recording, len(frames))
        for done, frame in enumerate(frames, 1):
            if (path, frame.place) in seen:
                continue
            slabs = domain.slabs(recording, frame.place)
            if keep:
                whole = list(np.concatenate([np.array(slab) for _, slab in slabs], axis=1))
                slabs = iter([(slice(None), whole)])
            statistics, fingerprint = scan(slabs, domain.grid, domain.components)
            if keep:
                parsed.stage(fingerprint, whole)
            yield (
                done / len(frames),
                Surveyed.of(path, frame, domain.scales, fingerprint),
                statistics,
            )


def _identity(snapshot: Surveyed) -> tuple[str, int, str]:
    return snapshot.path.name, snapshot.place, snapshot.fingerprint


def _keep(checkpoint: Path, found: list[Surveyed], total: Statistics | None) -> None:
    moments = checkpoint / f"{len(found)}.npz"
    if total is not None and not moments.exists():
        write_moments(moments, total)
    with replacing(checkpoint / "snapshots.json") as draft:
        draft.write_text(json.dumps(found, default=str))


def _restore(checkpoint: Path) -> tuple[list[Surveyed], Statistics | None]:
    if not (checkpoint / "snapshots.json").exists():
        return [], None
    done = json.loads((checkpoint / "snapshots.json").read_text())
    found = [
        Surveyed(Path(path), place, Stamp(*stamp), *rest) for path, place, stamp, *rest in done
    ]
    moments = checkpoint / f"{len(found)}.npz"
    return found, read_moments(moments) if moments.exists() else None
