"""When each file was taken: by the time that it states, else by the number in its name."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from eddycat.flow.series import Snapshot
from eddycat.flow.sources import split_name
from eddycat.ingest.survey import Surveyed


def time_step(files: Sequence[Surveyed]) -> float | None:
    """The commonest advance of the clock between neighbours, the least such if there is a tie.

    Numbers 100, 110, 120 and 140 have a step of 10, and a gap.
    """
    clocks = sorted(c for file in files if (c := _clock(file.path, file.time_plus))[1] is not None)
    steps = Counter(
        float(f"{later - earlier:.9g}")
        for (pattern, earlier), (same, later) in pairwise(clocks)
        if pattern == same and earlier is not None and later is not None and later > earlier
    )
    return min(steps, key=lambda step: (-steps[step], step), default=None)


def place_in_time(
    files: Sequence[Surveyed], known: Sequence[Snapshot], *, step: float, dt_plus: float | None
) -> list[Snapshot]:
    """Records for `files`, which continue the sequences of `known` where they are named alike."""
    anchors = {split_name(record.path)[0]: record for record in known}
    sequences = max((record.sequence + 1 for record in known), default=0)
    records = []
    for file in files:
        pattern, clock = _clock(file.path, file.time_plus)
        anchor = anchors.get(pattern)
        if anchor is None:
            sequence, frame = sequences, 0.0
            sequences += 1
        else:
            _, then = _clock(anchor.path, None if file.time_plus is None else anchor.time_plus)
            steps = 1 if clock is None or then is None else (clock - then) / step
            sequence, frame = anchor.sequence, anchor.frame + steps
        time_plus = frame * dt_plus if file.time_plus is None and dt_plus else file.time_plus
        anchors[pattern] = Snapshot(
            file.path, file.stamp, file.fingerprint, sequence, frame, time_plus
        )
        records.append(anchors[pattern])
    return records


def _clock(path: Path, time_plus: float | None) -> tuple[str, float | None]:
    pattern, number = split_name(path)
    return pattern, number if time_plus is None else time_plus
