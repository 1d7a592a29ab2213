"""When each snapshot was taken: by the time or the number that its file gives it, else by the
number in the file's name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median_low

from eddycat import progress
from eddycat.flow.readers.sources import stem_of
from eddycat.flow.series import Snapshot, moment
from eddycat.ingest.scanner import Surveyed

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
        # In img0001_img0002 the two numbers of an image pair advance together.
        last = (
            next(i for i in numbers if _in_step(columns[i], columns[last]))
            if len(names) > 2
            else last
        )
        reading = _read(pattern, names, last, last)
        # In t0.25, t0.5, t0.75 the digits after the point are no counter: 5 would come first.
        # The paper's PIV.<run>.<frame> only looks the same.
        if last > 1 and columns[last - 1][0] == "." and not columns[last - 3][0].endswith("PIV."):
            decimal = _read(pattern, names, last - 2, last)
            distinct = len(set(decimal.values())) == len(decimal)
            if distinct and _evenness(decimal.values()) > _evenness(reading.values()):
                reading = decimal
        clocks |= reading
    return clocks


def time_step(found: Sequence[Surveyed]) -> float | None:
    """The median advance of the clock between neighbours: 10, for 100, 110, 120 and 140."""
    advances = _advances(_clocks(found))
    return median_low(advances) if advances else None


def place_in_time(
    found: Sequence[Surveyed], known: Sequence[Snapshot], *, step: float, dt_plus: float | None
) -> list[Snapshot]:
    """Records for `found`, which continue the sequences of `known` where they are named alike.

    A file that goes over times that its sequence already has is another run.
    """
    timed = any(each.time_plus is not None for each in found)
    earlier = [
        Surveyed(r.path, r.place, r.stamp, "", r.number, r.time_plus if timed else None)
        for r in known
    ]
    clocks = _clocks([*earlier, *found])
    anchors = {
        name: (r.sequence, r.frame, at) for r, (name, at) in zip(known, clocks, strict=False)
    }
    taken = {moment(record.sequence, record.frame) for record in known}
    sequences = max((record.sequence + 1 for record in known), default=0)

    def frames(readings: list[float | None], frame: float, then: float | None) -> list[float]:
        placed = []
        for now in readings:
            steps = 1 if now is None or then is None else (now - then) / step
            if timed and abs(steps - round(steps)) <= JITTER * abs(steps):
                steps = round(steps)
            frame, then = frame + steps, now
            placed.append(frame)
        return placed

    records = []
    clocked = zip(found, clocks[len(known) :], strict=True)
    for (_, name), group in groupby(clocked, lambda each: (each[0].path, each[1][0])):
        snapshots, readings = map(list, zip(*((each, at) for each, (_, at) in group), strict=True))
        sequence, last, then = anchors.get(name, (None, 0.0, None))
        placed = frames(readings, last, then)
        if sequence is None or any(moment(sequence, frame) in taken for frame in placed):
            sequence, sequences = sequences, sequences + 1
            placed = [0.0, *frames(readings[1:], 0.0, readings[0])]
        anchors[name] = sequence, placed[-1], readings[-1]
        for each, frame in zip(snapshots, placed, strict=True):
            taken.add(moment(sequence, frame))
            time_plus = frame * dt_plus if dt_plus and not timed else each.time_plus
            records.append(
                Snapshot(
                    **each._asdict() | {"time_plus": time_plus}, sequence=sequence, frame=frame
                )
            )
    return records


def describe_breaks(snapshots: Sequence[Snapshot]) -> str:
    """`2 runs with 1 gap`, or nothing if each snapshot follows another."""
    times = {moment(each.sequence, each.frame) for each in snapshots}
    ends = sum(moment(each.sequence, each.frame + 1) not in times for each in snapshots)
    runs = len({each.sequence for each in snapshots})
    gaps = f" with {progress.count(ends - runs, 'gap')}" * (ends > runs)
    return progress.count(runs, "run") + gaps if ends > 1 else ""


def _clocks(found: Sequence[Surveyed]) -> list[Clock]:
    """Several snapshots in a file that neither times nor numbers them are a run of their own."""
    in_file = Counter(each.path for each in found)
    names = read_names(in_file)
    clocks: list[Clock] = []
    for each in found:
        pattern, reading = names[each.path]
        stated = each.number if each.time_plus is None else each.time_plus
        if stated is not None:
            clocks.append((pattern or str(each.path) * (in_file[each.path] > 1), stated))
        else:
            clocks.append(
                (str(each.path), each.place) if in_file[each.path] > 1 else (pattern, reading)
            )
    return clocks


def _in_step(a: Sequence[str], b: Sequence[str]) -> bool:
    return len({int(first) - int(second) for first, second in zip(a, b, strict=True)}) == 1


def _read(pattern: str, names: dict[Path, list[str]], first: int, last: int) -> dict[Path, Clock]:
    """With the pieces `first` to `last` of each name as its number."""
    return {
        path: (pattern + "".join(pieces[:first]), float("".join(pieces[first : last + 1])))
        for path, pieces in names.items()
    }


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
