"""HDF5, with any groups."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.readers.contents import Contents, Selection, Variable


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    with h5py.File(path, "r", locking=False) as file:
        if "_NCProperties" not in file.attrs:
            yield Contents("HDF5", Datasets(file), file.attrs)
            return
    from eddycat.flow.readers.formats import netcdf  # under another ending; xarray loads slowly

    with netcdf.contents(path) as unpacked:
        yield unpacked


class Datasets(Mapping[str, Variable]):
    """Each is opened when it is first asked for, since a file may hold thousands."""

    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self._opened: dict[str, Variable] = {}

    @cached_property
    def _names(self) -> dict[str, None]:
        names: dict[str, None] = {}

        def visit(name: bytes) -> None:
            if h5py.h5o.exists_by_name(self._file.id, name):
                kind = h5py.h5o.get_info(self._file.id, name).type
                if kind == h5py.h5o.TYPE_DATASET:
                    names[name.decode()] = None

        self._file.id.links.visit(visit)
        return names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Variable:
        if name not in self._opened:
            data = h5py.Dataset(h5py.h5d.open(self._file.id, name.encode()), readonly=True)
            described = h5py.h5a.get_num_attrs(data.id)
            self._opened[name] = dataset = _Dataset(
                data, *_dims_and_unit(data) if described else ()
            )
            dataset.home = self._file
        return self._opened[name]


class _Dataset(Variable):
    home: h5py.File

    @property
    def is_elsewhere(self) -> bool:
        return bool(self.data.is_virtual or self.data.external or self.data.file != self.home)

    def read(self, selection: Selection = ()) -> NDArray[Any]:
        if selection or self.data.dtype.kind not in "fiu":
            return super().read(selection)
        whole = np.empty(self.shape, self.data.dtype)  # several times faster for small ones
        self.data.id.read(h5py.h5s.ALL, h5py.h5s.ALL, whole)
        return whole

    def read_into(self, selection: Selection, out: NDArray[Any]) -> None:
        """Slicing would allocate and zero new memory, which takes half as long again."""
        on_disk = self.data.id.get_space()
        on_disk.select_hyperslab(tuple(cut.start for cut in selection), out.shape)
        self.data.id.read(h5py.h5s.create_simple(out.shape), on_disk, out)


def _dims_and_unit(data: h5py.Dataset) -> tuple[tuple[str, ...], str | None]:
    dims = tuple(dim.label or (dim[0].name.rpartition("/")[2] if dim else "") for dim in data.dims)
    unit = data.attrs.get("units", data.attrs.get("unit"))
    return dims, None if unit is None else str(np.asarray(unit).astype(str).item())
