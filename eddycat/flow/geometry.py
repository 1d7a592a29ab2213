"""Where a flow's walls are and which of its axes wrap: as stated, or else as the flow shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eddycat.flow.glance import Glance
from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.recording import Recording

# A wall farther from the data than this many times its height was given in another unit.
_FARTHEST_WALL = 10


@dataclass(frozen=True)
class Geometry:
    """In the data's units."""

    lower_wall: float | None
    upper_wall: float | None
    half_height: float | None
    """Half the gap between two walls, or the whole height of a half channel."""
    periodic: tuple[int, ...]
    """The array axes that wrap."""
    rows: tuple[int, int]
    """The start and stop of those that lie in the fluid."""
    sizes: tuple[int, int]
    """Points in z and x, without one that repeats the first."""

    @classmethod
    def of(cls, recording: Recording, glance: Glance, *, has_box: bool) -> Self:
        """With a box, or with no coordinates but y, it is a channel unless it is said not to be."""
        channel = has_box or recording.x is None
        periodic = _periodic(recording, glance, channel=channel)
        lower, upper = _walls(recording, glance, channel=channel)
        y = recording.y
        assert y is not None
        slack = 0.01 * np.gradient(y)
        wet = np.flatnonzero(
            (y + slack > (-np.inf if lower is None else lower))
            & (y - slack < (np.inf if upper is None else upper))
        )
        if len(wet) < 3:
            raise LayoutError(f"has {_range(recording)}, which is behind its wall. Check --wall-at")
        nz, nx = (recording.shape[a] - (a in periodic and glance.repeats(a)) for a in (1, 2))
        is_channel = 2 in periodic or None not in (lower, upper)
        half_height = _half_height(y[wet], lower, upper) if is_channel else None
        return cls(lower, upper, half_height, periodic, (int(wet[0]), int(wet[-1]) + 1), (nz, nx))


def is_even(points: Floats) -> bool:
    even = np.linspace(points[0], points[-1], len(points))
    return bool((np.abs(points - even) < 0.02 * (even[1] - even[0])).all())


def _periodic(recording: Recording, glance: Glance, *, channel: bool) -> tuple[int, ...]:
    said = recording.description.periodic
    normal = recording.roles[1]
    if said and normal in said:
        raise LayoutError(
            f"is read with {normal} as its wall-normal axis, which cannot be periodic. "
            "Check --wall-normal and --periodic"
        )
    periodic = []
    for axis, name in ((1, recording.roles[2]), (2, recording.roles[0])):
        points = recording.points[axis]
        if recording.shape[axis] == 1:
            continue
        even = points is None or is_even(points)
        if said is not None or channel or points is None:
            wraps = said is None or name in said
        else:  # the edges of a plane are where the camera's view ends
            wraps = recording.shape[1] > 1 and even and glance.wraps(axis)
        if wraps and not even:
            raise LayoutError(
                f"is unevenly spaced in {name}, which a periodic axis is not. If {name} is the "
                f"wall-normal axis give --wall-normal {name}, and otherwise --periodic"
            )
        if points is None and not wraps:
            raise LayoutError(f"has no `{name}` coordinates. Give them as --coordinates")
        periodic += [axis] * wraps
    return tuple(periodic)


def _walls(
    recording: Recording, glance: Glance, *, channel: bool
) -> tuple[float | None, float | None]:
    y, sides, at = recording.y, recording.description.walls, recording.description.wall_at
    assert y is not None
    first, last = float(y[0]), float(y[-1])
    if at is None:
        if sides is None and not channel:
            is_volume = recording.shape[1] > 1
            lower, upper = (is_volume and glance.on_wall(y, end) for end in (0, -1))
        else:
            lower, upper = ((sides or "both") in ("both", side) for side in ("lower", "upper"))
        return first if lower else None, last if upper else None

    height = last - first
    if any(abs(wall - first) > _FARTHEST_WALL * height for wall in at) and not recording.layout:
        raise LayoutError(
            f"has {_range(recording)}, far from a wall at {at[-1]:g}. Check --wall-at"
        )
    if sides not in (None, *(["both"] if len(at) == 2 else ["lower", "upper"])):
        raise LayoutError(f"is given --walls {sides} and {len(at)} as --wall-at. Make them agree")
    if len(at) == 2:
        return at[0], at[1]
    if sides is None and first + height / 3 < at[0] < last - height / 3:
        raise LayoutError(
            f"has {_range(recording)}, so a wall at {at[0]:g} could face either way. "
            "Add --walls lower or --walls upper"
        )
    is_lower = sides == "lower" if sides else at[0] < first + height / 2
    return (at[0], None) if is_lower else (None, at[0])


def _half_height(y: Floats, lower: float | None, upper: float | None) -> float | None:
    if lower is not None and upper is not None:
        return (upper - lower) / 2
    if lower is None and upper is None:
        return None
    heights = y - lower if lower is not None else (upper - y)[::-1]  # type: ignore[operator]
    # Where points are the centres of cells, the centreline is half a cell beyond the last.
    on_centres = heights[0] > 0.01 * heights[1]
    return float(heights[-1] + on_centres * (heights[-1] - heights[-2]) / 2)


def _range(recording: Recording) -> str:
    assert recording.y is not None
    metres = " m" if recording.in_metres else ""
    return f"{recording.roles[1]} from {recording.y[0]:g} to {recording.y[-1]:g}{metres}"
