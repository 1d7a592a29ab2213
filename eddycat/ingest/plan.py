"""The series that a catalog will hold once some files are added. Nothing is stored here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Store
from eddycat.catalog.stored_series import series_run
from eddycat.errors import EddycatError, flag
from eddycat.flow.grid import Grid
from eddycat.flow.scales import Scales
from eddycat.flow.series import Series, Snapshot, Stamp
from eddycat.flow.statistics import Statistics
from eddycat.ingest.survey import Layout, Surveyed, survey
from eddycat.ingest.timeline import JITTER, place_in_time, time_step

# The most that added snapshots may move the volume mean of u′v′ before the user must decide.
_TOLERATED_DRIFT = 0.05


def new_series(
    paths: Sequence[Path], given: Scales, root: Path, *, replacing: Catalog | None = None
) -> tuple[Run, Series]:
    """A series with statistics of its own, over `paths` and the files of the one it replaces."""
    inherited, old_step = Scales(), None
    if replacing is not None:
        inherited, old_step = replacing.series.scales, replacing.series_run.settings["step"]
        paths = _with_catalogued(paths, replacing.series.snapshots)
    layout = Layout.of(paths[0], given, inherited)
    files, statistics = survey(paths, layout, root)
    assert statistics is not None
    _require_two_walls(statistics, layout.grid, paths[0])

    scales, step = layout.scales, time_step(files)
    step_given = bool(given.dt_plus or given.dt)
    if any(file.time_plus is not None for file in files):
        step = _stated_step(files, step, scales.dt_plus, insist=step_given)
        scales = replace(scales, dt_plus=step)
    elif inherited.dt_plus and not step_given and step not in (None, old_step):
        raise EddycatError(
            f"The files are now numbered {step:g} apart, not {old_step:g} as in {root}. "
            "Give the time between neighbours anew, as --dt-plus or --dt."
        )
    snapshots = place_in_time(files, [], step=step or 1, dt_plus=scales.dt_plus)
    series = Series(layout.grid, scales, snapshots, statistics, statistics)
    return series_run(Store(root), series, step or 1), series


def extended_series(
    run: Run,
    series: Series,
    paths: Sequence[Path],
    given: Scales,
    root: Path,
    *,
    keep_statistics: bool,
) -> Series:
    """`series` with the new files among `paths` added, and those that have moved found again."""
    layout = Layout(series.grid, series.scales, series.components)
    _require_same_scales(given, layout, paths[0], root)
    snapshots = list(series.snapshots)
    numbers = {record.path: snapshot for snapshot, record in enumerate(snapshots)}
    unread = [p for p in paths if p not in numbers or Stamp.of(p) != snapshots[numbers[p]].stamp]
    if not unread:
        return series

    # A file of a known name may be a catalogued snapshot, in its old place or a new one.
    names = {record.path.name for record in snapshots}
    gone = {record.stamp.bytes for record in snapshots if not record.path.exists()}
    familiar = {path for path in unread if path.name in names or Stamp.of(path).bytes in gone}
    files, added = survey(unread, layout, root, uncounted=familiar)
    by_contents: dict[str, list[int]] = {}
    for snapshot, record in enumerate(snapshots):
        by_contents.setdefault(record.fingerprint, []).append(snapshot)
    new = []
    for file in files:
        twins = by_contents.get(file.fingerprint, [])
        if file.path in numbers and numbers[file.path] not in twins:
            raise EddycatError(
                f"{file.path} has changed since it was ingested as snapshot {numbers[file.path]}."
                "\nNothing was written. Put the original back, or add --rebuild."
            )
        same = [s for s in twins if snapshots[s].path == file.path]
        same += [s for s in twins if snapshots[s].path.name == file.path.name]
        same += [s for s in twins if not snapshots[s].path.exists()]
        if same:
            snapshots[same[0]] = replace(snapshots[same[0]], path=file.path, stamp=file.stamp)
        else:
            new.append(file)
    if strangers := [file.path for file in new if file.path in familiar]:
        _, theirs = survey(strangers, layout, root)
        added = added + theirs if added and theirs else theirs

    overall = series.overall + added if added else series.overall
    if added and not keep_statistics:
        _require_little_drift(series, overall, len(new))
    step, dt_plus = run.settings["step"], series.scales.dt_plus
    placed = place_in_time(new, snapshots, step=step, dt_plus=dt_plus)
    if between := [
        record.path for record in placed if abs(record.frame - round(record.frame)) > 1e-3
    ]:
        raise EddycatError(
            f"{between[0]} lies between two of the catalog's time steps.\nNothing was written. "
            "Add --rebuild, and the new --dt-plus unless the files state their times."
        )
    return replace(series, snapshots=snapshots + placed, overall=overall)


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
            "Leave --dt-plus and --dt out."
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

    kept = [whereabouts(record.path) for record in snapshots]
    if lost := kept.count(None):
        progress.note(f"Leaving out {progress.count(lost, 'snapshot')} whose files are gone.")
    present = dict.fromkeys(path for path in kept if path is not None)
    return [*present, *(path for path in paths if path not in present)]


def _require_same_scales(given: Scales, layout: Layout, path: Path, root: Path) -> None:
    stored = layout.scales
    wanted = given.over(stored).completed(layout.half_height, path)
    unknown = [flag(name) for name in wanted.known() if name not in stored.known()]
    if difference := stored.difference(wanted) or (unknown and f"no {' or '.join(unknown)}"):
        raise EddycatError(
            f"{root} was made with {difference}.\nNothing was written. "
            "Leave the scales out to keep the catalog's, or add --rebuild to use the new ones."
        )


def _require_two_walls(statistics: Statistics, grid: Grid, path: Path) -> None:
    """A mean flow with next to no shear at one end of y has a centreline or free stream there."""
    mean = statistics.mean[0].mean(axis=(1, 2))
    shear = np.abs(np.diff(mean) / np.diff(grid.y.points))[[0, -1]]
    if np.ptp(mean) > 3 * statistics.rms[0].max() and shear.min() < 0.2 * shear.max():
        end = "lower" if shear[0] < shear[1] else "upper"
        raise EddycatError(
            f"{path} has no wall at the {end} end of y: its mean flow has almost no shear there."
            "\nNothing was written. Only a whole channel, from wall to wall, can be ingested."
        )


def _require_little_drift(series: Series, overall: Statistics, added: int) -> None:
    before, after = (
        float((statistics.uv_scale * series.grid.weights).mean())
        for statistics in (series.statistics, overall)
    )
    if abs(after - before) > _TOLERATED_DRIFT * before:
        raise EddycatError(
            f"With {progress.count(added, 'more snapshot')}, the volume mean of u'v' goes from "
            f"{before:.4g} to {after:.4g}, over {_TOLERATED_DRIFT:.0%} away from the statistics "
            "that fix the threshold.\nNothing was written. Add --keep-statistics to keep the "
            "threshold, or --rebuild to take new statistics and segment everything again."
        )
