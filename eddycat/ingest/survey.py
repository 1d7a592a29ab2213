"""The first pass of `ingest`: check every new file and take its statistics, storing nothing."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.jobs import Risk
from eddycat.catalog.pools import StrandedError
from eddycat.catalog.runs import digest
from eddycat.catalog.stored_series import read_moments, write_moments
from eddycat.errors import DamagedError
from eddycat.files import replacing
from eddycat.flow.domain import Domain
from eddycat.flow.parsed import Parsed
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.series import Snapshot
from eddycat.flow.statistics import Statistics
from eddycat.ingest.scanner import Position, Scanner, Surveyed, scan_files


class _State(NamedTuple):
    """It is replaced as one, so that an interrupt cannot come between two updates."""

    found: int
    next: Position
    total: Statistics | None


def survey(
    paths: Sequence[Path],
    domain: Domain,
    root: Path,
    parsed: Parsed,
    *,
    beside: Sequence[Snapshot] = (),
    is_catalogued: Callable[[Surveyed], bool] = lambda _: False,
) -> tuple[list[Surveyed], Statistics | None]:
    """Each snapshot's fingerprint, and the statistics in wall units of those that are not
    among the catalogued ones `beside` them.

    A file with the name and values of an earlier one is a copy, and is left out. Now and then, and
    after Ctrl-C, the work so far is left in the catalog at `root`, for the same call to pick up.
    """
    task: list[Any] = [[(str(path), Stamp.of(path)) for path in paths], domain.to_json()]
    task.append([(record.fingerprint, record.path.exists()) for record in beside])
    checkpoint = root / "scratch" / f"survey-{digest(task)}"
    found, state = _restore(checkpoint)
    firsts = {_identity(each): each.path for each in reversed(found)}
    risk = Risk()

    def keep() -> None:
        folder.create(root)
        parsed.publish()
        _keep(checkpoint, found, state)
        risk.saved()

    try:
        with (
            closing(Scanner(domain, parsed)) as scanner,
            progress.bar("Statistics", len(paths), done=state.next[0]) as update,
        ):
            for (each, statistics, frames), after in scan_files(scanner, paths, state.next):
                total = state.total
                is_first = firsts.setdefault(_identity(each), each.path) == each.path
                if is_first and not is_catalogued(each):
                    total = statistics if total is None else total + statistics
                found.append(each)
                state = _State(len(found), after, total)
                update(after[0] + after[1] / frames, progress.count(len(found), "snapshot"))
                if risk.is_high():
                    keep()
    # numba may pass on an interrupt as a SystemError.
    except (KeyboardInterrupt, SystemError, StrandedError):
        if state.found:
            keep()
        raise
    shutil.rmtree(checkpoint, ignore_errors=True)
    originals = [each for each in found if firsts[_identity(each)] == each.path]
    if copies := len(found) - len(originals):
        progress.note(f"Leaving out {progress.count(copies, 'snapshot')} that another folder has.")
    return originals, state.total and state.total.scaled(domain.per_velocity)


def _identity(snapshot: Surveyed) -> tuple[str, int, str]:
    return snapshot.path.name, snapshot.place, snapshot.fingerprint


def _keep(checkpoint: Path, found: list[Surveyed], state: _State) -> None:
    with suppress(FileNotFoundError):  # the same job, run twice at once, has ended and cleared up
        earlier = set(checkpoint.glob("*.npz")) - {moments := checkpoint / f"{state.found}.npz"}
        if state.total is not None:
            write_moments(moments, state.total)
        with replacing(checkpoint / "progress.json") as draft:
            kept = [found[: state.found], state.next, state.total is not None]
            draft.write_text(json.dumps(kept, default=str))
        for file in earlier:
            file.unlink()


def _restore(checkpoint: Path) -> tuple[list[Surveyed], _State]:
    try:
        done, position, has_total = json.loads((checkpoint / "progress.json").read_text())
        total = read_moments(checkpoint / f"{len(done)}.npz") if has_total else None
    except (FileNotFoundError, ValueError, DamagedError):
        return [], _State(0, (0, 0), None)
    found = [
        Surveyed(Path(path), place, Stamp(*stamp), *rest) for path, place, stamp, *rest in done
    ]
    return found, _State(len(found), position, total)
