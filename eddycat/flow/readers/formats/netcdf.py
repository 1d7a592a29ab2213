"""NetCDF, through xarray, which unpacks scaled values and turns missing ones into NaN."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import xarray as xr

from eddycat.flow.readers.contents import Contents, Variable

# Times stay numbers, and nothing is kept in memory that was not asked for.
AS_STORED: dict[str, Any] = {"decode_times": False, "decode_timedelta": False, "cache": False}


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    engine = "h5netcdf" if h5py.is_hdf5(path) else "scipy"
    with xr.open_dataset(path, engine=engine, **AS_STORED) as dataset:
        yield dataset_contents("NetCDF", dataset)


def dataset_contents(format: str, dataset: xr.Dataset) -> Contents:
    variables = {
        str(name): Variable(data, tuple(map(str, data.dims)), data.attrs.get("units"))
        for name, data in dataset.variables.items()
    }
    return Contents(format, variables, dataset.attrs)
