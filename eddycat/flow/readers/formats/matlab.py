"""MATLAB files of version 5 and 7.3. Either way, axes are in the order that MATLAB shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from eddycat.flow.readers.contents import Contents, Selection, Variable
from eddycat.flow.readers.formats import hdf5


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    if h5py.is_hdf5(path):
        with hdf5.contents(path) as stored:
            names = [name for name in stored.variables if not name.startswith("#")]
            yield Contents("MATLAB 7.3", {n: _Reversed(stored.variables[n].data) for n in names})
        return
    try:
        loaded = loadmat(path, simplify_cells=True)
    except MatReadError as error:
        raise OSError(error) from error
    yield Contents("MATLAB 5", dict(_arrays("", loaded)), whole=True)


class _Reversed(Variable):
    """HDF5 lists the axes of a column-major array from the last to the first."""

    @property
    def shape(self) -> tuple[int, ...]:
        return super().shape[::-1]

    def read(self, selection: Selection = ()) -> NDArray[Any]:
        return super().read(selection[::-1]).T


def _arrays(name: str, value: Any) -> Iterator[tuple[str, Variable]]:
    """A struct is a group, and a cell array holds numbered snapshots."""
    if isinstance(value, dict):
        for key, item in value.items():
            if not key.startswith("__"):
                yield from _arrays(f"{name}/{key}".lstrip("/"), item)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, item in enumerate(value if np.ndim(value[:1]) else []):
            yield from _arrays(f"{number}/{name}", item)
    elif np.asarray(value).dtype.kind in "fiub":
        yield name, Variable(np.asarray(value))
