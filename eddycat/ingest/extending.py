"""The series that a catalog will hold once more files are added. Nothing is stored here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.errors import EddycatError, flag
from eddycat.flow.domain import Domain
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.scales import Scales
from eddycat.flow.series import Series
from eddycat.flow.statistics import Statistics
from eddycat.ingest.scanner import Surveyed
from eddycat.ingest.survey import survey
from eddycat.ingest.timeline import place_in_time

# The most that added snapshots may move the volume mean of u′v′ before the user must decide.
_TOLERATED_DRIFT = 0.05


def extended_series(
    catalog: Catalog,
    paths: Sequence[Path],
    given: Scales,
    said: Description,
    *,
    keep_statistics: bool,
) -> Series:
    """Its series with the new snapshots among `paths` added, and moved ones found again."""
    run, series, root = catalog.series_run, catalog.series, catalog.path
    _require_same_options(given, said, series.domain, paths[0], root)
    snapshots = list(series.snapshots)
    numbers = {(record.path, record.place): snapshot for snapshot, record in enumerate(snapshots)}
    stamps = {record.path: record.stamp for record in snapshots}
    unread = [path for path in paths if path not in stamps or Stamp.of(path) != stamps[path]]
    if not unread:
        return series

    by_contents: dict[str, list[int]] = {}
    for snapshot, record in enumerate(snapshots):
        by_contents.setdefault(record.fingerprint, []).append(snapshot)

    def same_as(found: Surveyed) -> list[int]:
        """A catalogued snapshot, in its old place, under its old name, or else no longer there."""
        twins = [
            s for s in by_contents.get(found.fingerprint, []) if snapshots[s].place == found.place
        ]
        same = [s for s in twins if snapshots[s].path == found.path]
        same += [s for s in twins if snapshots[s].path.name == found.path.name]
        return same + [s for s in twins if not snapshots[s].path.exists()]

    files, added = survey(
        unread,
        series.domain,
        root,
        series.parsed,
        beside=series.snapshots,
        is_catalogued=lambda each: bool(same_as(each)),
    )
    new = []
    for file in files:
        number = numbers.get((file.path, file.place))
        if number is not None and series.snapshots[number].fingerprint != file.fingerprint:
            raise EddycatError(
                f"{file.path} has changed since it was ingested as snapshot {number}."
                "\nNothing was written. Put the original back, or add --rebuild."
            )
        if same := same_as(file):
            snapshots[same[0]] = replace(snapshots[same[0]], path=file.path, stamp=file.stamp)
        else:
            new.append(file)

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


def _require_same_options(
    given: Scales, said: Description, domain: Domain, path: Path, root: Path
) -> None:
    stored, described = domain.scales, domain.description.known()
    wanted = given.over(domain.stated).completed(domain.geometry.half_height, path)
    unknown = [flag(name) for name in wanted.known() if name not in stored.known()]
    other = [flag(name) for name, value in said.known().items() if value != described.get(name)]
    difference = stored.difference(wanted) or (unknown and f"no {' or '.join(unknown)}")
    if difference := difference or (other and f"another {other[0]}, or none"):
        raise EddycatError(
            f"{root} was made with {difference}.\nNothing was written. "
            "Leave that out to keep the catalog's, or add --rebuild to use the new one."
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
