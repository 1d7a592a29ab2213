"""Prediction errors on test pairs."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from eddycat import progress
from eddycat.catalog.store import Rows
from eddycat.catalog.workers import read_ahead
from eddycat.explain.pairs import Pair, PairReader


@torch.no_grad()
def score(
    predictors: Mapping[str, nn.Module],
    read: PairReader,
    pairs: Sequence[Pair],
    device: torch.device,
) -> Rows:
    """For each predictor and component, the paper's error and the relative L2 error.

    The first is the volume mean of |predicted - true| over the largest |fluctuation| in the series.
    """
    series = read.series
    weights = torch.tensor(series.grid.weights, dtype=torch.float32, device=device)

    def mean(field: torch.Tensor) -> np.ndarray:
        return (field * (weights * counted)).mean((1, 2, 3), dtype=torch.float64).cpu().numpy()

    absolute, squared = np.zeros((2, len(predictors), series.components))
    signal = np.zeros(series.components)
    with progress.bar("Testing", len(pairs)) as update:
        for done, fields in enumerate(read_ahead(read, pairs), 1):
            now, later, counted = fields.on(device)
            signal += mean(later.square())
            for i, predictor in enumerate(predictors.values()):
                error = predictor(now[None])[0] - later
                absolute[i] += mean(error.abs())
                squared[i] += mean(error.square())
            update(done)
    peak = np.abs(series.overall.extremes(series.statistics.mean)).max(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):  # a component at rest has no score
        return {
            "model": [name for name in predictors for _ in peak],
            "component": list("uvw"[: series.components]) * len(predictors),
            "error": (absolute / len(pairs) / peak).ravel(),
            "relative_l2": np.sqrt(squared / signal).ravel(),
        }
