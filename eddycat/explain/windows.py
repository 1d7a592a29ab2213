"""Training batches: random windows of snapshot pairs, streamed through a pool of fixed size."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from eddycat.explain.pairs import Fields, Pair, PairReader
from eddycat.explain.predictors import Forecast, halos
from eddycat.flow.devices import free_memory
from eddycat.flow.series import Series

_POOL_BYTES = {"cpu": 0.4e9, "cuda": 8e9}
# A CPU learns most from many small steps; a GPU needs about a million points to be kept busy.
_CPU_WINDOW, _CPU_MARGIN = (24, 32), 2
_GPU_WINDOW, _GPU_MARGIN = (56, 72), 4
_PLANE_WINDOW = (1, 256)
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
        window = _PLANE_WINDOW if grid.is_plane else _CPU_WINDOW if on_cpu else _GPU_WINDOW
        self._sizes = [
            min(wanted, size + 2 * margin)
            for wanted, size, margin in zip(window, grid.shape[1:], self.margins, strict=True)
        ]
        self._mirrors = _mirrors(series)
        self.read = PairReader(series, forecast.carry)
        # The paper's loss is a mean over grid points, not over volume.
        volumes = 1.0 if forecast.design.paper else grid.weights
        self.volumes = torch.tensor(volumes, dtype=torch.float32, device=self._device)
        points = len(grid.y) * math.prod(self._sizes)
        self._batch = min(32, max(1, round(_BATCH_POINTS[self._device.type] / points)))
        self.points = self._batch * points

    def example(self, fields: Fields) -> Tensor:
        """As channels: what the U-net should add to its start, its input, each point's weight."""
        now, later, counted = fields.on(self._device)
        start, features = self._forecast.prepare(now[None])
        weights = (counted * self.volumes).expand(1, *now.shape[1:])
        return torch.cat([(later[None] - start)[0], features[0], weights])

    def parts(self, examples: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The three parts of a batch of examples."""
        components = self._series.components
        return examples[:, :components], examples[:, components:-1], examples[:, -1:]

    def cut(self, pool: Sequence[Tensor]) -> Tensor:
        """One batch."""
        picks = self._rng.integers(len(pool), size=self._batch)
        return torch.stack([self._window(pool[pick]) for pick in picks])

    def __iter__(self) -> Iterator[Tensor]:
        """Batches without end. A thread swaps fresh pairs into the pool as fast as it reads."""
        room = min(_POOL_BYTES[self._device.type], free_memory(self._device) / 4)
        order = [self._pairs[i] for i in self._rng.permutation(len(self._pairs))]
        pool, read = [self.example(self.read(order[0]))], 1
        capacity = max(2, int(room // pool[0].nbytes))
        with ThreadPoolExecutor(1) as reader:
            reading = None
            while True:
                if reading is not None and reading.done():
                    if len(pool) == capacity:
                        del pool[0]
                    pool.append(self.example(reading.result()))
                    reading, read = None, read + 1
                if reading is None and len(pool) < len(order):
                    reading = reader.submit(self.read, order[read % len(order)])
                yield self.cut(pool)

    def _window(self, example: Tensor) -> Tensor:
        """At a random place, and mirrored at random where the flow is symmetric."""
        grid, components = self._series.grid, self._series.components
        for dim, size in zip((2, 3), self._sizes, strict=True):
            length = example.shape[dim]
            if grid.axes[dim - 1].period:
                start = int(self._rng.integers(length))
            else:  # the edges are seen as often as the middle
                start = min(max(int(self._rng.integers(1 - size, length)), 0), length - size)
            points = torch.arange(start, start + size, device=self._device) % length
            example = example.index_select(dim, points)
        for dim in self._mirrors:
            if self._rng.random() < 0.5:
                example = example.flip(dim)
                example[dim:-1:components] *= -1
        return example


def _mirrors(series: Series) -> list[int]:
    """Those of v and w across whose axis the flow is its own image, by their numbers."""
    grid, mean = series.grid, series.mean_flow
    if grid.x.period is None:
        return []
    margin = 0.2 * np.abs(mean).max() + series.statistics.rms.max()
    across = grid.is_symmetric and np.abs(mean[0] - mean[0, ::-1]).max() <= margin
    sideways = grid.z.period is not None and np.abs(mean[2]).max() <= margin / 2
    return [dim for dim, symmetric in ((1, across), (2, sideways)) if symmetric]
