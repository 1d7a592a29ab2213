"""The files that the simulator writes: the paper's layout, with the scales as attributes."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Floats


def write_snapshot(path: Path, velocity: NDArray[Any], y: Floats, **attributes: Any) -> None:
    """`velocity` is (component, y, z, x)."""
    with h5py.File(path, "w") as file:
        for name, component in zip("uvw", velocity, strict=True):
            file[name] = component.astype(np.float32, copy=False)
        for name, size in zip(("my", "mz", "mx"), velocity.shape[1:], strict=True):
            file[name] = [size]
        file["y"] = y
        file.attrs.update(attributes)
