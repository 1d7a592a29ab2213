"""An array in a file with no header, as solvers write them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.readers.contents import LayoutError, Selection


@dataclass(frozen=True)
class RawArray:
    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int = 0

    @property
    def is_absent(self) -> bool:
        return not self.path.exists()

    def __getitem__(self, selection: Selection) -> NDArray[Any]:
        if self.is_absent:
            raise LayoutError(f"lacks its data: there is no {self.path}")
        needed = self.offset + math.prod(self.shape) * self.dtype.itemsize
        if (size := self.path.stat().st_size) < needed:
            raise LayoutError(
                f"needs {needed:,} bytes in {self.path}, which has {size:,}. Copy that file again"
            )
        return np.memmap(self.path, self.dtype, "r", self.offset, self.shape)[selection]
