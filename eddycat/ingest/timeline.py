"""When each file was taken: by the time that it states, else by the number in its name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from eddycat.flow.series import Snapshot
from eddycat.flow.sources import stem_of
from eddycat.ingest.survey import Surveyed

Clock = tuple[str, float | None]
"""The pattern that a file shares with the rest of its sequence, and its reading, if it has one."""

# Stated times may be this share of a step off, as a solver with an adaptive step leaves them.
JITTER = 0.02


def read_names(paths: Iterable[Path]) -> dict[Path, Clock]:
    """Among names that differ only in their numbers, the last number that differs is the clock.

    `channel.990.h5` is number 990, and so is `snap_990_Re125.h5`.
    """
    alike: dict[str, dict[Path, list[str]]] = defaultdict(dict)
    for path in paths:
        stem = stem_of(path)
        alike[str(path.parent / re.sub("[0-9]+", "#", stem))][path] = re.split("([0-9]+)", stem)
    clocks: dict[Path, Clock] = {}
    for pattern, names in alike.items():
        columns = list(zip(*names.values(), strict=True))
        numbers = range(1, len(columns), 2)
        if not numbers:
            clocks |= dict.fromkeys(names, ("", None))
            continue
        last = max((i for i in numbers if len(set(columns[i])) > 1), default=numbers[-1])
        reading = _read(pattern, names, last, last)
        # In t0.25, t0.5, t0.75 the digits after the point are no counter: 5 would come first.
        if last > 1 and columns[last - 1][0] == "." and len(set(map(len, columns[last]))) > 1:
            decimal = _read(pattern, names, last - 2, last)
            distinct = len(set(decimal.values())) == len(decimal)
            if distinct and _evenness(decimal.values()) > _evenness(reading.values()):
                reading = decimal
        clocks |= reading
    return clocks


def time_step(files: Sequence[Surveyed]) -> float | None:
    """The median advance of the clock between neighbours: 10, for 100, 110, 120 and 140."""
    names = read_names(file.path for file in files)
    advances = _advances(_clock(names[file.path], file.time_plus) for file in files)
    return median_low(advances) if advances else None


def place_in_time(
    files: Sequence[Surveyed], known: Sequence[Snapshot], *, step: float, dt_plus: float | None
) -> list[Snapshot]:
    """Records for `files`, which continue the sequences of `known` where they are named alike."""
    names = read_names([*(record.path for record in known), *(file.path for file in files)])
    anchors = {names[record.path][0]: record for record in known}
    sequences = max((record.sequence + 1 for record in known), default=0)
    records = []
    for file in files:
        timed = file.time_plus is not None
        pattern, clock = _clock(names[file.path], file.time_plus)
        anchor = anchors.get(pattern)
        if anchor is None:
            sequence, frame = sequences, 0.0
            sequences += 1
        else:
            _, then = _clock(names[anchor.path], anchor.time_plus if timed else None)
            steps = 1 if clock is None or then is None else (clock - then) / step
            if timed and abs(steps - round(steps)) <= JITTER * abs(steps):
                steps = round(steps)
            sequence, frame = anchor.sequence, anchor.frame + steps
        time_plus = frame * dt_plus if dt_plus and not timed else file.time_plus
        anchors[pattern] = Snapshot(
            file.path, file.stamp, file.fingerprint, sequence, frame, time_plus
        )
        records.append(anchors[pattern])
    return records


def _read(pattern: str, names: dict[Path, list[str]], first: int, last: int) -> dict[Path, Clock]:
    """With the pieces `first` to `last` of each name as its number."""
    return {
        path: (pattern + "".join(pieces[:first]), float("".join(pieces[first : last + 1])))
        for path, pieces in names.items()
    }


def _clock(name: Clock, time_plus: float | None) -> Clock:
    return name if time_plus is None else (name[0], time_plus)


def _advances(clocks: Iterable[Clock]) -> list[float]:
    readings = sorted((pattern, reading) for pattern, reading in clocks if reading is not None)
    return [
        float(f"{later - earlier:.9g}")
        for (pattern, earlier), (same, later) in pairwise(readings)
        if pattern == same and later > earlier
    ]


def _evenness(clocks: Iterable[Clock]) -> int:
    """How many neighbours are the same advance apart."""
    return max(Counter(_advances(clocks)).values(), default=0)
