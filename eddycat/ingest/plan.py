"""The series that a new or rebuilt catalog will hold. Nothing is stored here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eddycat import progress
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Store
from eddycat.catalog.stored_series import load_domain, load_snapshots, series_run
from eddycat.errors import EddycatError, require_room
from eddycat.flow.domain import Domain
from eddycat.flow.glance import Glance
from eddycat.flow.parsed import Parsed
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.recording import open_recording
from eddycat.flow.scales import Scales
from eddycat.flow.series import Series, Snapshot
from eddycat.flow.statistics import Statistics
from eddycat.ingest.plausibility import check_axes, check_mean_flow
from eddycat.ingest.scanner import Surveyed, frames_of
from eddycat.ingest.survey import survey
from eddycat.ingest.timeline import JITTER, place_in_time, time_step

_BYTES_FOR_A_POINTS_STATISTICS = 500


def new_series(
    paths: Sequence[Path],
    given: Scales,
    said: Description,
    root: Path,
    parsed: Parsed,
    replacing: Run | None,
) -> tuple[Run, Series]:
    """A series with statistics of its own, over `paths` and the files of the one it replaces."""
    inherited, old_step = Scales(), None
    if replacing is not None:
        inherited, old_step = load_domain(replacing).stated, replacing.settings["step"]
        paths = _with_catalogued(paths, list(load_snapshots(Store(root), replacing).values()))
    with open_recording(paths[0], said) as first:
        glance = Glance.at(first, frames_of(first)[0].place)
        check_axes(first, glance)
        domain = Domain.of(first, glance, said, given, inherited)
    if domain.grid.may_be_masked:
        work = f"With no periodic axis, each point of {paths[0]} has its own statistics, which"
        require_room(_BYTES_FOR_A_POINTS_STATISTICS * math.prod(domain.grid.shape), work)
    files, statistics = survey(paths, domain, root, parsed)
    assert statistics is not None
    require_statistics(domain, statistics, paths[0])
    if not first.description.unchecked:
        check_mean_flow(domain, statistics, paths[0], first.roles)
    if not domain.base_flow and not said.advection and _has_no_mean(statistics):
        domain = replace(domain, fitted_advection=True)

    scales, step = domain.scales, time_step(files)
    step_given = bool(given.dt_plus or given.dt)
    if any(file.time_plus is not None for file in files):
        step = _stated_step(files, step, scales.dt_plus, insist=step_given)
        scales = replace(scales, dt_plus=step)
    elif (inherited.dt_plus or inherited.dt) and not step_given and step not in (None, old_step):
        raise EddycatError(
            f"The files are now numbered {step:g} apart, not {old_step:g} as in {root}. "
            "Give the time between neighbours anew, as --dt-plus or --dt."
        )
    snapshots = place_in_time(files, [], step=step or 1, dt_plus=scales.dt_plus)
    series = Series(replace(domain, scales=scales), snapshots, statistics, statistics, parsed)
    return series_run(Store(root), series, step or 1), series


def require_statistics(domain: Domain, statistics: Statistics, path: Path) -> None:
    """With no periodic axis, a mean and an rms can only be taken over time."""
    if domain.grid.may_be_masked and (most := statistics.samples.max()) < 2:
        raise EddycatError(
            f"{path} has no valid vector. Check the export, and --invalid."
            if most == 0
            else f"{path} is a single frame. With no periodic axis, the mean and rms at each point "
            "are taken over time, so one frame has no fluctuations. Ingest the whole series."
        )


def _stated_step(
    files: Sequence[Surveyed], step: float | None, dt_plus: float | None, *, insist: bool
) -> float | None:
    """The time step of files that state their times: `dt_plus` if that fits, else their own."""
    if untimed := [file.path for file in files if file.time_plus is None]:
        raise EddycatError(f"{untimed[0]} states no time, but others do. Give it its own catalog.")
    if step is None or (dt_plus and abs(step - dt_plus) <= JITTER * dt_plus):
        return dt_plus
    if insist:
        raise EddycatError(
            f"{files[0].path} and the files after it state times {step:g} apart, not {dt_plus:g}. "
            "Leave --dt-plus and --dt out or, if those are not times, add --coordinates t=none."
        )
    return step


def _with_catalogued(paths: Sequence[Path], snapshots: Sequence[Snapshot]) -> list[Path]:
    """The catalogued files in their order, each where it now is, and then the new ones."""
    known = {record.path for record in snapshots}
    elsewhere: dict[str, list[Path]] = {}
    for path in paths:
        if path not in known:
            elsewhere.setdefault(path.name, []).append(path)

    def whereabouts(path: Path) -> Path | None:
        if path.exists():
            return path
        namesakes = elsewhere.get(path.name)
        return namesakes.pop(0) if namesakes else None

    kept = [whereabouts(path) for path in dict.fromkeys(record.path for record in snapshots)]
    if lost := kept.count(None):
        progress.note(f"Leaving out {progress.count(lost, 'file')} that cannot be found.")
    present = dict.fromkeys(path for path in kept if path is not None)
    return [*present, *(path for path in paths if path not in present)]


def _has_no_mean(statistics: Statistics) -> bool:
    """Whether the files hold fluctuations, or a flow that goes nowhere."""
    return bool(np.mean(statistics.mean**2) < 0.25 * statistics.variance.mean())
