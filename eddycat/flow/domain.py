"""What all the files of a series have in common, and how their velocity comes onto its grid."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from eddycat.errors import EddycatError
from eddycat.flow.geometry import Geometry
from eddycat.flow.glance import Glance
from eddycat.flow.grid import Axis, Floats, Grid, describe_shape
from eddycat.flow.readers import units
from eddycat.flow.readers.contents import LayoutError
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.recording import Recording, Slab
from eddycat.flow.scales import Scales


@dataclass(frozen=True)
class Domain:
    description: Description
    """As the user gave it."""
    stated: Scales
    """By the user and the files."""
    scales: Scales
    """With all that follows from those."""
    geometry: Geometry
    grid: Grid
    shape: tuple[int, int, int]
    """In the files, before any points are left out."""
    components: int
    velocity_factor: float | None
    """From the files' unit to SI, if they name one."""
    base_flow: list[float] | None
    """For each row, in the grid's units."""
    fitted_advection: bool
    units: str
    """Those of the `_plus` columns, in words."""

    @classmethod
    def of(
        cls, recording: Recording, glance: Glance, said: Description, given: Scales, old: Scales
    ) -> Self:
        """From the first file: its own scales, then those `given`, then the `old` ones."""
        if difference := recording.scales.difference(given):
            raise LayoutError(f"states {difference}. Leave that option out")
        scales = stated = given.over(recording.scales).over(old)
        geometry = Geometry.of(recording, glance, has_box=scales.box is not None)
        lacks_box = not scales.box and any(recording.points[a] is None for a in geometry.periodic)
        scales = scales.completed(geometry.half_height, recording.path, lacks_box=lacks_box)
        grid = _grid(recording, geometry, scales)
        if geometry.half_height and len(geometry.periodic) == 2 and not scales.box:
            height = geometry.half_height * scales.per_length
            scales = replace(scales, box=(grid.x.length / height, grid.z.length / height))
        factor = units.metres_per_second(recording.velocity_unit)
        base_flow = _base_flow(recording, geometry, scales)
        # Pixels with metres a second say nothing of how many cells an eddy crosses.
        usual = "mean" if recording.in_metres == (factor is not None) else "fitted"
        fitted = (recording.description.advection or usual) == "fitted"
        shape, components = recording.shape, recording.components
        in_si = recording.in_metres and factor
        named = "wall units" if scales.nu else "SI units" if in_si else "the data's own units"
        return cls(
            said,
            stated,
            scales,
            geometry,
            grid,
            shape,
            components,
            factor,
            base_flow,
            fitted,
            named,
        )

    @property
    def per_velocity(self) -> float:
        """From the files' unit to the catalog's."""
        return (self.velocity_factor or 1.0) / (self.scales.u_tau or 1.0)

    def slabs(self, recording: Recording, place: int) -> Iterator[tuple[slice, Slab]]:
        """The part of a snapshot that lies on the grid. Where one component is invalid, all are."""
        (first, stop), (nz, nx) = self.geometry.rows, self.geometry.sizes
        for rows, slab in recording.slabs(place):
            start, end = max(rows.start, first), min(rows.stop, stop)
            if start >= end:
                continue
            part = slice(start - rows.start, end - rows.start), slice(nz), slice(nx)
            slab = [np.ascontiguousarray(component[part]) for component in slab]
            if self.grid.may_be_masked:
                invalid = ~np.isfinite(slab).all(axis=0)
                for component in slab:
                    component[invalid] = np.nan
            yield slice(start - first, end - first), slab

    def require_match(self, recording: Recording) -> None:
        """Refuse a file that is not of the same flow."""
        stated = Scales(**recording.scales.known() | {"dt_plus": None})
        if recording.shape != self.shape:
            cause = (
                f"has {describe_shape(recording.shape)} points, "
                f"but the catalog's grid has {describe_shape(self.shape)}"
            )
        elif recording.components != self.components:
            cause = f"has {recording.components} components, but the catalog has {self.components}"
        elif units.metres_per_second(recording.velocity_unit) != self.velocity_factor:
            cause = (
                f"has its velocity in {recording.velocity_unit or 'no unit'}, unlike the catalog"
            )
        elif axis := self._other_coordinates(recording):
            cause = f"has other {axis} coordinates than the catalog's grid"
        elif difference := stated.difference(self.scales):
            cause = f"states {difference} as in the catalog"
        else:
            return
        raise LayoutError(f"{cause}.\nNothing was written. Ingest it into a catalog of its own")

    def _other_coordinates(self, recording: Recording) -> str | None:
        theirs = _grid(recording, self.geometry, self.scales)
        for name, ours, axis in zip("yzx", self.grid.axes, theirs.axes, strict=True):
            if not (np.abs(axis.points - ours.points) < 0.02 * ours.widths).all():
                return recording.roles["xyz".index(name)]
        return None

    def to_json(self) -> dict[str, Any]:
        parts = {
            name: asdict(getattr(self, name))
            for name in ("description", "stated", "scales", "geometry")
        }
        return vars(self) | parts | {"grid": self.grid.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        geometry = {
            k: tuple(v) if isinstance(v, list) else v for k, v in stored["geometry"].items()
        }
        parts: dict[str, Any] = {
            "description": Description(**stored["description"]),
            "stated": Scales(**stored["stated"]),
            "scales": Scales(**stored["scales"]),
            "geometry": Geometry(**geometry),  # type: ignore[arg-type]
            "grid": Grid.from_json(stored["grid"]),
            "shape": tuple(stored["shape"]),
        }
        return cls(**stored | parts)


def _grid(recording: Recording, geometry: Geometry, scales: Scales) -> Grid:
    """y starts at the lower wall if there is one, and a periodic axis at its first point."""
    assert recording.y is not None
    origin = geometry.lower_wall or 0.0
    lower, upper = (
        None if wall is None else (wall - origin) * scales.per_length
        for wall in (geometry.lower_wall, geometry.upper_wall)
    )
    y = Axis((recording.y[slice(*geometry.rows)] - origin) * scales.per_length)
    z, x = (_axis(recording, geometry, scales, axis) for axis in (1, 2))
    return Grid(y, z, x, lower, upper, wall_units=scales.nu is not None)


def _axis(recording: Recording, geometry: Geometry, scales: Scales, axis: int) -> Axis:
    points, size = recording.points[axis], geometry.sizes[axis - 1]
    name = recording.roles[0 if axis == 2 else 2]
    if size == 1:
        return Axis.flat()
    if axis not in geometry.periodic:
        if points is None:
            raise LayoutError(f"has no `{name}` coordinates. Give them as --coordinates")
        return Axis(points * scales.per_length)
    period = None if points is None else (points[-1] - points[0]) / (len(points) - 1) * size
    if scales.box:
        if geometry.half_height is None:
            raise EddycatError("--box is in half-heights, so it needs a wall. Leave it out.")
        side = scales.box[2 - axis]
        if period and not np.isclose(period / geometry.half_height, side, rtol=2e-3):
            raise LayoutError(
                f"has {name} coordinates with a period of {period / geometry.half_height:.5g} "
                f"half-heights, but --box gives {side:.5g}. Correct --box, or give the "
                "walls with --walls or --wall-at"
            )
        period = side * geometry.half_height
    if period is None:
        raise LayoutError(f"has no `{name}` coordinates. Give them as --coordinates")
    return Axis.periodic(size, period * scales.per_length)


def _base_flow(recording: Recording, geometry: Geometry, scales: Scales) -> list[float] | None:
    given = recording.description.base_flow
    if given is None:
        return None
    assert recording.y is not None
    y = recording.y[slice(*geometry.rows)]
    speed: Floats
    if isinstance(given, str):
        if geometry.lower_wall is None or geometry.upper_wall is None:
            raise LayoutError(f"does not have the two walls that --base-flow {given} needs")
        across = np.interp(y, [geometry.lower_wall, geometry.upper_wall], [-1, 1])
        speed = across if given == "couette" else 1 - across**2
    else:
        positions, speeds = np.transpose(given)
        if max(positions[0] - y[0], y[-1] - positions[-1]) > 0.01 * (y[-1] - y[0]):
            raise LayoutError(
                f"spans {y[0]:g} to {y[-1]:g}, but --base-flow only {positions[0]:g} to "
                f"{positions[-1]:g}. Give it for the whole height, in the same unit"
            )
        speed = np.interp(y, positions, speeds)
    return (speed / (scales.u_tau or 1.0)).tolist()
