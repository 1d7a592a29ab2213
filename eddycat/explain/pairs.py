"""A snapshot and the one to predict from it, with the points at which a prediction is judged."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from eddycat.explain.advection import Shift, Trace
from eddycat.flow.grid import Field
from eddycat.flow.series import Series

Pair = tuple[int, int]


class Fields(NamedTuple):
    """Invalid vectors are zero, as absent structures are."""

    now: Field
    later: Field
    counted: Field
    """(y, z, x): zero where the later vector is invalid or has just come into view. Elsewhere it is
    such that a mean over the grid becomes a mean over the points that count."""

    def on(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        now, later, counted = (torch.from_numpy(array).to(device) for array in self)
        return now, later, counted


class PairReader:
    """It keeps to NumPy, so that it can run in a thread beside torch's own workers."""

    def __init__(self, series: Series, carry: Shift | Trace | None) -> None:
        self.series = series
        self._inside: NDArray[np.bool_] = (
            carry.inside.cpu().numpy() if isinstance(carry, Trace) else np.ones((1, 1, 1), np.bool_)
        )

    def __call__(self, pair: Pair) -> Fields:
        now, later = self.series.pair(pair)
        counted = self._inside
        if self.series.grid.may_be_masked:
            counted = counted & ~np.isnan(later[0])
            now, later = (np.nan_to_num(field, copy=False) for field in (now, later))
        share = (counted * self.series.grid.weights).mean()
        return Fields(now, later, (counted / (share or 1)).astype(np.float32))
