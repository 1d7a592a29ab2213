"""The first pass of `ingest`: check every new file and take its statistics, storing nothing."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from eddycat import progress
from eddycat.catalog import folder
from eddycat.catalog.runs import digest
from eddycat.catalog.stored_series import read_moments, write_moments
from eddycat.errors import EddycatError
from eddycat.files import replacing
from eddycat.flow.grid import Grid, describe_shape
from eddycat.flow.hdf5 import SnapshotFile, open_snapshot
from eddycat.flow.scales import Scales
from eddycat.flow.scan import scan
from eddycat.flow.series import Stamp
from eddycat.flow.statistics import Statistics


class Surveyed(NamedTuple):
    path: Path
    stamp: Stamp
    fingerprint: str
    time_plus: float | None


@dataclass(frozen=True)
class Layout:
    """What all the files of a catalog have in common."""

    grid: Grid
    scales: Scales
    components: int

    @classmethod
    def of(cls, path: Path, given: Scales, inherited: Scales) -> Self:
        """From the first file: its own scales, then those `given`, then those `inherited`."""
        with open_snapshot(path) as file:
            if difference := file.scales.difference(given):
                raise EddycatError(f"{path} states {difference}. Leave that option out.")
            scales = given.over(file.scales).over(inherited)
            scales = scales.completed((file.y[-1] - file.y[0]) / 2, path)
            return cls(scales.channel_grid(file.y, file.shape), scales, file.components)

    def require_match(self, file: SnapshotFile) -> None:
        """Refuse a file that is not of the same channel."""
        ours = self.grid
        half_height = (file.y[-1] - file.y[0]) / 2
        heights = self.scales.channel_grid(file.y, file.shape).y
        stated = Scales(**file.scales.known() | {"dt_plus": None})
        if file.shape != ours.shape:
            cause = (
                f"has {describe_shape(file.shape)} points, "
                f"but the catalog's grid has {describe_shape(ours.shape)}"
            )
        elif file.components != self.components:
            cause = f"has {file.components} components, but the catalog has {self.components}"
        elif (
            np.abs(heights.points - ours.y.points) > 0.01 * ours.y.widths
        ).any() or not np.isclose(half_height, self.half_height, rtol=1e-3):
            cause = "has other y coordinates than the catalog's grid"
        elif difference := stated.difference(self.scales):
            cause = f"states {difference} as in the catalog"
        else:
            return self._require_box(file)
        raise EddycatError(
            f"{file.path} {cause}.\nNothing was written. Ingest it into a catalog of its own."
        )

    def _require_box(self, file: SnapshotFile) -> None:
        for axis, side in zip("xz", self.scales.box or (), strict=True):
            span = file.span(axis)
            if span is not None and not np.isclose(span / self.half_height, side, rtol=2e-3):
                raise EddycatError(
                    f"{file.path} has {axis} coordinates with a period of "
                    f"{span / self.half_height:.5g} half-heights, but --box gives {side:.5g}. "
                    "Correct --box, or drop a last point that repeats the first."
                )

    @property
    def half_height(self) -> float:
        """In the data's units: a wall unit is ν/u_τ."""
        nu, u_tau = self.scales.nu, self.scales.u_tau
        return self.grid.y.length / 2 * (nu / u_tau if nu and u_tau else 1)


def survey(
    paths: Sequence[Path], layout: Layout, root: Path, *, uncounted: Collection[Path] = ()
) -> tuple[list[Surveyed], Statistics | None]:
    """Each file's fingerprint, and the statistics in wall units of all but the `uncounted`.

    A file with the name and values of an earlier one is a copy, and is left out. After Ctrl-C the
    work so far is left in the catalog at `root`, for the same call to pick up.
    """
    stamps = [Stamp.of(path) for path in paths]
    task = [list(map(str, paths)), stamps, sorted(map(str, uncounted)), layout.scales.known()]
    checkpoint = root / "scratch" / f"survey-{digest(task)}"
    # One name for both, so that an interrupt cannot come between their two updates.
    state = _restore(checkpoint, paths, stamps)
    firsts = {(file.path.name, file.fingerprint): file.path for file in reversed(state[0])}
    try:
        with progress.bar("Statistics", len(paths), done=len(state[0])) as update:
            for path, stamp in list(zip(paths, stamps, strict=True))[len(state[0]) :]:
                with open_snapshot(path) as file:
                    layout.require_match(file)
                    statistics, fingerprint = scan(file, layout.grid)
                    surveyed = Surveyed(path, stamp, fingerprint, file.time_plus)
                files, total = state
                is_copy = firsts.setdefault((path.name, fingerprint), path) != path
                if path not in uncounted and not is_copy:
                    total = statistics if total is None else total + statistics
                state = [*files, surveyed], total
                update(len(files) + 1, f"{len(files) + 1} of {len(paths)}")
    except (KeyboardInterrupt, SystemError):  # the second is how numba may pass on the first
        if state[0]:
            folder.create(root)
            _keep(checkpoint, *state)
        raise
    if checkpoint.exists():
        shutil.rmtree(checkpoint)
    files, total = state
    originals = [file for file in files if firsts[file.path.name, file.fingerprint] == file.path]
    if copies := len(files) - len(originals):
        progress.note(f"Leaving out {progress.count(copies, 'file')} that another folder has too.")
    return originals, total and total.scaled(1 / (layout.scales.u_tau or 1))


def _keep(checkpoint: Path, files: list[Surveyed], total: Statistics | None) -> None:
    moments = checkpoint / f"{len(files)}.npz"
    if total is not None and not moments.exists():
        write_moments(moments, total)
    with replacing(checkpoint / "files.json") as draft:
        draft.write_text(json.dumps([(file.fingerprint, file.time_plus) for file in files]))


def _restore(
    checkpoint: Path, paths: Sequence[Path], stamps: Sequence[Stamp]
) -> tuple[list[Surveyed], Statistics | None]:
    if not (checkpoint / "files.json").exists():
        return [], None
    done = json.loads((checkpoint / "files.json").read_text())
    files = [Surveyed(paths[i], stamps[i], *entry) for i, entry in enumerate(done)]
    moments = checkpoint / f"{len(files)}.npz"
    return files, read_moments(moments) if moments.exists() else None
