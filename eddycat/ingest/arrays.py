"""Snapshots that are handed over in memory. The catalog keeps them, in a file of its own."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xxhash

from eddycat.catalog import folder
from eddycat.errors import EddycatError
from eddycat.files import creating


def is_in_memory(source: Any) -> bool:
    """Whether it is an xarray Dataset, a mapping of names to arrays, or one array of numbers."""
    return isinstance(source, Mapping) or getattr(source, "ndim", 0) > 1


@contextmanager
def as_file(source: Any, root: Path) -> Iterator[Path]:
    """An HDF5 file with the source's arrays, which is removed again if it is refused."""
    if hasattr(source, "to_dataset"):
        source = source.to_dataset(name="velocity")
    named = source if isinstance(source, Mapping) else {"velocity": source}
    arrays = {
        str(name): array if hasattr(array, "dtype") else np.asarray(array)
        for name, array in getattr(named, "variables", named).items()
    }
    arrays = {name: array for name, array in arrays.items() if array.dtype.kind in "fiubMm"}
    scales = {k: v for k, v in getattr(source, "attrs", {}).items() if _is_numeric(v)}
    digest = xxhash.xxh3_64(repr([list(arrays), scales]).encode())
    for array in arrays.values():
        digest.update(repr([array.shape, _labels(array)]).encode())
        for _, piece in _pieces(array):
            digest.update(piece.tobytes())
    # Letters only, since a number in a name would be read as a time.
    name = digest.hexdigest().translate(str.maketrans("0123456789", "ghijklmnop"))
    path = root / "arrays" / f"{name}.h5"
    folder.create(root)
    is_new = not path.exists()
    if is_new:
        with suppress(FileExistsError), creating(path) as draft, h5py.File(draft, "w") as file:
            file.attrs.update(scales)
            for name, array in arrays.items():
                _write(file, name, array)
    try:
        yield path
    except EddycatError as error:
        if is_new:
            path.unlink()
        raise EddycatError(str(error).replace(os.fspath(path), "The data")) from error


def _write(file: h5py.File, name: str, array: Any) -> None:
    data = None
    for where, piece in _pieces(array):
        data = file.require_dataset(name, array.shape, piece.dtype)
        data[where] = piece
    dims, unit = _labels(array)
    if data is not None:
        for dim, label in zip(data.dims, dims, strict=False):
            dim.label = label
        data.attrs["units"] = unit


def _labels(array: Any) -> tuple[list[str], str]:
    unit = "s" if array.dtype.kind in "Mm" else getattr(array, "attrs", {}).get("units", "")
    return list(map(str, getattr(array, "dims", ()))), str(unit)


def _pieces(array: Any) -> Iterator[tuple[Any, Any]]:
    """A lazy array is read a part at a time. Dates and durations become seconds."""
    if array.dtype.kind in "Mm":
        ticks = np.asarray(array)
        yield (), (ticks - np.zeros((), ticks.dtype)) / np.timedelta64(1, "s")
    elif array.ndim < 2:
        yield (), np.asarray(array)
    else:
        step = max(1, 10_000_000 * len(array) // max(1, array.size))
        for start in range(0, len(array), step):
            yield slice(start, start + step), _filled(array[start : start + step])


def _filled(array: Any) -> Any:
    return (
        np.ma.filled(array.astype(float), np.nan)
        if np.ma.isMaskedArray(array)
        else np.asarray(array)
    )


def _is_numeric(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "fiu"
