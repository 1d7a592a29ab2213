"""A rectilinear grid. Arrays on it are (y, z, x); a plane has one point in z."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Field = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Axis:
    """Ascending grid points, and the period if the axis wraps."""

    points: Floats
    period: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", np.asarray(self.points, np.float64))
        if not (np.isfinite(self.points).all() and (np.diff(self.points) > 0).all()):
            raise ValueError("the points of an axis must be finite and ascending")

    @classmethod
    def periodic(cls, size: int, period: float) -> Self:
        """Evenly spaced points from 0, with the one at the period left out."""
        return cls(np.linspace(0, period, size, endpoint=False), period)

    @classmethod
    def flat(cls) -> Self:
        """The z axis of a plane. Its one cell has unit width, which turns volumes into areas."""
        return cls(np.zeros(1))

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def faces(self) -> Floats:
        """Cell faces, halfway between points. A bounded axis ends at its end points."""
        points = self.points
        if self.period is not None:
            before, after = points[-1] - self.period, points[0] + self.period
        elif len(points) == 1:
            before, after = points[0] - 1, points[0] + 1
        else:
            before, after = points[0], points[-1]
        extended = np.concatenate([[before], points, [after]])
        return (extended[:-1] + extended[1:]) / 2

    @cached_property
    def widths(self) -> Floats:
        return np.diff(self.faces)

    @property
    def length(self) -> float:
        return float(self.faces[-1] - self.faces[0])


@dataclass(frozen=True, eq=False)
class Grid:
    """Three axes and the walls, in wall units or, where those are unknown, the data's own."""

    y: Axis
    z: Axis
    x: Axis
    lower_wall: float | None = None
    upper_wall: float | None = None
    wall_units: bool = True

    def __post_init__(self) -> None:
        if self.y.period is not None:
            raise ValueError("y is the wall-normal axis, and cannot be periodic")

    @property
    def axes(self) -> tuple[Axis, Axis, Axis]:
        return self.y, self.z, self.x

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.y), len(self.z), len(self.x)

    @property
    def is_plane(self) -> bool:
        return len(self.z) == 1

    @property
    def volume(self) -> float:
        return self.y.length * self.z.length * self.x.length

    @property
    def homogeneous(self) -> tuple[int, ...]:
        """The array axes that statistics are averaged over: the periodic ones."""
        return tuple(i for i, axis in enumerate(self.axes) if axis.period is not None)

    @property
    def may_be_masked(self) -> bool:
        """Whether each point has statistics of its own, so that NaN can mark an invalid vector."""
        return not self.homogeneous

    @cached_property
    def cells(self) -> Floats:
        """The volume of every cell."""
        return np.einsum("j,k,i->jki", *(axis.widths for axis in self.axes))

    @cached_property
    def weights(self) -> Floats:
        """Cell volumes, scaled to a mean of one, and with one entry along each periodic axis.

        The plain mean of `weights * field` is the field's volume mean.
        """
        y, z, x = (axis.widths if axis.period is None else np.ones(1) for axis in self.axes)
        volumes: Floats = np.einsum("j,k,i->jki", y, z, x)
        return volumes / volumes.mean()

    def nearer_upper_wall(self, y: Floats) -> NDArray[np.bool_]:
        """Whether each height belongs to the upper wall. The centre belongs to the lower."""
        if self.lower_wall is None or self.upper_wall is None:
            return np.full(y.shape, self.upper_wall is not None)
        half_height = (self.upper_wall - self.lower_wall) / 2
        return y > self.lower_wall + half_height * (1 + 1e-9)

    def wall_distance(self, y: Floats, upper: NDArray[np.bool_]) -> Floats:
        """Distance from the upper wall where `upper`, else from the lower. With no wall, y."""
        return np.where(upper, (self.upper_wall or 0.0) - y, y - (self.lower_wall or 0.0))

    @cached_property
    def heights(self) -> Floats:
        """Each row's distance from its nearer wall."""
        return self.wall_distance(self.y.points, self.nearer_upper_wall(self.y.points))

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether there are two walls, and each row has its image in the other half."""
        mismatch = np.abs(self.heights - self.heights[::-1])
        two_walls = self.lower_wall is not None and self.upper_wall is not None
        return two_walls and bool((mismatch < _SAME_PLACE * self.y.widths).all())

    @property
    def folded_heights(self) -> Floats:
        """`heights`, with the very same number for a row and its image, to group them by."""
        return np.minimum(self.heights, self.heights[::-1]) if self.is_symmetric else self.heights

    @cached_property
    def mirror(self) -> Floats:
        """For each row, the sign that makes v point away from the nearer wall; 0 at the centre."""
        signs = np.where(self.nearer_upper_wall(self.y.points), -1.0, 1.0)
        if self.lower_wall is not None and self.upper_wall is not None:
            centre = (self.lower_wall + self.upper_wall) / 2
            signs[np.abs(self.y.points - centre) < _SAME_PLACE * self.y.widths] = 0
        return signs

    @property
    def has_wall(self) -> bool:
        return self.lower_wall is not None or self.upper_wall is not None

    @cached_property
    def on_wall(self) -> NDArray[np.bool_]:
        """The rows that lie on a wall."""
        return (np.abs(self.heights) < _SAME_PLACE * self.y.widths) & self.has_wall

    @property
    def reaches_wall(self) -> tuple[bool, bool]:
        """Whether the first row, and the last, is on a wall or within one step of it."""
        y, steps = self.y.points, np.diff(self.y.points) * (1 + _SAME_PLACE)
        return (
            self.lower_wall is not None and bool(y[0] - self.lower_wall <= steps[0]),
            self.upper_wall is not None and bool(self.upper_wall - y[-1] <= steps[-1]),
        )

    def to_json(self) -> dict[str, Any]:
        axes = {
            name: {"points": axis.points.tolist(), "period": axis.period}
            for name, axis in zip("yzx", self.axes, strict=True)
        }
        walls = {"lower_wall": self.lower_wall, "upper_wall": self.upper_wall}
        return {**axes, **walls, "wall_units": self.wall_units}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        axes: dict[str, Any] = {name: Axis(**stored[name]) for name in "yzx"}
        return cls(**stored | axes)


# Positions this share of a cell apart are one place, blurred by coordinates saved as float32.
_SAME_PLACE = 0.01


def cell_centres(nodes: Floats) -> Floats:
    """Halfway between the nodes of a file's grid. An axis with one node keeps it."""
    return (nodes[1:] + nodes[:-1]) / 2 if len(nodes) > 1 else nodes


def describe_shape(shape: tuple[int, ...]) -> str:
    """A (y, z, x) shape in the order that people quote it: `64 x 65 x 48`."""
    ny, nz, nx = shape
    return f"{nx} x {ny}" + f" x {nz}" * (nz > 1)
