"""`.npy` and `.npz`. NumPy is never allowed to unpickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.formats.raw import RawArray, RawVariable


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    try:
        if path.suffix.lower() == ".npy":
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            order: Any = "C" if array.flags.c_contiguous else "F"
            raw = RawArray(path, array.shape, array.dtype, array.offset, order)
            found = Contents("NumPy", {"array": RawVariable(raw)})
        else:
            with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
                found = Contents("NumPy", {n: Variable(a) for n, a in archive.items()}, whole=True)
    except ValueError as error:
        if "pickle" not in str(error) and "Python objects" not in str(error):
            raise
        raise LayoutError(
            "holds pickled objects, which could run code, or is not a NumPy file. Save plain arrays"
        ) from error
    yield found
