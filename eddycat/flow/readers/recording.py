"""The snapshots in one file, presented as (y, z, x) with every axis ascending."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats
from eddycat.flow.readers import arrangement, limits, units
from eddycat.flow.readers.contents import Contents, LayoutError, Selection, Variable
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.flags import FLAG_NAME, apply_rule, parse_rule
from eddycat.flow.readers.formats import open_contents
from eddycat.flow.readers.layouts import recognise
from eddycat.flow.readers.stamps import Stamp
from eddycat.flow.scales import Scales

Slab = list[NDArray[np.floating[Any]]]
"""Some consecutive rows of y: one (y, z, x) array for each component. Invalid vectors are NaN."""

# Slabs of about this many points stay in the processor's cache while they are worked on.
_SLAB_POINTS = 500_000
_READ_BYTES = 150_000_000

# glibc hands freed memory back to the system, so each snapshot would fault every page in again.
# Once it has freed a block this large, it keeps twice as much: see M_MMAP_THRESHOLD in mallopt(3).
np.empty(30_000_000, np.uint8)


class Frame(NamedTuple):
    """One snapshot of a file, and what the file says of when it was taken."""

    place: int
    number: float | None = None
    time: float | None = None
    """In the data's units."""
    time_plus: float | None = None


class Recording:
    """x is streamwise, y wall-normal and z spanwise here, whatever the file calls them."""

    def __init__(self, path: Path, contents: Contents, given: Description) -> None:
        self.path, self.contents = path, contents
        self.layout, known = recognise(contents)
        self.description = given.over(known)
        self.roles = self.description.roles
        self._names = arrangement.find_velocity(contents, self.description.variables)
        self._numbers = list(self._names[0])
        first = self._names[0][self._numbers[0]]
        velocity = self._velocity(0)
        self.stored_coordinates = arrangement.find_coordinates(contents, self.description, first)
        self.order = arrangement.axis_order(
            contents, velocity, self.stored_coordinates, self.description.order
        )
        if "t" in self.order and len(self._numbers) > 1:
            raise arrangement.both(list(self._names[0].values()))
        self._sizes = dict(zip(self.order, velocity[0].shape, strict=True))
        nx, ny, nz = (self._sizes.get(axis, 1) for axis in self.roles)
        self.shape: tuple[int, int, int] = (ny, nz, nx)
        limits.require_grid(self.shape, self._sizes.get("t", 1))
        self._picks = self._components(self._sizes.get("c", len(velocity)))
        self.components = len(self._picks)
        self.length_unit, self.velocity_unit = self._units(velocity)
        self._descending: set[str] = set()
        self.x, self.y, self.z = map(self._points, self.roles)
        """In metres where the file names its units. None where it has no coordinates."""
        self._backward = (self.description.streamwise or "").startswith("-")
        if self._backward and self.x is not None:
            self.x = -self.x[::-1]
        self._rule = parse_rule(self.description.invalid or "none")
        self._require_known_flags()

    @property
    def points(self) -> tuple[Floats | None, ...]:
        return self.y, self.z, self.x

    @property
    def in_metres(self) -> bool:
        return units.metres(self.length_unit) is not None

    @property
    def scales(self) -> Scales:
        """The scales that the file states about itself."""
        try:
            box = self.contents.attributes.get("box")
            return Scales(
                box=None if box is None else tuple(box),
                **{name: self._number(name) for name in ("re_tau", "u_tau", "nu", "dt_plus")},
            )
        except (EddycatError, TypeError, ValueError) as error:
            raise LayoutError(f"states a scale that cannot be used ({error})") from error

    @cached_property
    def stamp(self) -> Stamp:
        return Stamp.of(self.path)

    @property
    def frames(self) -> list[Frame]:
        velocity = self._velocity(0)
        declared = sum(math.prod(each.shape) * each.data.dtype.itemsize for each in velocity)
        if declared > self.stamp.bytes and self.is_whole(0) and not velocity[0].is_elsewhere:
            limits.require_data(declared, self.stamp.bytes)
        if self._numbers != [None] and "t" not in self.order:
            timed = (self.description.coordinates or {}).get("t") != "none"
            times = arrangement.by_number(self.contents, "time") if timed else {}
            return [
                Frame(place, number, self._time(times[number]) if number in times else None)
                for place, number in enumerate(self._numbers)
                if self.is_whole(place)
            ]
        if not self.is_whole(0):
            return []
        count, clock = self._sizes.get("t", 1), self.stored_coordinates.get("t")
        if clock is None or len(clock.values) != count:
            return [Frame(i, time_plus=self._stated_time(count)) for i in range(count)]
        if not np.isfinite(clock.values).all() or (np.diff(clock.values) <= 0).any():
            raise LayoutError("has times that do not rise from each snapshot to the next")
        unit = units.seconds(clock.unit)
        # Whole numbers with no unit may count frames, and a time step is never guessed.
        if unit is None and (clock.values % 1 == 0).all() and "t" in self._sizes:
            return [Frame(i, number) for i, number in enumerate(clock.values.tolist())]
        return [Frame(i, None, time * (unit or 1)) for i, time in enumerate(clock.values.tolist())]

    def is_whole(self, place: int) -> bool:
        """Whether a snapshot's data files are all there."""
        return not any(getattr(each.data, "is_absent", False) for each in self._velocity(place))

    def slabs(self, place: int, *, as_stored: bool = False) -> Iterator[tuple[slice, Slab]]:
        """A snapshot in the file's unit, a few rows of y at a time, each with the rows it covers.

        A slab's memory is used again for the next. Staggered components are brought to the centres
        of their cells, and a backward flow is turned round, unless it is wanted `as_stored`.
        """
        ny, nz, nx = self.shape
        velocity = self._velocity(place)
        dtype = np.dtype(np.float64 if any(v.data.dtype.itemsize > 4 for v in velocity) else "f4")
        height = max(1, _SLAB_POINTS // (nz * nx))
        at_once = self._rows_to_read(velocity[0], height, dtype)
        buffers = np.empty((len(velocity), at_once * nz * nx * self._sizes.get("c", 1)), dtype)
        centring = self.contents.staggered and not as_stored
        # The face before the first is the last, which is as still on a wall.
        below = self._read(place, ny - 1, ny, buffers)[1].copy() if centring else None
        for first in range(0, ny, at_once):
            block = self._read(place, first, min(first + at_once, ny), buffers)
            for start in range(0, len(block[0]), height):
                slab = [np.ascontiguousarray(each[start : start + height]) for each in block]
                if below is not None:
                    slab, below = self._centred(slab, below), slab[1][-1:].copy()
                if not as_stored and self._backward:
                    slab = [(-1 if i == 0 else 1) * each[..., ::-1] for i, each in enumerate(slab)]
                yield slice(first + start, first + start + len(slab[0])), slab

    def _rows_to_read(self, variable: Variable, height: int, dtype: np.dtype[Any]) -> int:
        """Where y is not the slowest axis on disk, or is chunked, few large reads cost least."""
        ny, nz, nx = self.shape
        normal = self.roles[1]
        best = height if self.order.strip("tc")[0] == normal else ny
        if chunks := getattr(variable.data, "chunks", None):
            chunk = int(np.max(chunks[self.order.index(normal)]))
            best = -(-best // chunk) * chunk
        return min(ny, best, max(1, _READ_BYTES // (3 * nz * nx * dtype.itemsize)))

    def _read(self, place: int, start: int, stop: int, buffers: NDArray[Any]) -> Slab:
        """Some rows of each component, as views of the `buffers`."""
        ny, normal = self.shape[0], self.roles[1]
        rows = slice(ny - stop, ny - start) if normal in self._descending else slice(start, stop)
        cuts = {"t": slice(place, place + 1), normal: rows}
        selection = tuple(cuts.get(axis, slice(0, size)) for axis, size in self._sizes.items())
        shape = [cut.stop - cut.start for cut in selection]
        arrays = [buffer[: math.prod(shape)].reshape(shape) for buffer in buffers]
        for variable, array in zip(self._velocity(place), arrays, strict=True):
            variable.read_into(selection, array)
        if self._rule:
            invalid = apply_rule(self._rule, lambda name: self._flags(name, place, selection))
            for array in arrays:
                np.copyto(array, np.nan, where=invalid)
        components = [each for array in arrays for each in self._upright(array)]
        return [components[pick] for pick in self._picks]

    def _upright(self, stored: NDArray[Any]) -> NDArray[Any]:
        """A view of some of a stored array as (component, y, z, x)."""
        axes, steps = self._turn
        return stored.reshape(stored.shape + (1,) * (5 - stored.ndim)).transpose(axes)[steps][0]

    @cached_property
    def _turn(self) -> tuple[list[int], Selection]:
        wanted = "tc" + self.roles[1:] + self.roles[0]
        order = self.order + "".join(axis for axis in wanted if axis not in self.order)
        steps = tuple(slice(None, None, -1 if axis in self._descending else 1) for axis in wanted)
        return [order.index(axis) for axis in wanted], steps

    def _centred(self, slab: Slab, below: NDArray[Any]) -> Slab:
        """`below` is v on the face under the slab."""
        centred: Slab = []
        for component, axis, name in zip(slab, (2, 0, 1), self.roles, strict=False):
            before = np.roll(component, 1, axis)
            if axis == 0:
                before[:1] = below
            elif name not in (self.description.periodic or ""):
                before.swapaxes(0, axis)[0] = component.swapaxes(0, axis)[0]
            centred.append((component + before) / 2)
        return centred

    def _velocity(self, place: int) -> list[Variable]:
        found = [self.contents.variables[names[self._number_at(place)]] for names in self._names]
        if any(each.data.dtype.kind not in "fi" for each in found):
            raise LayoutError("has velocities that are not real numbers")
        if any(each.shape != found[0].shape for each in found):
            shapes = " and ".join(str(each.shape) for each in found)
            raise LayoutError(f"has velocity components of different shapes: {shapes}")
        return found

    def _components(self, count: int) -> list[int]:
        """Where the streamwise, wall-normal and any spanwise component are among the file's."""
        ny, nz, nx = self.shape
        if nx < 2 or ny < 3:
            raise LayoutError(
                f"has {nx} points along {self.roles[0]} and {ny} along {self.roles[1]}, too few "
                "for the streamwise and the wall-normal axis. Check --streamwise and --wall-normal"
            )
        if count == 2 and nz > 1:
            raise LayoutError("is a volume with two components of velocity. It needs the third")
        present = "xyz" if count == 3 else sorted(self.roles[:2])
        return [present.index(axis) for axis in self.roles[:count]]

    def _units(self, velocity: list[Variable]) -> tuple[str | None, str | None]:
        lengths = (c.unit for axis, c in self.stored_coordinates.items() if axis in self.roles[:2])
        found = []
        for named, to_si, given in zip(
            (list(lengths), [each.unit for each in velocity]),
            (units.metres, units.metres_per_second),
            self.description.units or (None, None),
            strict=True,
        ):
            named = [unit for unit in (*named, given) if to_si(unit)] or named or [None]
            if len(set(map(to_si, named))) > 1:
                raise LayoutError(
                    f"has a quantity in both {' and '.join(dict.fromkeys(map(str, named)))}. "
                    f"{'Leave --units out' if given else 'Export it in one unit'}"
                )
            found.append(named[0])
        return found[0], found[1]

    def _points(self, axis: str) -> Floats | None:
        coordinate = self.stored_coordinates.get(axis)
        if coordinate is None:
            if axis == self.roles[1]:
                raise LayoutError(f"has no `{axis}` coordinates. Give them as --coordinates")
            return None
        steps = np.diff(coordinate.values)
        if not np.isfinite(coordinate.values).all() or not ((steps > 0).all() or (steps < 0).all()):
            raise LayoutError(f"has {axis} coordinates that do not run steadily one way")
        if (steps < 0).any():
            self._descending.add(axis)
        factor = units.metres(coordinate.unit) or units.metres(self.length_unit) or 1
        return np.sort(coordinate.values) * factor

    def _flags(self, name: str, place: int, selection: Selection) -> NDArray[Any]:
        """A variable's values, shaped to broadcast against the same `selection` of the velocity."""
        named = arrangement.by_number(self.contents, name)
        if (found := named.get(self._number_at(place)) or named.get(None)) is None:
            raise LayoutError(
                f"has no `{name}`; it holds {self.contents.listing()}. Check --invalid"
            )
        variable = self.contents.variables[found]
        for lacking in ("", "c", "t", "tc"):
            axes = [i for i, axis in enumerate(self.order) if axis not in lacking]
            if variable.shape == tuple(self._sizes[self.order[i]] for i in axes):
                values = variable.read(tuple(selection[i] for i in axes))
                return np.expand_dims(values, [i for i in range(len(selection)) if i not in axes])
        raise LayoutError(f"has a `{name}` of shape {variable.shape}, unlike its velocity")

    def _require_known_flags(self) -> None:
        if self.description.invalid is None:
            for name in filter(FLAG_NAME.search, self.contents.variables):
                if len(self.contents.variables[name].shape) > 1:
                    raise LayoutError(
                        f"has a `{name}`, but does not say which of its values mark invalid "
                        f"vectors. Give a rule, such as --invalid '{name} != 0', or --invalid none"
                    )

    def _number_at(self, place: int) -> float | None:
        return self._numbers[place if len(self._numbers) > 1 else 0]

    def _stated_time(self, count: int) -> float | None:
        try:
            return self._number("time_plus") if count == 1 else None
        except (TypeError, ValueError) as error:
            raise LayoutError("has a `time_plus` that is not a number") from error

    def _number(self, name: str) -> float | None:
        value = self.contents.attributes.get(name)
        return None if value is None else float(np.asarray(value).item())

    def _time(self, name: str) -> float:
        time = self.contents.variables[name]
        return float(time.read().item()) * (units.seconds(time.unit) or 1)


@contextmanager
def open_recording(path: Path, description: Description) -> Iterator[Recording]:
    """Open a file read-only. What is found wrong while it is open is an error that names it."""
    with open_contents(path, description.coordinates) as contents:
        yield Recording(path, contents, description)
