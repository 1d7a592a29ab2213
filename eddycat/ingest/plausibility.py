"""Stopping where the mean flow contradicts what was said of the axes, the walls or u_τ.

Each check looks for the clear sign of a usual mistake, and is silent on a flow with no clear mean.
"""

from pathlib import Path

import numpy as np

from eddycat.errors import EddycatError
from eddycat.flow.domain import Domain
from eddycat.flow.glance import Glance
from eddycat.flow.grid import Floats, Grid
from eddycat.flow.law_of_the_wall import reichardt
from eddycat.flow.readers.recording import Recording
from eddycat.flow.statistics import Statistics

# The factor by which the rise of U⁺ may be off: in the viscous layer, and where the first points
# lie beyond it and the law of the wall has to stand in.
_RESOLVED_MARGIN, _UNRESOLVED_MARGIN = 1.8, 3.0


def check_axes(recording: Recording, glance: Glance) -> None:
    """In a volume, the mean flow varies along the wall-normal axis more than along the others."""
    across, *others = (profile.var() for profile in glance.profiles)
    for variance, name in zip(others, recording.roles[::-2], strict=True):
        clear = variance > max(4 * across, 0.25 * np.mean(glance.spread**2))
        if clear and recording.shape[1] > 1 and not recording.description.unchecked:
            raise _contradiction(
                recording.path,
                f"has a mean flow that varies along {name}, and hardly along {recording.roles[1]}",
                f"Give --wall-normal {name}, or check --order",
            )


def check_mean_flow(domain: Domain, statistics: Statistics, path: Path, roles: str) -> None:
    """`roles` are the file's names for the axes."""
    grid, weights = domain.grid, statistics.samples * np.ones_like(statistics.uv)

    def by_row(field: Floats) -> Floats:
        return (field * weights).sum((-2, -1)) / np.maximum(weights.sum((1, 2)), 1)

    measured = weights.any((1, 2))
    mean = by_row(statistics.mean)[:, measured]
    mean[0] += np.broadcast_to(domain.base_flow or 0.0, measured.shape)[measured]
    rms = np.sqrt(by_row(statistics.variance))[:, measured]
    speeds = np.sqrt((mean**2).mean(axis=1))
    fastest = int(speeds.argmax())
    if speeds[fastest] > max(3 * speeds[0], rms.max()) and (grid.has_wall or grid.homogeneous):
        raise _contradiction(
            path,
            f"has a mean flow along {roles[fastest]}, and hardly any along {roles[0]}",
            "Check --streamwise, --wall-normal and the order of --variables",
        )
    backward = mean[0].mean() < -rms[0].max() and mean[0].max() < -0.1 * mean[0].min()
    if backward and (grid.has_wall or grid.homogeneous):
        raise _contradiction(
            path,
            "has a mean flow against its streamwise axis, which would swap the classes",
            f"Turn it round, as with --streamwise=-{roles[0]}",
        )
    parallel = speeds[0] > 5 * speeds[1] and np.ptp(mean[0]) > 2 * rms[0].max()
    lacks_mean = domain.fitted_advection and speeds[0] < 3 * rms[0].max()
    if not parallel or lacks_mean or measured.sum() < 5:
        return
    y = grid.y.points[measured]
    ends = {"lower": slice(None), "upper": slice(None, None, -1)}
    shears = {side: _shear(y[inward], mean[0, inward]) for side, inward in ends.items()}
    walls = {"lower": grid.lower_wall, "upper": grid.upper_wall}
    found = []
    for (side, inward), reaches in zip(ends.items(), grid.reaches_wall, strict=True):
        sheared = shears[side] >= 0.2 * max(shears.values())
        wall, profile, calming = walls[side], mean[0, inward], rms[0, inward]
        if wall is None:
            if sheared and grid.homogeneous and _is_near_wall(profile, calming):
                raise _contradiction(
                    path,
                    f"has a mean flow that falls toward a wall at the {side} end of {roles[1]}",
                    "Give each wall's position as --wall-at",
                )
        elif reaches or None in walls.values():
            if not sheared:
                other = "upper" if side == "lower" else "lower"
                raise _contradiction(
                    path,
                    f"has no wall at the {side} end of {roles[1]}: its mean flow has almost no "
                    "shear there",
                    f"For a half channel or a boundary layer give --walls {other}, or --wall-at",
                )
            found.append((side, np.abs(y[inward] - wall), profile, calming))
    for side, heights, profile, calming in found:
        _check_wall(grid, heights, profile, calming, path, side)


def _check_wall(
    grid: Grid, heights: Floats, mean: Floats, rms: Floats, path: Path, side: str
) -> None:
    if heights[0] < 0.01 * heights[1] and grid.homogeneous and _is_near_wall(mean, rms):
        raise _contradiction(
            path,
            f"has its {side}most points in the flow, not on the wall",
            "Give each wall's position as --wall-at",
        )
    if not grid.wall_units:
        return
    above = max(1, min(int(np.searchsorted(heights, max(3, 3 * heights[0]))), len(heights) // 2))
    expected = np.ptp(reichardt(heights[[0, above]]))
    ratio = abs(mean[above] - mean[0]) / expected
    margin = _RESOLVED_MARGIN if heights[above] < 10 else _UNRESOLVED_MARGIN
    if not 1 / margin < ratio < margin:
        raise _contradiction(
            path,
            f"has {ratio:.2g} times the shear that its u_tau implies, between y+ = "
            f"{heights[0]:.3g} and {heights[above]:.3g} from the {side} wall",
            "Check --u-tau, --nu and --re-tau, and that they are in the data's units",
        )


def _shear(y: Floats, mean: Floats) -> float:
    """The most in the first fifth of the rows, since PIV often loses the very first."""
    return float(np.abs(np.diff(mean) / np.diff(y))[: max(1, len(y) // 5)].max())


def _is_near_wall(mean: Floats, rms: Floats) -> bool:
    """Whether the first row is just off a wall at rest: both mean and rms grow fast from it."""
    slow = 0.15 * abs(mean[1]) < abs(mean[0]) < 0.75 * abs(mean[1])
    return bool(slow and 0.15 * rms[1] < rms[0] < 0.8 * rms[1])


def _contradiction(path: Path, cause: str, remedy: str) -> EddycatError:
    return EddycatError(
        f"{path} {cause}.\nNothing was written. {remedy}. If all is right, add --unchecked."
    )
