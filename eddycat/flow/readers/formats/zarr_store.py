"""A Zarr group: through xarray where its dimensions have names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr
import zarr

from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.formats.netcdf import AS_STORED, dataset_contents


def data_files(path: Path) -> Iterator[Path]:
    return (file for file in path.rglob("*") if file.is_file())


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    group = zarr.open_group(path, mode="r", use_consolidated=False)
    arrays = {name: a for name, a in group.members(max_depth=None) if isinstance(a, zarr.Array)}
    for name, array in arrays.items():
        if "pickle" in repr([array.filters, array.compressors]).lower():
            raise LayoutError(f"has `{name}` pickled, which could run code. Save it as numbers")
    if all(
        "_ARRAY_DIMENSIONS" in array.attrs or getattr(array.metadata, "dimension_names", None)
        for array in arrays.values()
        if array.ndim
    ):
        with xr.open_dataset(path, engine="zarr", consolidated=False, **AS_STORED) as dataset:
            yield dataset_contents("Zarr", dataset)
    else:
        variables = {
            name: Variable(array, unit=str(array.attrs.get("units", "")))
            for name, array in arrays.items()
        }
        yield Contents("Zarr", variables, dict(group.attrs))
