"""`inspect`: how some files are understood, before anything is stored."""

import math
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import numpy as np

from eddycat import progress
from eddycat.errors import EddycatError, flag
from eddycat.flow.domain import Domain
from eddycat.flow.geometry import Geometry
from eddycat.flow.glance import Glance
from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.options import Options, read_options
from eddycat.flow.readers.recording import Frame, Recording, open_recording
from eddycat.flow.readers.sources import find_files
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.sampling import sample_of
from eddycat.flow.scales import Scales
from eddycat.flow.scan import scan
from eddycat.ingest.arrays import as_file, is_in_memory
from eddycat.ingest.plan import require_statistics
from eddycat.ingest.plausibility import check_axes, check_mean_flow
from eddycat.ingest.scanner import Surveyed, frames_of
from eddycat.ingest.timeline import describe_breaks, place_in_time, time_step

# The sample: as many snapshots as hold this many points, within these bounds.
_SAMPLE_POINTS = 20e6
_SAMPLE_SNAPSHOTS = (2, 200)
_ROLES = ("streamwise", "wall-normal", "spanwise")


@dataclass
class Inspection:
    """Axes, components and units are the file's own. `print` it for the whole account."""

    points: dict[str, Floats]
    """The coordinates along each axis that has them, ascending."""
    snapshots: int = 0
    sampled: int = 0
    """How many snapshots the figures below are taken over."""
    invalid: int = 0
    mean: dict[str, float] = field(default_factory=dict)
    """Of each component as it is stored, over valid vectors and with no weights."""
    std: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """What would stop `ingest`."""
    command: str = ""
    lines: list[tuple[str, str]] = field(default_factory=list)

    def __repr__(self) -> str:
        problems = [("problem", problem) for problem in self.problems]
        lines = [*self.lines, *problems, ("to ingest", self.command)]
        return "\n".join(f"{title:<12}{text}" for title, text in lines)


def inspect(sources: Any, **options: Unpack[Options]) -> Inspection:
    """Read a sample of some files as `ingest` would with the same options, and write nothing."""
    if is_in_memory(sources):
        with TemporaryDirectory() as scratch, as_file(sources, Path(scratch)) as file:
            return inspect(file, **options)
    given, said = read_options(**options)
    sources = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    paths = find_files(sources, said)
    with open_recording(paths[0], said) as first:
        report = Inspection({a: np.sort(c.values) for a, c in first.stored_coordinates.items()})
        report.points.pop("t", None)
        frames, scales = first.frames, given.over(first.scales)
        geometry, domain = _understand(first, said, given, report.problems)
    scales = domain.scales if domain else scales
    kind = first.contents.format + (f", {first.layout}" if first.layout else "")
    report.lines += [("files", f"{len(paths):,}, from {paths[0]}"), ("format", kind)]
    report.lines += _grid(first, report, geometry)
    timed = any(frame.time is not None or frame.time_plus is not None for frame in frames)
    if frames:
        found = _snapshots(paths, frames, said, scales, read_all=timed or len(frames) > 1)
        report.snapshots = len(found)
        report.lines.append(("snapshots", _timing(found, timed=timed)))
        sample = sample_of(found, first.shape, _SAMPLE_POINTS, _SAMPLE_SNAPSHOTS)
        report.lines += _values(sample, first, said, domain, report)

    wanted = [] if timed or scales.dt_plus or scales.dt else ["--dt T"]
    missing = [f"{option}, for `train`" for option in wanted]
    if domain is None or not domain.grid.wall_units:
        one_of = "two of --re-tau, --u-tau and --nu"
        needed = one_of if geometry and geometry.half_height else "--u-tau and --nu"
        missing.append(f"{needed}, for wall units")
    if geometry and geometry.lower_wall is None and geometry.upper_wall is None:
        missing.append("--wall-at Y, if there is a wall")
    if first.layout == "Channelflow" and not said.base_flow:
        missing.append("--base-flow couette or poiseuille, for the mean profile")
    if known := scales.known():
        report.lines.append(("scales", " ".join(_words(known))))
    report.lines += [("missing", text) for text in missing]
    if domain is None and first.x is None and not scales.box:
        wanted = ["--box LX LZ --re-tau R --u-tau U", *wanted]
    words = ["eddycat", "ingest", *map(str, sources), "--into", "run", *_words(options)]
    report.command = " ".join([shlex.join(words), *wanted])
    return report


def _understand(
    first: Recording, said: Description, given: Scales, problems: list[str]
) -> tuple[Geometry | None, Domain | None]:
    geometry = None
    try:
        glance = Glance.at(first, frames_of(first)[0].place)
        check_axes(first, glance)
        geometry = Geometry.of(first, glance, has_box=bool(given.box or first.scales.box))
        return geometry, Domain.of(first, glance, said, given, Scales())
    except LayoutError as error:
        problems.append(f"{first.path} {error}.")
    except EddycatError as error:
        problems.append(_one_line(error))
    return geometry, None


def _grid(
    first: Recording, report: Inspection, geometry: Geometry | None
) -> Iterator[tuple[str, str]]:
    for role, name, axis in zip(_ROLES, first.roles, (2, 0, 1), strict=True):
        if first.shape[axis] > 1:
            text = f"{role}, {first.shape[axis]:,} points"
            if (points := report.points.get(name)) is not None:
                text += f" from {points[0]:.6g} to {points[-1]:.6g} {first.length_unit or ''}"
            wraps = geometry is not None and axis in geometry.periodic
            yield name, text.rstrip() + ", periodic" * wraps
    if geometry is not None:
        walls = {"lower": geometry.lower_wall, "upper": geometry.upper_wall}
        unit = " m" * first.in_metres
        places = [f"{side} at {at:.6g}{unit}" for side, at in walls.items() if at is not None]
        yield "walls", ", ".join(places) or "none"


def _snapshots(
    paths: list[Path], frames: list[Frame], said: Description, scales: Scales, *, read_all: bool
) -> list[Surveyed]:
    """Files that hold one snapshot each, and state no time, need not be opened to be counted."""
    found = []
    for path in paths:
        if read_all:
            with open_recording(path, said) as recording:
                frames = recording.frames
        stamp = Stamp(0, 0)  # nothing is stored
        found += [Surveyed.of(path, stamp, frame, scales) for frame in frames]
    return found


def _timing(found: list[Surveyed], *, timed: bool) -> str:
    step = time_step(found)
    records = place_in_time(found, [], step=step or 1, dt_plus=None)
    text = f"{len(found):,} in {describe_breaks(records) or '1 run'}"
    return text + (f", {step:.6g} apart" if timed and step else "")


def _values(
    sample: list[Surveyed],
    first: Recording,
    said: Description,
    domain: Domain | None,
    report: Inspection,
) -> Iterator[tuple[str, str]]:
    sums, valid, total = np.zeros((2, first.components)), 0, None
    for path, group in groupby(sample, lambda each: each.path):
        with open_recording(path, said) as recording:
            if domain:
                domain.require_match(recording)
            for each in group:
                for _, slab in recording.slabs(each.place, as_stored=True):
                    values = np.array(slab, np.float64).reshape(len(slab), -1)
                    values = values[:, np.isfinite(values).all(axis=0)]
                    sums += values.sum(axis=1), np.square(values).sum(axis=1)
                    valid += values.shape[1]
                if domain:
                    slabs = domain.slabs(recording, each.place)
                    statistics, _ = scan(slabs, domain.grid, domain.components)
                    total = total + statistics if total else statistics
    if domain and total:
        try:
            require_statistics(domain, total, first.path)
            if not first.description.unchecked:
                check_mean_flow(domain, total.scaled(domain.per_velocity), first.path, first.roles)
        except EddycatError as error:
            report.problems.append(_one_line(error))

    vectors = len(sample) * math.prod(first.shape)
    report.sampled, report.invalid = len(sample), vectors - valid
    means, squares = sums / (valid or np.nan)
    unit = f" {first.velocity_unit}" if first.velocity_unit else ""
    for axis, mean, square in sorted(zip(first.roles, means, squares, strict=False)):
        name = "uvw"["xyz".index(axis)]
        report.mean[name], report.std[name] = float(mean), math.sqrt(max(square - mean**2, 0))
        yield name, f"mean {mean:.6g}{unit}, standard deviation {report.std[name]:.6g}{unit}"
    rule = " or ".join(filter(None, [first.description.invalid, "not finite"])).removeprefix(
        "none or "
    )
    yield (
        "invalid",
        f"{report.invalid:,} of {vectors:,} vectors ({report.invalid / vectors:.1%}) "
        f"in {progress.count(len(sample), 'snapshot')} read: {rule}",
    )


def _words(options: Any) -> list[str]:
    """Options as they are typed in a command."""
    words = []
    for name, value in options.items():
        if value is None or value is False:
            continue
        values = [f"{v:.9g}" if isinstance(v, float) else str(v) for v in np.ravel(value).tolist()]
        if name == "wall_at":
            words += [word for each in values for word in (flag(name), each)]
        else:
            words += [
                flag(name),
                *([] if value is True else values if name == "box" else [",".join(values)]),
            ]
    return words


def _one_line(error: EddycatError) -> str:
    return str(error).replace("\nNothing was written.", "")
