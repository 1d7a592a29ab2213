"""Whether a snapshot says anything of a later one. If not, no network can be trained on them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from eddycat.errors import EddycatError
from eddycat.explain.advection import Shift, Trace, from_cells
from eddycat.explain.pairs import Pair, PairReader
from eddycat.flow.carrying import fitted_cells
from eddycat.flow.sampling import sample_of
from eddycat.flow.series import Series

_LEAST_CORRELATION = 0.2
_LEAST_IN_VIEW = 0.1
_SAMPLE_POINTS, _SAMPLE_PAIRS = 1e6, (2, 50)


def require_predictable(series: Series, carry: Shift | Trace, pairs: Sequence[Pair]) -> None:
    """Refuse pairs that correlate neither in place nor when carried, and say why."""
    sample = sample_of(pairs[::2], series.grid.shape, _SAMPLE_POINTS, _SAMPLE_PAIRS)
    in_view = float(carry.inside.float().mean()) if isinstance(carry, Trace) else 1.0
    best = max(_correlation(series, each, sample) for each in (nn.Identity(), carry))
    if best >= _LEAST_CORRELATION and in_view >= _LEAST_IN_VIEW:
        return
    cells = fitted_cells(series, pairs[1::2])
    fitted = _correlation(series, from_cells(series, cells), sample)
    if fitted >= _LEAST_CORRELATION and not series.domain.fitted_advection:
        raise EddycatError(
            f"The eddies move about {np.median(cells):.2g} cells along x from one snapshot to the "
            "next, which is not where the mean flow takes them in the stated time step. Check "
            "--dt and --units, or give --advection fitted, and ingest again with --rebuild."
        )
    cause = (
        f"{1 - in_view:.0%} of the fluid in view is new in each"
        if in_view < _LEAST_IN_VIEW
        else f"however they are shifted, they correlate by only {max(best, fitted):.2f}"
    )
    raise EddycatError(
        f"The snapshots are too far apart in time to predict one from another: {cause}. So a "
        "network has nothing to learn, and SHAP values would mean nothing. The structures and "
        "their statistics are not affected. Training needs time-resolved data, or a smaller --lag."
    )


@torch.no_grad()
def _correlation(series: Series, predictor: nn.Module, pairs: Sequence[Pair]) -> float:
    """Over the whole field, so that what has left the view counts against it."""
    sums = np.zeros(3)
    for now, later, _ in map(PairReader(series, None), pairs):
        predicted = predictor(torch.from_numpy(now)[None])[0].numpy()
        products = (predicted * later, now * now, later * later)
        sums += [(product * series.grid.weights).sum() for product in products]
    return float(sums[0] / (np.sqrt(sums[1] * sums[2]) or np.inf))
