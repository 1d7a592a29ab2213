"""An array in a file with no header, as solvers write them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.readers.contents import LayoutError, Selection, Variable

_MAPPED_VALUES = 4_000_000


@dataclass(frozen=True)
class RawArray:
    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int = 0
    order: Literal["C", "F"] = "C"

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
        return np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[selection]


class RawVariable(Variable):
    def read_into(self, selection: Selection, out: NDArray[Any]) -> None:
        """A piece at a time: what is mapped counts as memory in use until it is unmapped."""
        slowest = [axis for axis, size in enumerate(out.shape) if size > 4] or [0]
        axis = slowest[0 if self.data.order == "C" else -1]
        faster = self.shape[axis + 1 :] if self.data.order == "C" else self.shape[:axis]
        step = max(1, _MAPPED_VALUES // math.prod(faster))
        cut = selection[axis]
        for start in range(cut.start, cut.stop, step):
            piece = slice(start, min(start + step, cut.stop))
            part = out.swapaxes(0, axis)[start - cut.start :][:step].swapaxes(0, axis)
            part[...] = self.data[(*selection[:axis], piece, *selection[axis + 1 :])]
