"""The series that a catalog will hold once some files are added. Nothing is stored here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eddycat import progress
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Store
from eddycat.catalog.stored_series import series_run
from eddycat.errors import EddycatError
from eddycat.flow.scales import Scales
from eddycat.flow.series import Series, Snapshot, Stamp
from eddycat.flow.statistics import Statistics
from eddycat.ingest.survey import Layout, survey
from eddycat.ingest.timeline import place_in_time, time_step

# The most that added snapshots may move the volume mean of u′v′ before the user must decide.
_TOLERATED_DRIFT = 0.05


def new_series(
    paths: Sequence[Path], given: Scales, root: Path, *, replacing: Series | None = None
) -> tuple[Run, Series]:
    """A series with statistics of its own, over `paths` and the files of the one it replaces."""
    inherited = Scales()
    if replacing is not None:
        inherited = replacing.scales
        paths = _with_catalogued(paths, replacing.snapshots)
    layout = Layout.of(paths[0], given, inherited)
    files, statistics = survey(paths, layout, root)
    assert statistics is not None
    scales, step = layout.scales, time_step(files)
    if any((file.time_plus is None) != (files[0].time_plus is None) for file in files):
        odd = next(file.path for file in files if file.time_plus is None)
        raise EddycatError(f"{odd} states no time, but other files do. Give it its own catalog.")
    if files[0].time_plus is not None:
        step = step or scales.dt_plus
        scales = replace(scales, dt_plus=step)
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
    snapshots += place_in_time(new, snapshots, step=step, dt_plus=dt_plus)
    return replace(series, snapshots=snapshots, overall=overall)


def _with_catalogued(paths: Sequence[Path], snapshots: Sequence[Snapshot]) -> list[Path]:
    """The catalogued files in their order, each where it now is, and then the new ones."""
    known = {record.path for record in snapshots}
    elsewhere = {path.name: path for path in paths if path not in known}
    kept = [
        record.path if record.path.exists() else elsewhere.get(record.path.name)
        for record in snapshots
    ]
    if lost := kept.count(None):
        progress.note(f"Leaving out {progress.count(lost, 'snapshot')} whose files are gone.")
    present = dict.fromkeys(path for path in kept if path is not None)
    return [*present, *(path for path in paths if path not in present)]


def _require_same_scales(given: Scales, layout: Layout, path: Path, root: Path) -> None:
    stored = layout.scales
    wanted = given.over(stored).completed(layout.half_height, path)
    unknown = wanted.known().keys() - stored.known().keys()
    if difference := stored.difference(wanted) or (unknown and "fewer scales than are now given"):
        raise EddycatError(
            f"{root} was made with {difference}.\nNothing was written. "
            "Leave the scales out to keep the catalog's, or add --rebuild to use the new ones."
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
