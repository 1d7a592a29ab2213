"""Training batches: random windows of snapshot pairs, streamed through a pool of fixed size."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from eddycat.explain.predictors import Forecast, halos
from eddycat.flow.devices import free_memory
from eddycat.flow.grid import Field
from eddycat.flow.series import Series

Pair = tuple[int, int]

_POOL_BYTES = {"cpu": 0.4e9, "cuda": 8e9}
# A CPU learns most from many small steps; a GPU needs about a million points to be kept busy.
_CPU_WINDOW, _CPU_MARGIN = (24, 32), 2
_GPU_WINDOW, _GPU_MARGIN = (56, 72), 4
_BATCH_POINTS = {"cpu": 50_000, "cuda": 1_000_000}


class Windows:
    """Windows span the whole height. The loss leaves out their `margins` in z and x."""

    def __init__(
        self, series: Series, forecast: Forecast, pairs: Sequence[Pair], seed: int
    ) -> None:
        self._series, self._forecast, self._pairs = series, forecast, pairs
        self._device = forecast.input_scale.device
        self._rng = np.random.default_rng(seed)
        grid = series.grid
        on_cpu = self._device.type == "cpu"
        self.margins = halos(grid, _CPU_MARGIN if on_cpu else _GPU_MARGIN)
        self._sizes = [
            min(wanted, size + 2 * margin)
            for wanted, size, margin in zip(
                _CPU_WINDOW if on_cpu else _GPU_WINDOW, grid.shape[1:], self.margins, strict=True
            )
        ]
        window = len(grid.y) * math.prod(self._sizes)
        self._batch = min(32, max(1, round(_BATCH_POINTS[self._device.type] / window)))
        self.points = self._batch * window

    def example(self, fields: tuple[Field, Field]) -> Tensor:
        """The U-net's input and what it should add to its start: (2, component, y, z, x)."""
        now, later = (torch.from_numpy(field).to(self._device) for field in fields)
        carried = self._forecast.carry(now)
        return torch.stack([carried, later - self._forecast.start(carried)])

    def cut(self, pool: Sequence[Tensor]) -> Tensor:
        """One batch, (2, batch, component, y, z, x)."""
        picks = self._rng.integers(len(pool), size=self._batch)
        return torch.stack([self._window(pool[pick]) for pick in picks], dim=1)

    def __iter__(self) -> Iterator[Tensor]:
        """Batches without end. A thread swaps fresh pairs into the pool as fast as it reads."""
        pair_bytes = 8 * self._series.components * math.prod(self._series.grid.shape)
        room = min(_POOL_BYTES[self._device.type], free_memory(self._device) / 4)
        capacity = max(2, int(room // pair_bytes))
        order = [self._pairs[i] for i in self._rng.permutation(len(self._pairs))]
        pool, read = [self.example(self._series.pair(order[0]))], 1
        # The thread keeps to NumPy: a second team of torch's workers would slow the first.
        with ThreadPoolExecutor(1) as reader:
            reading = None
            while True:
                if reading is not None and reading.done():
                    if len(pool) == capacity:
                        del pool[0]
                    pool.append(self.example(reading.result()))
                    reading, read = None, read + 1
                if reading is None and len(pool) < len(order):
                    reading = reader.submit(self._series.pair, order[read % len(order)])
                yield self.cut(pool)

    def _window(self, example: Tensor) -> Tensor:
        """At a random place, and mirrored at random where the channel is symmetric."""
        grid = self._series.grid
        for dim, size in zip((3, 4), self._sizes, strict=True):
            start = int(self._rng.integers(example.shape[dim]))
            points = torch.arange(start, start + size, device=self._device) % example.shape[dim]
            example = example.index_select(dim, points)
        for dim, symmetric in ((2, grid.is_symmetric), (3, not grid.is_plane)):
            if symmetric and self._rng.random() < 0.5:
                example = example.flip(dim)
                example[:, dim - 1] *= -1
        return example
