"""One snapshot of a channel in an HDF5 file, read in slabs of y and never opened for writing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import permutations
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats
from eddycat.flow.scales import Scales

Slab = list[NDArray[np.floating[Any]]]
"""Some consecutive rows of y: one (y, z, x) array for each component."""

# Slabs of about this many points stay in the processor's cache while they are worked on.
_SLAB_POINTS = 200_000


class SnapshotFile:
    """The velocity in a file, presented as (y, z, x) with y ascending however it is stored."""

    def __init__(self, path: Path, file: h5py.File) -> None:
        self.path = path
        self._file = file
        self._names = {name.lower(): name for name in file}
        self._velocity = self._find_velocity()
        self.y, self._descending = self._read_y()
        self._order = self._axis_order()
        ny, nz, nx = (self._velocity[0].shape[axis] for axis in self._order)
        self.shape: tuple[int, int, int] = (ny, nz, nx)
        self.components: int = self._velocity[0].shape[3] if self._packed else len(self._velocity)
        if nx < 2 or (self.components == 2 and nz > 1):
            raise self._error("has too few points in x, or no `w` in a volume")

    @property
    def scales(self) -> Scales:
        """The scales that the file states about itself."""
        try:
            box = self._file.attrs.get("box")
            return Scales(
                box=None if box is None else tuple(box),
                **{name: self._number(name) for name in ("re_tau", "u_tau", "nu", "dt_plus")},
            )
        except (EddycatError, TypeError, ValueError) as error:
            raise self._error(f"states a scale that cannot be used ({error})") from error

    @property
    def time_plus(self) -> float | None:
        try:
            return self._number("time_plus")
        except (TypeError, ValueError) as error:
            raise self._error("has a `time_plus` that is not a number") from error

    def span(self, axis: str) -> float | None:
        """The period that the file's own x or z coordinates imply, if it has them."""
        points = self._dataset(axis)
        if points is None or points.ndim != 1 or points.size < 2:
            return None
        return abs(float(points[-1]) - float(points[0])) * len(points) / (len(points) - 1)

    def slabs(self) -> Iterator[tuple[slice, Slab]]:
        """The whole field, a few rows of y at a time, each with the rows that it covers.

        A slab's memory is used again for the next.
        """
        ny, nz, nx = self.shape
        y_axis = self._order[0]
        # Where y is not the slowest axis on disk, a slab would cost as much as the whole.
        height = max(1, _SLAB_POINTS // (nz * nx)) if y_axis == 0 else ny
        if chunks := self._velocity[0].chunks:
            height = -(-height // chunks[y_axis]) * chunks[y_axis]
        stored = self._velocity[0].shape
        dtype = (
            np.float64 if any(data.dtype.itemsize > 4 for data in self._velocity) else np.float32
        )
        buffers = np.empty((len(self._velocity), min(height, ny) * math.prod(stored) // ny), dtype)
        on_disk, as_type = self._velocity[0].id.get_space(), h5py.h5t.py_create(buffers.dtype)
        starts = range(0, ny, height)
        for start in reversed(starts) if self._descending else starts:
            stop = min(start + height, ny)
            corner = tuple(start if axis == y_axis else 0 for axis in range(len(stored)))
            shape = (*stored[:y_axis], stop - start, *stored[y_axis + 1 :])
            arrays = [buffer[: math.prod(shape)].reshape(shape) for buffer in buffers]
            # Slicing a dataset would allocate and zero new memory, which takes half as long again.
            on_disk.select_hyperslab(corner, shape)
            in_memory = h5py.h5s.create_simple(shape)
            for data, array in zip(self._velocity, arrays, strict=True):
                data.id.read(in_memory, on_disk, array, as_type)
            if self._packed:
                arrays = list(np.moveaxis(arrays[0], 3, 0))
            step = -1 if self._descending else 1
            slab = [np.ascontiguousarray(array.transpose(self._order)[::step]) for array in arrays]
            yield slice(ny - stop, ny - start) if self._descending else slice(start, stop), slab

    @property
    def _packed(self) -> bool:
        """Whether the components share one dataset, along its last axis."""
        return len(self._velocity) == 1

    def _dataset(self, name: str) -> h5py.Dataset | None:
        """In any letter case."""
        item = self._file.get(self._names[name]) if name in self._names else None
        return item if isinstance(item, h5py.Dataset) else None

    def _find_velocity(self) -> list[h5py.Dataset]:
        u, v, w = map(self._dataset, "uvw")
        if u is not None and v is not None:
            found = [u, v] if w is None else [u, v, w]
            if u.ndim != 3 or any(data.shape != u.shape for data in found):
                raise self._error("has velocity components that are not 3-D arrays of one shape")
        else:
            datasets = (data for data in map(self._dataset, self._names) if data is not None)
            found = [data for data in datasets if data.ndim == 4 and data.shape[3] == 3]
            if len(found) != 1:
                raise self._error(
                    "has neither `u`, `v` and `w` nor one (z, y, x, component) array; "
                    f"it holds {', '.join(self._names.values()) or 'nothing'}"
                )
        if any(data.dtype.kind != "f" for data in found):
            raise self._error("has velocities that are not floating-point numbers")
        return found

    def _read_y(self) -> tuple[Floats, bool]:
        stored = self._dataset("y")
        if stored is None or stored.dtype.kind not in "fiu":
            raise self._error("has no dataset `y` with the wall-normal coordinates")
        y = np.asarray(stored[()], np.float64).ravel()
        steps = np.diff(y)
        if len(y) < 3 or not np.isfinite(y).all() or not ((steps > 0).all() or (steps < 0).all()):
            raise self._error("has a `y` that does not run steadily from one wall to the other")
        return np.sort(y), bool(steps[0] < 0)

    def _axis_order(self) -> tuple[int, ...]:
        """Where y, z and x lie in the stored arrays: as is usual, unless the sizes rule it out."""
        shape = self._velocity[0].shape
        sizes = [len(self.y), self._size("z"), self._size("x")]
        fitting = [
            order
            for order in permutations(range(3))
            if all(size in (None, shape[axis]) for size, axis in zip(sizes, order, strict=True))
        ]
        usual = (1, 0, 2) if self._packed else (0, 1, 2)
        if usual in fitting:
            return usual
        if len(fitting) == 1:
            return fitting[0]
        cause = "do not tell which axis is which" if fitting else "do not fit it"
        raise self._error(f"has velocity of shape {shape}, and `y`, `mx` and `mz` {cause}")

    def _size(self, axis: str) -> int | None:
        stated = self._dataset(f"m{axis}")
        if stated is not None and stated.size == 1 and stated.dtype.kind in "fiu":
            return int(np.ravel(stated[()])[0])
        points = self._dataset(axis)
        return len(points) if points is not None and points.ndim == 1 else None

    def _number(self, name: str) -> float | None:
        value = self._file.attrs.get(name)
        return None if value is None else float(np.asarray(value).item())

    def _error(self, cause: str) -> EddycatError:
        return EddycatError(f"{self.path} {cause}. docs/ingest.md gives the layouts that are read.")


@contextmanager
def open_snapshot(path: Path) -> Iterator[SnapshotFile]:
    """Open a snapshot read-only. Damage met while it is open becomes an error that names it."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield SnapshotFile(path, file)
    except PermissionError as error:
        raise EddycatError(f"{path} may not be read. Check its permissions.") from error
    except (OSError, RuntimeError) as error:
        raise EddycatError(
            f"{path} is cut short, damaged or not an HDF5 file: {error}. "
            "Copy it again, or move it away."
        ) from error


def write_snapshot(path: Path, velocity: NDArray[Any], y: Floats, **attributes: Any) -> None:
    """Write (component, y, z, x) velocity in the paper's layout, with its scales as attributes."""
    with h5py.File(path, "w") as file:
        for name, component in zip("uvw", velocity, strict=True):
            file[name] = component.astype(np.float32, copy=False)
        for name, size in zip(("my", "mz", "mx"), velocity.shape[1:], strict=True):
            file[name] = [size]
        file["y"] = y
        file.attrs.update(attributes)
